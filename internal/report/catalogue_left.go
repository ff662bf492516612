package report

import "github.com/tfeach/tfeach/internal/addr"

// leftEntries are the reasons to leave a block as it is.
var leftEntries = []Entry{
	{
		Code:    addr.DuplicateKeys,
		Summary: "Two elements would get the same key.",
		Explanation: "A list may repeat an element, but for_each rejects a repeated key, and toset() would merge the two and destroy one " +
			"instance.",
		Example: `resource "aws_eip" "nat" {
  count = length(var.zones) # ["a", "b", "a"]
  tags  = { Zone = var.zones[count.index] }
}`,
		WayOut: "Remove the duplicate, or add a field that tells the elements apart and choose it with --key ADDRESS=FIELD.",
	},
	{
		Code:        addr.UnknownUntilApply,
		Summary:     "The only keys are unknown until apply.",
		Explanation: "Such a for_each would plan today, and fail in a new environment or when the resource behind it is replaced.",
		Example: `resource "aws_route_table_association" "this" {
  count     = length(var.subnet_ids) # data.aws_subnets.new.ids, read during apply
  subnet_id = var.subnet_ids[count.index]
}`,
		WayOut: "Give each element a fixed name beside the unknown value.",
	},
	{
		Code:        addr.SensitiveKey,
		Summary:     "The key or the condition is sensitive, or the key is named like a secret.",
		Explanation: "Keys appear in plans, logs and moved.tf, and for_each takes nothing sensitive.",
		Example: `resource "aws_ssm_parameter" "token" {
  count = length(var.tokens) # sensitive = true
  value = var.tokens[count.index]
}`,
		WayOut: "Keep the names in a list that is not sensitive, and look each secret up by name.",
	},
	{
		Code:    addr.PrivateValues,
		Summary: "The keys come from values that are kept out of git.",
		Explanation: "Moves spell out each key, so committing them would publish a value from the environment, an ignored or encrypted file, " +
			"a secret store or a remote state.",
		Example: `resource "aws_iam_user" "customer" {
  count = length(var.customers) # set in a git-ignored terraform.tfvars
  name  = var.customers[count.index]
}`,
		Fix: addr.FixPublishValues,
	},
	{
		Code:        addr.NoKey,
		Summary:     "Nothing identifies an element.",
		Explanation: "A key must stay the same while its element is edited, so a position, a setting or a description will not do.",
		Example: `resource "aws_sns_topic" "notice" {
  count        = length(var.notices) # [{ description = "Sent each night" }]
  display_name = var.notices[count.index].description
}`,
		WayOut: "Add a name to each element, or choose a key with --key ADDRESS=EXPRESSION.",
	},
	{
		Code:        addr.ValuesUnknown,
		Summary:     "The list's value is not known.",
		Explanation: "It comes from a variable that nothing sets, a data source that is not in a state, or a module that is not installed.",
		Example: `resource "aws_subnet" "this" {
  count             = length(data.aws_availability_zones.all.names)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}`,
		WayOut: "Pass --var-file or --plan-json, or install the module with terraform init.",
	},
	{
		Code:    addr.PositionDependent,
		Summary: "The position is used as data.",
		Explanation: "The index feeds a name, a network number or a choice, and no table pins it: you passed --positions leave, or the " +
			"table has nowhere to go. As a note, it names what still shifts.",
		Example: `resource "aws_subnet" "private" {
  count             = length(var.zones)
  availability_zone = var.zones[count.index]
  cidr_block        = cidrsubnet(var.cidr, 8, count.index)
}`,
		WayOut: "Use --positions pin, the default, or look the value up by name. With --positions live it converts, and still shifts.",
	},
	{
		Code:    addr.SplitFamily,
		Summary: "The block is tied by position to one that keeps count.",
		Explanation: "Blocks that read one another by index convert together, or not at all. As a note: you selected only some, and the " +
			"rest still shift.",
		Example: `resource "aws_eip" "web" {
  count    = length(var.hosts)
  instance = aws_instance.web[count.index].id # aws_instance.web is left
}`,
		WayOut: "Convert the other block too, before you edit the list.",
	},
	{
		Code:        addr.PublishedModule,
		Summary:     "The module may have callers outside this repository.",
		Explanation: "Only a caller knows its keys, and one that upgrades without moves would lose its instances.",
		Example: `# modules/users, called only by its own examples
resource "aws_iam_user" "this" {
  count = length(var.names)
  name  = var.names[count.index]
}`,
		Fix: addr.FixLibrary,
	},
	{
		Code:    addr.DeploymentsDisagree,
		Summary: "No one set of moved blocks fits every deployment of the root.",
		Explanation: "They share its moved blocks, and the engine rejects two that take one index to different keys, or two indexes to one " +
			"key.",
		Example: `# staging.tfvars: names = ["api", "web"]
# prod.tfvars:    names = ["web", "db"]
resource "aws_ecr_repository" "this" {
  count = length(var.names)
  name  = var.names[count.index]
}`,
		Fix: addr.FixStateMv,
	},
	{
		Code:    addr.StateUnavailable,
		Summary: "A state could not be read, or there may be others.",
		Explanation: "So the block is not confirmed, and it cannot be protected either: it calls a remote module, or prevent_destroy would " +
			"be overridden or would stop a correct plan.",
		Example: `module "user" {
  source = "terraform-aws-modules/iam/aws//modules/iam-user"
  count  = length(var.users)
}`,
		WayOut: "Pass --init or --state, or list the deployments in .tfeach.hcl.",
	},
	{
		Code:        addr.StateMismatch,
		Summary:     "The state was applied with other values.",
		Explanation: "It contradicts the list, or has instances that the list lacks. Moves made from these values could destroy them.",
		Example: `variable "names" {
  default = ["example"] # applied with -var 'names=["api", "web"]'
}`,
		WayOut: "Pass the --var, --var-file and --workspace that the deployment is applied with, or list them in .tfeach.hcl.",
	},
	{
		Code:        addr.EngineTooOld,
		Summary:     "The module's Terraform version rules out for_each or moved blocks.",
		Explanation: "Resources take for_each from Terraform 0.12.6 and module calls from 0.13. Moved blocks came with 1.1. Under --library, a module in 0.11 syntax counts as too old unless tfeach can upgrade all of it.",
		Example: `terraform {
  required_version = "~> 0.13.0"
}`,
		WayOut: "Raise required_version, after terraform 0.12upgrade if the code is for 0.11.",
		Fix:    addr.FixStateMv,
	},
	{
		Code:        addr.JSONSyntax,
		Summary:     "The block, or a reference to it, is in a JSON file.",
		Explanation: "tfeach never edits .tf.json files, since they are usually generated.",
		Example: `# outputs.tf.json:
# {"output": {"ids": {"value": "${aws_instance.web[*].id}"}}}`,
		WayOut: "Change the generator to emit for_each and run tfeach moves, or move the code to a .tf file.",
	},
	{
		Code:        addr.RestrictedReference,
		Summary:     "The block or its index is used where the engine allows no keyed form.",
		Explanation: "Only a few forms are allowed in replace_triggered_by, depends_on, import blocks, destroy provisioners and tests.",
		Example: `provisioner "local-exec" {
  when    = destroy
  command = "release-slot ${count.index}"
}`,
		WayOut: "Rewrite that use so that it needs no index, for example with an attribute of self.",
	},
	{
		Code:        addr.MoveConflict,
		Summary:     "A new move collides with a moved block, or with an instance in state.",
		Explanation: "The engine rejects two moves from or to one address, and destroys an instance whose destination is taken.",
		Example: `moved {
  from = aws_instance.web[2]
  to   = aws_instance.bastion
}`,
		WayOut: "Apply the earlier move in every deployment, and delete its block.",
	},
	{
		Code:        addr.SharedFile,
		Summary:     "The file is linked into modules that need different edits.",
		Explanation: "An edit to a linked file must be right for every module that includes it.",
		Example: `# prod/users.tf    -> ../common/users.tf
# staging/users.tf -> ../common/users.tf`,
		WayOut: "Convert those modules in one run, with one --key, or replace the links with a module.",
	},
	{
		Code:        addr.BrokenModule,
		Summary:     "The module, or one that may call it, cannot be read or evaluated.",
		Explanation: "What cannot be read may refer to the block, or need moves.",
		Example: `locals {
  names = local.users
  users = local.names
}`,
		WayOut: "Fix the error.",
	},
	{
		Code:        addr.TooManyInstances,
		Summary:     "The block has more instances than tfeach handles.",
		Explanation: "The limit is far above what an engine can plan in reasonable time.",
		Example: `resource "terraform_data" "port" {
  count = 1000 * 1000 * length(var.hosts)
}`,
		WayOut: "Check the count, or split the block.",
	},
	{
		Code:    addr.PlanDiffers,
		Summary: "The plan holds more than moves.",
		Explanation: "With --verify, tfeach writes nothing if the conversion changes the plan, or if the plan destroys an instance of a " +
			"converted block. The usual cause is that the deployment is applied with other values.",
		Example: `# Before: no changes
# After:  aws_instance.web["api"] will be updated in-place`,
		WayOut: "Check the values under Deployments, or leave the block out with --exclude. If the instances are meant to go, pass " +
			"--allow-destroy.",
	},
	{
		Code:        addr.SelfCheckFailed,
		Summary:     "The rewritten code does not evaluate as the original does.",
		Explanation: "This is a bug in tfeach, which its own check caught. The block is untouched.",
		Example: `# Before: output.ids reads aws_instance.web[0], then [1]
# After:  output.ids reads them in another order`,
		WayOut: "Report the bug. Meanwhile, convert the block by hand and run tfeach moves.",
	},
}
