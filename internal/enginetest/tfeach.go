package enginetest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// selfIsTfeach reports that Main has put the test binary on PATH as tfeach.
var selfIsTfeach bool

// Main is the TestMain of the command's own package. It lets the test binary
// act as tfeach, which saves a build and keeps go test's cache honest.
func Main(m *testing.M, main func()) {
	selfIsTfeach = true
	testscript.Main(m, map[string]func(){"tfeach": main})
}

// Tfeach returns the path of the tfeach command. Outside the command's own
// package each call links it anew, so share the result among subtests.
func Tfeach(t testing.TB) string {
	t.Helper()
	command := "tfeach"
	if !selfIsTfeach {
		dir := t.TempDir()
		MustRun(t, ".", nil, "go", "build", "-o", dir, "github.com/tfeach/tfeach/cmd/tfeach")
		command = filepath.Join(dir, command)
	}
	path, err := exec.LookPath(command)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
