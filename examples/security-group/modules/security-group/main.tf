resource "aws_security_group" "this" {
  name   = var.name
  vpc_id = var.vpc_id
}

resource "aws_security_group_rule" "inbound" {
  count = length(var.inbound_sources) * (var.add_rules ? 1 : 0)

  type              = "ingress"
  security_group_id = aws_security_group.this.id
  from_port         = lookup(var.inbound_sources[count.index], "from_port")
  to_port           = lookup(var.inbound_sources[count.index], "to_port")
  protocol          = lookup(var.inbound_sources[count.index], "protocol", "tcp")
  cidr_blocks       = [lookup(var.inbound_sources[count.index], "source")]
}
