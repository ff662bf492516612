terraform {
  required_providers {
    aws = {
      source = "hashicorp/aws"
    }
  }
}

provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

module "database_access" {
  source = "./modules/security-group"

  name      = "database"
  vpc_id    = aws_vpc.main.id
  add_rules = true

  inbound_sources = [
    { source = "10.0.8.0/24", from_port = 5432, to_port = 5432 },
    { source = "10.0.2.0/24", from_port = 5432, to_port = 5432 },
    { source = "10.0.5.0/24", from_port = 8125, to_port = 8125, protocol = "udp" },
  ]
}
