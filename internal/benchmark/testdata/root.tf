variable "environment" {
  type    = string
  default = "NAME"
}

locals {
  tags = { Environment = var.environment, ManagedBy = "terraform" }
}

module "network" {
  source = "./network"

  name    = var.environment
  subnets = ["10.0.3.0/24", "10.0.1.0/24", "10.0.2.0/24"]
  zones   = ["eu-west-1c", "eu-west-1a", "eu-west-1b"]
  rules = [
    { source = "10.8.0.0/16", port = 443 },
    { source = "10.9.0.0/16", port = 22 },
  ]
}
