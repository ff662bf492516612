variable "name" {
  type = string
}

variable "vpc_id" {
  type = string
}

variable "add_rules" {
  description = "Whether the rules in inbound_sources are created."
  type        = bool
  default     = false
}

variable "inbound_sources" {
  description = "Each has a source network, from_port and to_port, and may have a protocol."
  type        = list(map(string))
  default     = []
}
