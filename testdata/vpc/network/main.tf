locals {
  public_count  = var.enabled ? max(length(var.public_subnets), length(var.public_ipv6_subnets)) : 0
  gateway_count = var.shared_gateway ? 1 : length(var.zones)
  vpc_id        = one(aws_vpc.this[*].id)
  address_ids   = aws_eip.nat[*].id
}

resource "aws_vpc" "this" {
  count      = var.enabled ? 1 : 0
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "public" {
  count = local.public_count

  vpc_id            = local.vpc_id
  cidr_block        = try(var.public_subnets[count.index], null)
  ipv6_cidr_block   = try(var.public_ipv6_subnets[count.index], null)
  availability_zone = element(var.zones, count.index)
}

resource "aws_subnet" "private" {
  count = var.enabled && length(var.private_subnets) > 0 ? length(var.private_subnets) : 0

  vpc_id            = local.vpc_id
  cidr_block        = element(concat(var.private_subnets, [""]), count.index)
  availability_zone = element(var.zones, count.index)

  tags = {
    Name = try(var.private_names[count.index], "${var.name}-${element(var.zones, count.index)}")
  }
}

resource "aws_eip" "nat" {
  count = var.enabled ? local.gateway_count : 0
  tags  = { Zone = element(var.zones, var.shared_gateway ? 0 : count.index) }
}

resource "aws_nat_gateway" "this" {
  count = var.enabled ? local.gateway_count : 0

  allocation_id = element(local.address_ids, count.index)
  subnet_id     = element(aws_subnet.public[*].id, var.shared_gateway ? 0 : count.index)
}

resource "aws_route_table" "private" {
  count  = var.enabled ? local.gateway_count : 0
  vpc_id = local.vpc_id
}

resource "aws_route" "outbound" {
  count = length(aws_route_table.private)

  route_table_id         = aws_route_table.private[count.index].id
  nat_gateway_id         = aws_nat_gateway.this.*.id[count.index]
  destination_cidr_block = "0.0.0.0/0"
}

resource "aws_route_table_association" "private" {
  count = var.enabled ? length(var.private_subnets) : 0

  subnet_id      = element(aws_subnet.private[*].id, count.index)
  route_table_id = element(aws_route_table.private[*].id, var.shared_gateway ? 0 : count.index)
}

resource "aws_network_acl" "public" {
  count  = var.enabled ? 1 : 0
  vpc_id = local.vpc_id
}

resource "aws_network_acl_rule" "inbound" {
  count = var.enabled ? length(var.inbound_rules) : 0

  network_acl_id = aws_network_acl.public[0].id
  rule_action    = "allow"
  protocol       = "tcp"
  rule_number    = var.inbound_rules[count.index]["rule_number"]
  from_port      = var.inbound_rules[count.index]["port"]
  to_port        = var.inbound_rules[count.index]["port"]
  cidr_block     = lookup(var.inbound_rules[count.index], "cidr_block", "0.0.0.0/0")
}

output "public_subnets" {
  value = aws_subnet.public[*].id
}

output "private_cidr_blocks" {
  value = compact(aws_subnet.private[*].cidr_block)
}

output "gateways" {
  value = zipmap(aws_nat_gateway.this[*].subnet_id, aws_nat_gateway.this[*].id)
}

output "first_route_table" {
  value = try(aws_route_table.private[0].id, null)
}
