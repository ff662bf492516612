package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclsimple"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfeach/tfeach/internal/enginetest"
)

// A fixture is one conversion: a txtar archive in testdata/convert.
//
// To add one, write a comment and the input files, and run
//
//	go test ./cmd/tfeach -run 'Conversions$/NAME' -update
//
// which appends the parts want/patch and want/report. Read them as a reviewer
// would. The fixture is then checked for every invariant, in every file style
// and with both engines. Use terraform_data, which needs no provider.
//
// The text before the first file is HCL, and all of it is optional:
//
//	args = ["convert", "--positions", "pin"] # default ["convert"]
//	deployment {                             # repeatable; default one, at the top
//	  dir       = "envs/prod"
//	  workspace = "blue"
//	  var_file  = "blue.tfvars"
//	}
//	invalid = true                           # engines reject the input, so only the result is applied
//	engine  = "terraform"                    # the other engine rejects the input
//	then {                                   # made once the moves are applied
//	  edits  = [["main.tf", "old", "new"]]
//	  create = 1                             # and update, delete: the exact plan that follows
//	}
type fixture struct {
	Args        []string `hcl:"args,optional"`
	Deployments []struct {
		Dir       string `hcl:"dir,optional"`
		Workspace string `hcl:"workspace,optional"`
		VarFile   string `hcl:"var_file,optional"`
	} `hcl:"deployment,block"`
	Invalid bool   `hcl:"invalid,optional"`
	Engine  string `hcl:"engine,optional"`
	Then    *struct {
		Edits  [][]string `hcl:"edits"`
		Create int        `hcl:"create,optional"`
		Update int        `hcl:"update,optional"`
		Delete int        `hcl:"delete,optional"`
	} `hcl:"then,block"`

	path    string
	archive *txtar.Archive
}

// eachFixture runs test in parallel on every fixture.
func eachFixture(t *testing.T, test func(*testing.T, *fixture)) {
	paths, err := filepath.Glob("../../testdata/convert/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			f := &fixture{path: path, archive: txtar.Parse([]byte(enginetest.ReadFile(t, path)))}
			if err := hclsimple.Decode("header.hcl", f.archive.Comment, nil, f); err != nil {
				t.Fatal(err)
			}
			if f.Args == nil {
				f.Args = []string{"convert"}
			}
			test(t, f)
		})
	}
}

// inputs returns the fixture's files by name.
func (f *fixture) inputs() map[string]string {
	files := map[string]string{}
	for _, file := range f.archive.Files {
		if !strings.HasPrefix(file.Name, "want/") {
			files[file.Name] = string(file.Data)
		}
	}
	return files
}

// want compares got with a golden part, or stores it under -update.
func (f *fixture) want(t *testing.T, name, got string) {
	t.Helper()
	name = "want/" + name
	i := slices.IndexFunc(f.archive.Files, func(file txtar.File) bool { return file.Name == name })
	if i < 0 {
		i, f.archive.Files = len(f.archive.Files), append(f.archive.Files, txtar.File{Name: name})
	}
	if *update {
		f.archive.Files[i].Data = []byte(got)
		if err := os.WriteFile(f.path, txtar.Format(f.archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(f.archive.Files[i].Data), got); diff != "" {
		t.Errorf("%s differs; if that is right, run the test with -update (-want +got):\n%s", name, diff)
	}
}

// repository writes files into a new git work tree.
func repository(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		enginetest.WriteFile(t, filepath.Join(dir, name), text)
	}
	enginetest.GitInit(t, dir)
	return dir
}
