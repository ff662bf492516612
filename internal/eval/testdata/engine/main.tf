variable "names" {
  type    = list(string)
  default = ["b", "a", 3]
}

variable "empty" {
  type    = list(string)
  default = []
}

variable "absent" {
  type    = list(string)
  default = null
}

variable "zones" {
  type    = set(string)
  default = ["z", "x", "z"]
}

variable "ports" {
  type    = map(number)
  default = { https = "443", http = 80 }
}

variable "rules" {
  type = list(object({
    name  = string
    port  = optional(number, 22)
    cidrs = optional(list(string))
    log   = optional(object({ level = optional(string, "info") }), {})
  }))
  default = [{ name = "ssh", dropped = true }, { name = "web", port = "80", cidrs = ["10.0.0.0/8"], log = { level = "debug" } }]
}

variable "loose" {
  type    = list(any)
  default = [{ a = 1 }, { a = "x" }]
}

variable "tables" {
  type    = list(map(string))
  default = [{ a = 1 }, { a = true, b = "x" }, null]
}

variable "pair" {
  type    = tuple([string, object({ n = optional(number, 1) })])
  default = [1, {}]
}

variable "secret" {
  default   = "s3cret"
  sensitive = true
}

variable "secrets" {
  default   = ["p", "q"]
  sensitive = true
}

locals {
  mixed = [{ n = "a", p = 1 }, { n = "b", p = "x" }]
  users = [{ name = "a", password = var.secret }]
}

module "one" {
  source = "./child"
  name   = null
}

module "counted" {
  source = "./child"
  count  = length(var.names)
  name   = var.names[count.index]
}

module "keyed" {
  source   = "./child"
  for_each = var.ports
  name     = "${each.key}:${each.value}"
}
