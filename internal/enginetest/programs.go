// Package enginetest helps tests run real programs: the engines, the servers
// that stand in for a backend or a cloud, and tfeach itself.
package enginetest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of a program on PATH, such as terraform, tofu,
// terragrunt, terraform-0.13.7, moto_server or postgres. If it is missing the
// test is skipped, or fails under CI=true. With -short the test is skipped.
func Program(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("skipped: -short leaves out tests that run %s", name)
	}
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on PATH, and CI=true allows no skipped test", name)
	}
	t.Skipf("skipped: %s is not on PATH; scripts/test installs it where micromamba exists", name)
	return ""
}

// EachEngine runs test as a parallel subtest with the path of terraform, and
// again with that of tofu.
func EachEngine(t *testing.T, test func(t *testing.T, engine string)) {
	t.Helper()
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, Program(t, name))
		})
	}
}

// Result is what a program printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a program in dir, with env added to the environment. Only a program
// that cannot start fails the test.
func Run(t testing.TB, dir string, env []string, program string, args ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(append(cmd.Environ(), "CHECKPOINT_DISABLE=1"), env...)
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun is Run for a program that must exit with status 0.
func MustRun(t testing.TB, dir string, env []string, program string, args ...string) Result {
	t.Helper()
	result := Run(t, dir, env, program, args...)
	if result.Status != 0 {
		t.Fatalf("%s %q exited with %d:\n%s%s", filepath.Base(program), args, result.Status, result.Stdout, result.Stderr)
	}
	return result
}
