package legacy

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRemnants(t *testing.T) {
	declarations := parse("", []byte(`
variable "enabled" { default = true }
variable "zones" { default = ["a"] }
resource "aws_subnet" "main" { count = 2 }
resource "aws_vpc" "main" {}
data "terraform_remote_state" "base" {}
`))
	uses := parse("", []byte(`resource "aws_instance" "old" {
  count   = "${var.enabled}"
  subnet  = "${aws_subnet.main.id}"
  subnets = ["${aws_subnet.main.*.id}"]
  zones   = ["z", "${var.zones}"]
  vpc     = "${data.terraform_remote_state.base.vpc_id}"
  name    = "of-${self.count}"
  pairs   = map(var.pairs...)
  tags {}
  lifecycle = {}
}
module "old" {
  rule { port = 80 }
  rule { port = 443 }
}
resource "aws_instance" "modern" {
  count   = var.enabled ? 1 : 0
  subnet  = aws_subnet.main[0].id
  subnets = flatten(["${aws_subnet.main.*.id}"])
  nested  = [var.zones, "${aws_vpc.main.id}"]
  vpc     = data.terraform_remote_state.base.outputs.vpc_id
  shadow  = [for aws_subnet in var.networks : aws_subnet.main.id]
  tags    = {}
  lifecycle {
    replace_triggered_by = [aws_subnet.main.id]
  }
}
`))
	var got []string
	for _, r := range Remnants(declarations, uses) {
		got = append(got, fmt.Sprintf("%d: %s", r.Range.Start.Line, r.What))
	}
	want := []string{
		"2: a boolean as count, which now needs ? 1 : 0",
		"3: aws_subnet.main.id, which now needs an index because aws_subnet.main has count",
		"4: brackets around a list, which now make a list of lists",
		"5: brackets around a list, which now make a list of lists",
		"6: data.terraform_remote_state.base.vpc_id, which is now under data.terraform_remote_state.base.outputs",
		"7: self.count, which no longer exists",
		"8: the function map, which is now tomap",
		"9: tags written as a block, where an argument now needs an equals sign",
		"10: lifecycle written as an argument, where a block now takes no equals sign",
		"13: rule written as a block, where an argument now needs an equals sign",
		"14: rule written as a block, where an argument now needs an equals sign",
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}
