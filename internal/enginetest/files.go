package enginetest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Unpack writes the files of a txtar archive into a new temporary folder, and returns it.
func Unpack(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// GitInit makes dir a git work tree that ignores what the engines write.
func GitInit(t testing.TB, dir string) {
	t.Helper()
	MustRun(t, dir, nil, "git", "init", "-q")
	MustRun(t, dir, nil, "git", "config", "core.autocrlf", "false")
	WriteFile(t, filepath.Join(dir, ".git", "info", "exclude"), ".terraform*\n.terragrunt-cache\n*.tfstate*\n")
}

// ReadFile returns the text of a file.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// WriteFile writes a file, and the folders that lead to it.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Edit replaces the first occurrence of from in a file, which must hold it.
func Edit(t testing.TB, path, from, to string) {
	t.Helper()
	text := ReadFile(t, path)
	if !strings.Contains(text, from) {
		t.Fatalf("%s does not hold %q", path, from)
	}
	WriteFile(t, path, strings.Replace(text, from, to, 1))
}

// Snapshot returns the text of each regular file under dir by its relative,
// slash-separated path. It leaves out .git and .terraform folders.
func Snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".terraform"):
			return fs.SkipDir
		case entry.Type().IsRegular():
			files[path] = ReadFile(t, filepath.Join(dir, path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
