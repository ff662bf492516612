package main

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/enginetest"
)

// conversion is the result of running tfeach on some files.
type conversion struct {
	patch, report string
	files         map[string]string
}

// convert previews and writes a conversion in a folder of a new repository, and
// enforces what must hold for any input.
func convert(t *testing.T, files map[string]string, folder string, args []string) conversion {
	t.Helper()
	placed := map[string]string{}
	for name, text := range files {
		placed[path.Join(folder, name)] = text
	}
	repo, patched := repository(t, placed), repository(t, placed)
	dir := filepath.Join(repo, folder)
	run := func(extra ...string) enginetest.Result {
		env := []string{"TFEACH_ENGINE=terraform", "TF_WORKSPACE="}
		result := enginetest.MustRun(t, dir, env, enginetest.Tfeach(t), slices.Concat(args, extra)...)
		if strings.Contains(result.Stderr, string(addr.SelfCheckFailed)) {
			t.Fatalf("the self-check failed:\n%s", result.Stderr)
		}
		return result
	}
	same := func(want, got map[string]string, complaint string) {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", complaint, diff)
		}
	}

	preview := run()
	same(files, enginetest.Snapshot(t, dir), "the preview changed files")
	if preview.Stdout != "" {
		patchFile := filepath.Join(t.TempDir(), "patch")
		enginetest.WriteFile(t, patchFile, preview.Stdout)
		enginetest.MustRun(t, patched, nil, "git", "apply", "--whitespace=nowarn", patchFile)
	}
	run("--write")
	written := enginetest.Snapshot(t, dir)
	same(enginetest.Snapshot(t, filepath.Join(patched, folder)), written, "git apply and --write disagree")
	run("--write")
	same(written, enginetest.Snapshot(t, dir), "a second run changed files")

	for name, text := range written {
		if isHCL(name) && formatted(files[name]) == files[name] && formatted(text) != text {
			t.Errorf("%s is no longer formatted (-want +got):\n%s", name, cmp.Diff(formatted(text), text))
		}
	}
	return conversion{preview.Stdout, preview.Stderr, written}
}

func isHCL(name string) bool {
	return slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl"}, path.Ext(name))
}

func formatted(text string) string { return string(hclwrite.Format([]byte(text))) }

// A style is a way in which people save the same file.
type style struct {
	name  string
	apply func(string) string
	// neutral removes what the style may change in a result.
	neutral func(string) string
	// keeps reports that an edited file is still in the style.
	keeps func(string) bool
}

const bom = "\ufeff"

var indentation = regexp.MustCompile(`(?m)^(  )+`)

var styles = []style{
	{
		name:    "crlf",
		apply:   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		neutral: func(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") },
		keeps:   func(s string) bool { return strings.Count(s, "\n") == strings.Count(s, "\r\n") },
	},
	{
		name:    "bom",
		apply:   func(s string) string { return bom + s },
		neutral: func(s string) string { return strings.TrimPrefix(s, bom) },
		keeps:   func(s string) bool { return strings.HasPrefix(s, bom) },
	},
	{
		name:    "no-final-newline",
		apply:   func(s string) string { return strings.TrimSuffix(s, "\n") },
		neutral: func(s string) string { return strings.TrimSuffix(s, "\n") },
	},
	{
		name: "tabs",
		apply: func(s string) string {
			return indentation.ReplaceAllStringFunc(s, func(spaces string) string { return strings.Repeat("\t", len(spaces)/2) })
		},
		neutral: func(s string) string { return strings.Join(strings.Fields(s), " ") },
	},
}

// TestConversions compares each fixture with its expected patch and report, and
// requires the same result however and wherever its files are saved.
func TestConversions(t *testing.T) {
	eachFixture(t, func(t *testing.T, f *fixture) {
		plain := convert(t, f.inputs(), ".", f.Args)
		f.want(t, "patch", plain.patch)
		f.want(t, "report", plain.report)

		t.Run("odd-folder", func(t *testing.T) {
			if diff := cmp.Diff(plain.files, convert(t, f.inputs(), "équipe d'infra/本番 env", f.Args).files); diff != "" {
				t.Errorf("the folder changes the result (-plain +got):\n%s", diff)
			}
		})
		for _, s := range styles {
			t.Run(s.name, func(t *testing.T) { s.check(t, f, plain) })
		}
	})
}

func (s style) check(t *testing.T, f *fixture, plain conversion) {
	inputs := f.inputs()
	for name, text := range inputs {
		if isHCL(name) {
			inputs[name] = s.apply(text)
		}
	}
	styled := convert(t, inputs, ".", f.Args)
	if diff := cmp.Diff(plain.report, styled.report); diff != "" {
		t.Errorf("the style changes the report (-plain +got):\n%s", diff)
	}
	for name, want := range plain.files {
		got := styled.files[name]
		if s.neutral(got) != s.neutral(want) {
			t.Errorf("the style changes %s (-plain +got):\n%s", name, cmp.Diff(want, got))
		}
		if _, existed := inputs[name]; existed && isHCL(name) && s.keeps != nil && !s.keeps(got) {
			t.Errorf("%s lost its style:\n%q", name, got)
		}
	}
}
