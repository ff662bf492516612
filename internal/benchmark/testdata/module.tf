variable "name" {
  type = string
}

variable "subnets" {
  type = list(string)
}

variable "zones" {
  type = list(string)
}

variable "rules" {
  type    = list(object({ source = string, port = number }))
  default = []
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = var.name }
}

resource "aws_subnet" "this" {
  count = length(var.subnets)

  vpc_id            = aws_vpc.this.id
  cidr_block        = var.subnets[count.index]
  availability_zone = var.zones[count.index]
}

resource "aws_route_table_association" "this" {
  count = length(var.subnets)

  subnet_id      = element(aws_subnet.this[*].id, count.index)
  route_table_id = aws_vpc.this.main_route_table_id
}

resource "aws_security_group_rule" "inbound" {
  count = var.name != "" ? length(var.rules) : 0

  type              = "ingress"
  protocol          = "tcp"
  security_group_id = aws_vpc.this.default_security_group_id
  from_port         = var.rules[count.index].port
  to_port           = var.rules[count.index].port
  cidr_blocks       = [var.rules[count.index].source]
}

output "subnet_ids" {
  value = aws_subnet.this[*].id
}
