package legacy

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the .want files in testdata")

func archives(t testing.TB) map[string]*txtar.Archive {
	t.Helper()
	all := map[string]*txtar.Archive{}
	for _, name := range []string{"syntax", "spellings", "unchanged"} {
		path := filepath.Join("testdata", name+".txtar")
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = archive
	}
	return all
}

// upgradeChecked upgrades src, and checks what must hold for any input.
func upgradeChecked(t *testing.T, name string, src []byte) []byte {
	t.Helper()
	original := bytes.Clone(src)
	got := Upgrade(name, src)
	if !bytes.Equal(src, original) {
		t.Errorf("%s: the input was modified", name)
	}
	if bytes.Equal(got, src) {
		return got
	}
	if parse("", got) == nil {
		t.Errorf("%s: the result does not parse:\n%s", name, got)
	}
	if d := cmp.Diff(string(got), string(Upgrade(name, got))); d != "" {
		t.Errorf("%s: a second upgrade changes it:\n%s", name, d)
	}
	return got
}

// savedAs holds the ways in which editors save the same text.
var savedAs = map[string]func(string) string{
	"LF":               func(s string) string { return s },
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"BOM":              func(s string) string { return "\ufeff" + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func TestUpgrade(t *testing.T) {
	for path, archive := range archives(t) {
		if *update {
			rewrite(t, path, archive)
		}
		for i, file := range archive.Files {
			if strings.HasSuffix(file.Name, ".want") {
				continue
			}
			want := file.Data
			if i+1 < len(archive.Files) && archive.Files[i+1].Name == file.Name+".want" {
				want = archive.Files[i+1].Data
			}
			for form, save := range savedAs {
				t.Run(file.Name+"/"+form, func(t *testing.T) {
					src := []byte(save(string(file.Data)))
					got := upgradeChecked(t, file.Name, src)
					if d := cmp.Diff(save(string(want)), string(got)); d != "" {
						t.Error(d)
					}
					wantSuspect(t, file.Name, src, got)
				})
			}
		}
	}
}

func wantSuspect(t *testing.T, name string, src, upgraded []byte) {
	t.Helper()
	if body := parse("", src); body != nil && !bytes.Equal(src, upgraded) && !Suspect(src, body) {
		t.Errorf("%s is upgraded, but not suspect", name)
	}
}

func rewrite(t *testing.T, path string, archive *txtar.Archive) {
	t.Helper()
	inputs := slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasSuffix(f.Name, ".want") })
	archive.Files = nil
	for _, file := range inputs {
		archive.Files = append(archive.Files, file)
		if got := Upgrade(file.Name, file.Data); !bytes.Equal(got, file.Data) {
			archive.Files = append(archive.Files, txtar.File{Name: file.Name + ".want", Data: got})
		}
	}
	if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestOrdinaryModernFileIsNotSuspect(t *testing.T) {
	src := []byte(`variable "a" { type = map(list(string)) }
resource "aws_instance" "web" {
  count      = length(tolist(var.a))
  name       = "web-${count.index}-${var.node_count}"
  depends_on = [aws_vpc.main]
}
`)
	if Suspect(src, parse("", src)) {
		t.Error("the file is suspect")
	}
}

func FuzzUpgrade(f *testing.F) {
	for _, archive := range archives(f) {
		for _, file := range archive.Files {
			f.Add(file.Data, strings.Contains(file.Name, ".tfvars"))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte, variableFile bool) {
		name := "main.tf"
		if variableFile {
			name += "vars"
		}
		got := upgradeChecked(t, name, src)
		if body := parse("", got); body != nil {
			Remnants(body)
		}
		// Suspect knows nothing of comments inside a call or a reference.
		if !bytes.ContainsAny(src, "#/") {
			wantSuspect(t, name, src, got)
		}
	})
}

// TestCorpus upgrades every file under the folder that TFEACH_CORPUS names.
func TestCorpus(t *testing.T) {
	root := os.Getenv("TFEACH_CORPUS")
	if root == "" {
		t.Skip("set TFEACH_CORPUS to a folder of Terraform code")
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".tf" {
			return err
		}
		src, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		got := upgradeChecked(t, path, src)
		wantSuspect(t, path, src, got)
		if parse("", got) == nil && parseOld(src) != nil {
			t.Errorf("%s: 0.11 parses it, and it was not repaired", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
