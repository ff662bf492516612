# terraform_data needs no provider and no credentials, so this applies anywhere.

variable "users" {
  type    = list(string)
  default = ["bob", "carol", "dave"]
}

resource "terraform_data" "user" {
  count = length(var.users)

  # Like the name of a real account, this cannot change in place.
  triggers_replace = {
    name = var.users[count.index]
  }
}

output "user_ids" {
  value = terraform_data.user[*].id
}
