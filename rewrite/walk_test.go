package rewrite

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/rogpeppe/go-internal/txtar"
)

// FuzzWalk requires the walker to find just the references that HCL does, and
// each expression around one to cover it.
func FuzzWalk(f *testing.F) {
	for _, text := range fixtureExpressions(f) {
		f.Add(text)
	}
	f.Add(`[for a, b in a : { (b) = c.*.d[e], f = g[*].h[i] } if j]`)
	f.Add("\"%{for a in b}${a}${c}%{endfor}%{if d}${e}%{endif}\"")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 4096 {
			t.Skip("deep nesting is refused before it is parsed")
		}
		expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Skip("not an expression")
		}
		var got, want []int
		walk(expr, nil, func(n *node, reference hcl.Traversal) {
			at := reference.SourceRange()
			got = append(got, at.Start.Byte)
			if r := readAround(n); r != nil && (extent(r.expr).Start.Byte > at.Start.Byte || extent(r.expr).End.Byte < at.End.Byte) {
				t.Errorf("the read around byte %d does not cover it", at.Start.Byte)
			}
		})
		for _, reference := range expr.Variables() {
			want = append(want, reference.SourceRange().Start.Byte)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("found references at bytes %v, want %v", got, want)
		}
	})
}

func fixtureExpressions(f *testing.F) []string {
	paths, err := filepath.Glob("../testdata/convert/*.txtar")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no fixtures: %v", err)
	}
	var texts []string
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			parsed, diags := hclsyntax.ParseConfig(file.Data, file.Name, hcl.InitialPos)
			if !strings.HasSuffix(file.Name, ".tf") || diags.HasErrors() {
				continue
			}
			for _, expr := range expressionsIn(nil, parsed.Body.(*hclsyntax.Body).Blocks) {
				texts = append(texts, string(extent(expr).SliceBytes(file.Data))+"\n")
			}
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
