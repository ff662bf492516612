variable "name" {
  type     = string
  default  = "fallback"
  nullable = false
}

output "name" {
  value = var.name
}

output "path" {
  value = path.module
}
