package readme

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/source"
)

// cases reads testdata/readmes.txtar, which says how it is laid out.
func cases(t testing.TB) (m *Module, files []txtar.File) {
	t.Helper()
	data, err := os.ReadFile("testdata/readmes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files = txtar.Parse(data).Files
	load := func(file txtar.File) *source.Module {
		return source.Parse("/module", map[string]string{"main.tf": string(file.Data)})
	}
	return Compare(load(files[0]), load(files[1]), []string{"peer_ids", "rules", "untyped"}), files[2:]
}

// sides splits a text in which < starts the lines that go, and > those that come.
func sides(text string) (before, after string) {
	for line := range strings.Lines(text) {
		if rest, gone := strings.CutPrefix(line, "< "); gone {
			before += rest
		} else if rest, comes := strings.CutPrefix(line, "> "); comes {
			after += rest
		} else {
			before, after = before+line, after+line
		}
	}
	return strings.ReplaceAll(before, "¶", ""), strings.ReplaceAll(after, "¶", "")
}

func updated(t *testing.T, text string, m *Module) string {
	t.Helper()
	src := []byte(text)
	result, err := patch.Apply(src, append(Lists(src, m), Examples(src, "modules/link", map[string]*Module{"modules/link": m})...))
	if err != nil {
		t.Fatal(err)
	}
	return string(result)
}

func TestReadmes(t *testing.T) {
	m, files := cases(t)
	savedAs := map[string]func(string) string{
		"LF":       func(text string) string { return text },
		"CRLF":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":      func(text string) string { return "\ufeff" + text },
		"unending": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	for _, file := range files {
		for name, save := range savedAs {
			t.Run(file.Name+"/"+name, func(t *testing.T) {
				before, after := sides(string(file.Data))
				if diff := cmp.Diff(save(after), updated(t, save(before), m)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestTopModuleHasNoSubfolder(t *testing.T) {
	m, _ := cases(t)
	for address, want := range map[string]int{
		"acme/link/aws": 1, "git::https://example.com/acme/link.git?ref=v1": 1, "./": 1, "acme/link/aws//modules/other": 0, "./modules/other": 0,
	} {
		text := "```\nmodule \"a\" {\n  source = \"" + address + "\"\n  peer_ids = []\n}\n```\n"
		if got := len(Examples([]byte(text), ".", map[string]*Module{".": m})); got != want {
			t.Errorf("%s: got %d edits, want %d", address, got, want)
		}
	}
}

// FuzzReadme checks that no text makes the edits panic or overlap.
func FuzzReadme(f *testing.F) {
	m, files := cases(f)
	for _, file := range files {
		before, _ := sides(string(file.Data))
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) { updated(t, text, m) })
}
