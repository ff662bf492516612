package engine

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The names of the two engines.
const (
	Terraform = "terraform"
	Tofu      = "tofu"
)

// Named returns the engine that the user asked for, in a form that works from
// any folder. It is empty if none was.
func Named(program string) string {
	if filepath.Base(program) != program && program != "" {
		if absolute, err := filepath.Abs(program); err == nil {
			return absolute
		}
	}
	return program
}

// Detect returns the engine that the root module in dir shows signs of, else
// the one on PATH. state is the text of its local state, if it has one.
func Detect(dir string, state []byte) string {
	lock, _ := os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl"))
	for _, evidence := range [][]byte{lock, state} {
		switch {
		case bytes.Contains(evidence, []byte(`"registry.opentofu.org/`)):
			return Tofu
		case bytes.Contains(evidence, []byte(`"registry.terraform.io/`)):
			return Terraform
		}
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".tofu") || strings.HasSuffix(entry.Name(), ".tofu.json") {
			return Tofu
		}
	}
	if !Installed(Terraform) && Installed(Tofu) {
		return Tofu
	}
	return Terraform
}

// Installed reports whether a program can be started.
func Installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
