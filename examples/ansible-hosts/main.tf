terraform {
  required_providers {
    ansible = {
      source = "ansible/ansible"
    }
  }
}

variable "hostnames" {
  type    = list(string)
  default = ["web-1.example.com", "web-2.example.com", "db-1.example.com"]
}

resource "ansible_host" "host" {
  count = length(var.hostnames)

  name   = element(var.hostnames, count.index)
  groups = ["managed"]
}

output "inventory" {
  value = ansible_host.host[*].name
}
