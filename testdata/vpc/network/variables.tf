variable "name" {
  type = string
}

variable "enabled" {
  type    = bool
  default = true
}

variable "zones" {
  type = list(string)
}

variable "public_subnets" {
  type    = list(string)
  default = []
}

variable "public_ipv6_subnets" {
  type    = list(string)
  default = []
}

variable "private_subnets" {
  type    = list(string)
  default = []
}

variable "private_names" {
  description = "Names for the first private subnets. The others are named after their zones."
  type        = list(string)
  default     = []
}

variable "shared_gateway" {
  description = "Whether all zones share one NAT gateway."
  type        = bool
  default     = false
}

variable "inbound_rules" {
  type    = list(map(string))
  default = []
}
