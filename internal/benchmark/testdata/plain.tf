variable "NAME_image" {
  description = "The image that NAME runs, with its tag."
  type        = string
  default     = "registry.example.com/NAME:1.0"
}

variable "NAME_alarm" {
  description = "Whether a busy NAME raises an alarm."
  type        = bool
  default     = true
}

resource "aws_ecs_task_definition" "NAME" {
  family       = "${var.environment}-NAME"
  network_mode = "awsvpc"
  cpu          = 256
  memory       = 512

  container_definitions = jsonencode([{
    name         = "NAME"
    image        = var.NAME_image
    portMappings = [{ containerPort = 8080 }]
  }])

  tags = merge(local.tags, { Service = "NAME" })
}

# The service starts in every subnet of the network.
resource "aws_ecs_service" "NAME" {
  name            = "NAME"
  task_definition = aws_ecs_task_definition.NAME.arn
  desired_count   = 2

  network_configuration {
    subnets = module.network.subnet_ids
  }
}

resource "aws_cloudwatch_metric_alarm" "NAME" {
  count = var.NAME_alarm ? 1 : 0

  alarm_name          = "${var.environment}-NAME-cpu"
  namespace           = "AWS/ECS"
  metric_name         = "CPUUtilization"
  comparison_operator = "GreaterThanThreshold"
  threshold           = 80
  evaluation_periods  = 3
  dimensions          = { ServiceName = aws_ecs_service.NAME.name }
}

output "NAME_service" {
  description = "The name of the service that runs NAME."
  value       = aws_ecs_service.NAME.name
}
