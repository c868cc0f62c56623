# Beside fleet.tf and equipment_override.tf: a name, a certificate, a role and an alarm for each service.
data "aws_route53_zone" "main" { name = "example.com" }
resource "aws_route53_record" "name" {
  for_each = local.services
  zone_id  = data.aws_route53_zone.main.zone_id
  name     = "${each.key}.example.com"
  type     = "A"
  alias {
    name                   = aws_lb.main[each.key].dns_name
    zone_id                = aws_lb.main[each.key].zone_id
    evaluate_target_health = false
  }
}
resource "aws_acm_certificate" "main" {
  for_each          = local.services
  domain_name       = "${each.key}.example.com"
  validation_method = "DNS"
}
resource "aws_route53_record" "validation" {
  for_each = local.services
  zone_id  = data.aws_route53_zone.main.zone_id
  name     = tolist(aws_acm_certificate.main[each.key].domain_validation_options)[0].resource_record_name
  type     = "CNAME"
  ttl      = 300
  records  = [tolist(aws_acm_certificate.main[each.key].domain_validation_options)[0].resource_record_value]
}
resource "aws_iam_role" "nodes" {
  for_each = local.services
  name     = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
resource "aws_iam_role_policy" "nodes" {
  for_each = local.services
  name     = each.key
  role     = aws_iam_role.nodes[each.key].name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::assets/${each.key}/*" }]
  })
}
resource "aws_iam_instance_profile" "nodes" {
  for_each = local.services
  name     = each.key
  role     = aws_iam_role.nodes[each.key].name
}
resource "aws_cloudwatch_metric_alarm" "unhealthy" {
  for_each            = local.services
  alarm_name          = each.key
  namespace           = "AWS/NetworkELB"
  metric_name         = "UnHealthyHostCount"
  statistic           = "Maximum"
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0
  period              = 60
  evaluation_periods  = 3
  dimensions = {
    LoadBalancer = aws_lb.main[each.key].arn_suffix
    TargetGroup  = aws_lb_target_group.port["${each.key}-80"].arn_suffix
  }
}
