# A fleet with the settings that manifests can say and that moto keeps. The subnets have no IPv6, since the provider
# waits in vain for moto to show a subnet's block. The bucket of the flow log has to exist.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  skip_metadata_api_check = true
}
locals {
  image = "ami-12c6146b"
  zones = { a = 0, b = 1 }
}

resource "aws_vpc" "main" {
  cidr_block                       = "10.0.0.0/16"
  assign_generated_ipv6_cidr_block = true
}
resource "aws_vpc_ipv4_cidr_block_association" "pods" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "100.64.0.0/16"
}
resource "aws_subnet" "zone" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.${each.value}.0/24"
  availability_zone = "us-east-1${each.key}"
}
resource "aws_egress_only_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}
resource "aws_route_table" "private" {
  vpc_id = aws_vpc.main.id
  route {
    ipv6_cidr_block        = "::/0"
    egress_only_gateway_id = aws_egress_only_internet_gateway.main.id
  }
}
resource "aws_route_table_association" "zone" {
  for_each       = local.zones
  subnet_id      = aws_subnet.zone[each.key].id
  route_table_id = aws_route_table.private.id
}
resource "aws_network_acl" "private" {
  vpc_id     = aws_vpc.main.id
  subnet_ids = [for subnet in aws_subnet.zone : subnet.id]
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    from_port  = 0
    to_port    = 0
    cidr_block = "10.0.0.0/8"
  }
  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    from_port  = 0
    to_port    = 0
    cidr_block = "0.0.0.0/0"
  }
}
resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = [aws_route_table.private.id]
}
resource "aws_flow_log" "main" {
  vpc_id               = aws_vpc.main.id
  traffic_type         = "REJECT"
  log_destination_type = "s3"
  log_destination      = "arn:aws:s3:::flow-logs"
}
resource "aws_security_group" "app" {
  name   = "app"
  vpc_id = aws_vpc.main.id
  ingress {
    protocol         = "tcp"
    from_port        = 80
    to_port          = 80
    cidr_blocks      = ["10.0.0.0/8"]
    ipv6_cidr_blocks = ["2001:db8::/32"]
  }
}
resource "aws_security_group" "storage" {
  name   = "storage"
  vpc_id = aws_vpc.main.id
}

resource "aws_instance" "db" {
  ami                                  = local.image
  instance_type                        = "m5.large"
  subnet_id                            = aws_subnet.zone["a"].id
  vpc_security_group_ids               = [aws_security_group.app.id]
  ebs_optimized                        = true
  hibernation                          = true
  disable_api_stop                     = true
  instance_initiated_shutdown_behavior = "terminate"
  tags                                 = { Name = "db" }
  root_block_device {
    volume_size = 30
    encrypted   = true
    tags        = { holds = "system" }
  }
}
resource "aws_launch_template" "app" {
  name                                 = "app"
  image_id                             = local.image
  instance_type                        = "c5n.9xlarge"
  ebs_optimized                        = true
  disable_api_termination              = true
  instance_initiated_shutdown_behavior = "terminate"
  cpu_options {
    core_count       = 4
    threads_per_core = 1
  }
  enclave_options { enabled = true }
  placement { tenancy = "dedicated" }
  capacity_reservation_specification { capacity_reservation_preference = "none" }
  maintenance_options { auto_recovery = "disabled" }
  private_dns_name_options {
    hostname_type                     = "resource-name"
    enable_resource_name_dns_a_record = true
  }
  license_specification {
    license_configuration_arn = "arn:aws:license-manager:us-east-1:123456789012:license-configuration:lic-1"
  }
  block_device_mappings {
    device_name  = "/dev/sdb"
    virtual_name = "ephemeral0"
  }
  network_interfaces {
    device_index          = 0
    interface_type        = "efa"
    security_groups       = [aws_security_group.app.id]
    delete_on_termination = true
  }
  network_interfaces {
    device_index          = 1
    description           = "storage"
    security_groups       = [aws_security_group.storage.id]
    delete_on_termination = true
  }
  tag_specifications {
    resource_type = "volume"
    tags          = { backup = "daily" }
  }
}

resource "aws_autoscaling_group" "app" {
  name                      = "app"
  min_size                  = 0
  max_size                  = 4
  vpc_zone_identifier       = [for subnet in aws_subnet.zone : subnet.id]
  target_group_arns         = [aws_lb_target_group.app.arn]
  default_cooldown          = 60
  termination_policies      = ["OldestInstance"]
  suspended_processes       = ["AZRebalance"]
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = aws_launch_template.app.id
    version = aws_launch_template.app.latest_version
  }
  warm_pool {
    min_size                    = 1
    max_group_prepared_capacity = 3
  }
}
resource "aws_autoscaling_schedule" "peak" {
  autoscaling_group_name = aws_autoscaling_group.app.name
  scheduled_action_name  = "peak"
  recurrence             = "0 7 * * 1-5"
  min_size               = 2
  max_size               = 4
  desired_capacity       = 2
}

resource "aws_lb" "front" {
  name            = "front"
  internal        = true
  subnets         = [for subnet in aws_subnet.zone : subnet.id]
  security_groups = [aws_security_group.app.id]
}
resource "aws_lb_target_group" "app" {
  name     = "app"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}
resource "aws_lb_listener" "http" {
  load_balancer_arn                    = aws_lb.front.arn
  port                                 = 80
  protocol                             = "HTTP"
  routing_http_response_server_enabled = false
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.app.arn
  }
}
resource "aws_wafv2_web_acl" "front" {
  name  = "front"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "front"
    sampled_requests_enabled   = false
  }
}
resource "aws_wafv2_web_acl_association" "front" {
  resource_arn = aws_lb.front.arn
  web_acl_arn  = aws_wafv2_web_acl.front.arn
}
