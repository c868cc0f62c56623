# What equipment.tf changes in fleet.tf. OpenTofu merges a file of this name into the others.
resource "aws_lb_listener" "port" {
  protocol        = each.value.port == 9000 ? "TLS" : "TCP"
  certificate_arn = each.value.port == 9000 ? aws_acm_certificate.main[each.value.service].arn : null
}
resource "aws_launch_template" "nodes" {
  iam_instance_profile {
    arn = aws_iam_instance_profile.nodes[each.key].arn
  }
}
