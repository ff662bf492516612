//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

func TestInterruptAtThePrompt(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), enginetest.Tfeach(t), "moves", "--apply")
	cmd.Dir = enginetest.Unpack(t, `
-- main.tf --
resource "aws_iam_user" "this" {
  for_each = toset(["ada"])
  name     = each.key
}
-- terraform.tfstate --
{"version": 4, "serial": 1, "lineage": "test", "resources": [{
  "mode": "managed", "type": "aws_iam_user", "name": "this",
  "instances": [{"index_key": 0, "attributes": {"name": "ada"}}]
}]}
`)
	// The pipe stays open, as a terminal does while nobody types.
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	pipe, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stderr := bufio.NewReader(pipe)
	if said, err := stderr.ReadString('?'); err != nil {
		t.Fatalf("tfeach did not ask:\n%s", said)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	said, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), "interrupted") {
		t.Errorf("got %v after:\n%s", err, said)
	}
}
