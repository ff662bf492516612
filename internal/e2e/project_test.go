//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

func TestMain(m *testing.M) { enginetest.BuildMain(m) }

// secret is stored in every state, and must reach no output.
const secret = "correct-horse"

// counted and keyed are one module before and after a conversion by hand.
const (
	variables = `variable "hosts" {
  type = list(string)
}

resource "terraform_data" "vault" {
  input = { password = sensitive("` + secret + `"), large = 12345678901234567890123 }
}
`
	counted = `resource "terraform_data" "host" {
  count            = length(var.hosts)
  triggers_replace = { name = var.hosts[count.index] }
}

output "ids" {
  value = terraform_data.host[*].id
}
`
	keyed = `resource "terraform_data" "host" {
  for_each         = toset(var.hosts)
  triggers_replace = { name = each.key }
}

output "ids" {
  value = [for name in var.hosts : terraform_data.host[name].id]
}
`
)

// project is a git work tree, with private folders for tfeach's backups and temporary files.
type project struct {
	engine, dir, stateHome, temp string
	// env is added to the environment of tfeach and its scripts.
	env []string
}

func newProject(t *testing.T, engine, archive string) *project {
	t.Helper()
	p := &project{engine: engine, dir: enginetest.Unpack(t, archive), stateHome: t.TempDir()}
	// A provider's socket goes here, and t.TempDir can be too long for the name of one.
	temp, err := os.MkdirTemp("", "e2e") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	p.temp, p.env = temp, []string{"TFEACH_ENGINE=" + engine, "XDG_STATE_HOME=" + p.stateHome, "TMPDIR=" + temp}
	enginetest.GitInit(t, p.dir)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(t *testing.T, name, text string) {
	t.Helper()
	enginetest.WriteFile(t, p.path(name), text)
}

// deploy initialises and applies a root. A named workspace gets the variable file of its name.
func (p *project) deploy(t *testing.T, dir, workspace string) enginetest.Deployment {
	t.Helper()
	d := enginetest.Deployment{Engine: p.engine, Dir: p.path(dir), Workspace: workspace}
	if workspace != "" {
		d.Args = []string{"-var-file=" + workspace + ".tfvars"}
	}
	d.Init(t)
	d.Apply(t)
	return d
}

// run runs a program, which must exit with the status and print no secret.
func (p *project) run(t *testing.T, status int, program string, args ...string) enginetest.Result {
	t.Helper()
	result := enginetest.Run(t, p.dir, p.env, program, args...)
	if result.Status != status {
		t.Fatalf("%q exited with %d, want %d:\n%s%s", args, result.Status, status, result.Stdout, result.Stderr)
	}
	if strings.Contains(result.Stdout+result.Stderr, secret) {
		t.Errorf("%q printed the secret:\n%s%s", args, result.Stdout, result.Stderr)
	}
	return result
}

// tfeach runs the command and returns all that it printed.
func (p *project) tfeach(t *testing.T, status int, args ...string) string {
	t.Helper()
	result := p.run(t, status, enginetest.Tfeach(t), args...)
	return result.Stdout + result.Stderr
}

// outcome is the part of the JSON report that the tests read.
type outcome struct {
	Blocks      []struct{ Address, Status, Reason, Message string }
	Moves       []struct{ Root, Workspace, From, To string }
	Deployments []struct{ Root, Workspace, State string }
	Plans       []struct {
		Workspace string
		Moves     int
		Changes   []struct{ Address, Action string }
	}
	Scripts, Backups []string
}

func (p *project) report(t *testing.T, status int, args ...string) outcome {
	t.Helper()
	printed := p.run(t, status, enginetest.Tfeach(t), append(args, "--format", "json")...).Stdout
	var o outcome
	if err := json.Unmarshal([]byte(printed), &o); err != nil {
		t.Fatalf("%v:\n%s", err, printed)
	}
	return o
}

// requireLeft fails the test unless the report's one block was left for the reason.
func (o outcome) requireLeft(t *testing.T, reason string) {
	t.Helper()
	if len(o.Blocks) != 1 || o.Blocks[0].Reason != reason || len(o.Moves) > 0 {
		t.Fatalf("want one block left as %s, got %+v", reason, o)
	}
}

// backups returns the text of each backup, and checks that only its owner can read it.
func (p *project) backups(t *testing.T) map[string]string {
	t.Helper()
	files := enginetest.Snapshot(t, p.stateHome)
	for name := range files {
		if info, err := os.Stat(filepath.Join(p.stateHome, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the backup %s is not private: %v, %v", name, info, err)
		}
	}
	return files
}

// intercept makes tfeach and its scripts use an engine that first runs some
// shell code whenever its arguments start with command. There, $real is the engine.
func (p *project) intercept(t *testing.T, command, code string) {
	t.Helper()
	wrapper := filepath.Join(t.TempDir(), filepath.Base(p.engine))
	// A child writes the file: one that this process has open is busy in all that it forks meanwhile.
	enginetest.MustRun(t, ".", nil, "sh", "-c", `printf '%s' "$1" >"$0" && chmod +x "$0"`, wrapper,
		fmt.Sprintf("#!/bin/sh\nreal='%s'\ncase \"$*\" in '%s'*)\n%s\n;; esac\nexec \"$real\" \"$@\"\n", p.engine, command, code))
	p.env = append(p.env, "TFEACH_ENGINE="+wrapper)
}

// restoreEngine undoes intercept.
func (p *project) restoreEngine() { p.env = append(p.env, "TFEACH_ENGINE="+p.engine) }

func requireText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

// requireSettled fails the test unless the state is what the code asks for, with no move pending.
func requireSettled(t *testing.T, deployments ...enginetest.Deployment) {
	t.Helper()
	for _, d := range deployments {
		plan := d.Plan(t)
		plan.RequireMovesOnly(t)
		if len(plan.Moves()) > 0 {
			t.Errorf("moves are still pending: %v", plan.Moves())
		}
	}
}
