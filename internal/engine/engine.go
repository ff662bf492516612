// Package engine is the only place that starts terraform, tofu or terragrunt.
//
// Every command that touches a state names its workspace in TF_WORKSPACE, so the
// workspace that the user has selected is neither used nor changed.
// terraform-exec removes that variable and offers only "workspace select", which
// a kill could leave half done. So it serves only where no workspace is involved.
package engine

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Target is one state, and the program and folder through which it is reached.
type Target struct {
	// Program is the engine's name on PATH, or its absolute path. For a
	// Terragrunt unit it may be empty, which leaves the choice to terragrunt.
	Program    string
	Dir        string
	Workspace  string
	Terragrunt bool
	// Early is given to every command. OpenTofu needs it where the encryption or the backend reads a variable.
	Early Variables
}

// Variables holds variable files and NAME=VALUE assignments, which override the files.
type Variables struct{ Files, Assignments []string }

// between returns a command's arguments, with the variables before its operands.
func (v Variables) between(command []string, operands ...string) []string {
	for _, name := range v.Files {
		command = append(command, "-var-file="+name)
	}
	for _, assignment := range v.Assignments {
		command = append(command, "-var="+assignment)
	}
	return append(command, operands...)
}

// stopDelay is how long an interrupted engine has to stop its providers and release its lock.
const stopDelay = time.Minute

// command prepares an engine command, which for a unit goes through terragrunt.
func (t Target) command(ctx context.Context, args ...string) *exec.Cmd {
	if t.Terragrunt {
		return t.prepare(ctx, "terragrunt", append([]string{"run", "--tf-forward-stdout", "--"}, args...))
	}
	return t.prepare(ctx, t.Program, args)
}

func (t Target) prepare(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.Dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), withheld),
		"TF_WORKSPACE="+cmp.Or(t.Workspace, "default"), "TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1")
	if t.Terragrunt {
		cmd.Env = append(cmd.Env, "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TG_LOG_LEVEL=warn", "TG_LOG_FORMAT=bare",
			"TG_LOG_DISABLE=false", "TG_ALL=false", "TG_BACKEND_BOOTSTRAP=false")
		if t.Program != "" {
			cmd.Env = append(cmd.Env, "TG_TF_PATH="+t.Program)
		}
	}
	if runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	cmd.WaitDelay = stopDelay
	return cmd
}

// withheld reports the user's settings that must not reach the engine: flags
// such as -force and -lock=false for state commands, and logs, which hold values.
func withheld(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "TF_CLI_ARGS" || name == "TF_CLI_ARGS_show" ||
		strings.HasPrefix(name, "TF_CLI_ARGS_state") || strings.HasPrefix(name, "TF_LOG")
}

// output runs a command and returns what it printed on its two streams.
func output(ctx context.Context, cmd *exec.Cmd, what string) (stdout, stderr []byte, err error) {
	var out, log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), failure(cmd.Args[0], what, err, log.String()))
	}
	return out.Bytes(), log.Bytes(), nil
}
