provider "aws" {}

module "network" {
  source = "./network"

  name            = "shop"
  zones           = ["us-east-1c", "us-east-1a", "us-east-1b"]
  public_subnets  = ["10.0.3.0/24", "10.0.1.0/24", "10.0.2.0/24"]
  private_subnets = ["10.0.13.0/24", "10.0.11.0/24", "10.0.12.0/24"]

  inbound_rules = [
    { rule_number = 120, port = 22, cidr_block = "10.8.0.0/16" },
    { rule_number = 100, port = 443 },
    { rule_number = 110, port = 80 },
  ]
}

output "network" {
  value = module.network
}
