package enginetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// onPath reports that a TestMain has put the command under test on PATH.
var onPath bool

// Main is the TestMain of the command's own package. It lets the test binary
// act as tfeach, which saves a build and keeps go test's cache honest.
func Main(m *testing.M, main func()) {
	onPath = true
	testscript.Main(m, map[string]func(){"tfeach": main})
}

// BuildMain is the TestMain of another package that runs tfeach often. It builds it once.
func BuildMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tfeach-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if err := build(dir); err != nil {
		panic(err)
	}
	onPath = os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH")) == nil
	m.Run()
}

func build(dir string) error {
	if out, err := exec.Command("go", "build", "-o", dir, "github.com/tfeach/tfeach/cmd/tfeach").CombinedOutput(); err != nil {
		return fmt.Errorf("building tfeach: %w\n%s", err, out)
	}
	return nil
}

// Tfeach returns the path of the tfeach command. Without Main or BuildMain each
// call links it anew, so share the result among subtests.
func Tfeach(t testing.TB) string {
	t.Helper()
	command := "tfeach"
	if !onPath {
		dir := t.TempDir()
		if err := build(dir); err != nil {
			t.Fatal(err)
		}
		command = filepath.Join(dir, command)
	}
	path, err := exec.LookPath(command)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
