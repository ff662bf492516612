package readme

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/carry"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Examples returns the edits to the module blocks in the code of the README in dir.
// That, and each key of modules, is a clean path from the top of the repository, with forward slashes.
func Examples(src []byte, dir string, modules map[string]*Module) (edits []patch.Edit) {
	_, fenced := scan(string(src))
	for _, at := range fenced {
		code := src[at.start:at.end]
		body, diags := source.ParseNative("", code)
		if diags.HasErrors() {
			continue
		}
		for _, block := range body.Blocks {
			m := callee(block, code, dir, modules)
			if m == nil {
				continue
			}
			if edit, ok := m.call(block, code); ok {
				edits = append(edits, patch.Edit{Start: at.start + edit.Start, End: at.start + edit.End, Text: edit.Text})
			}
		}
	}
	return edits
}

var metaArguments = []string{"source", "version", "count", "for_each", "providers", "depends_on"}

// subfolderPattern finds the //subfolder of a source, before or after its query.
var subfolderPattern = regexp.MustCompile(`[^:/]//([^?]*)`)

// callee returns the module that a block calls, or nil if that is none of these or is unsure.
func callee(block *hclsyntax.Block, code []byte, dir string, modules map[string]*Module) *Module {
	if block.Type != "module" {
		return nil
	}
	attrs := block.Body.Attributes
	if attrs["source"] == nil {
		// An excerpt shows whose it is by passing a number that only this module lost.
		if m := modules[dir]; m.takes(attrs) && len(m.removed(attrs)) > 0 {
			return m
		}
		return nil
	}
	address, ok := term.Read(attrs["source"].Expr, code).AsString()
	if !ok {
		return nil
	}
	if first, _, _ := strings.Cut(address, "/"); first == "." || first == ".." {
		return modules[path.Join(dir, address)]
	}
	folder := "."
	if match := subfolderPattern.FindStringSubmatch(address); match != nil {
		folder = path.Clean(match[1])
	}
	// A registry's name for a repository cannot be known here, so the arguments must fit.
	if m := modules[folder]; m.takes(attrs) {
		return m
	}
	return nil
}

// takes reports that the module had an input for each argument.
func (m *Module) takes(attrs hclsyntax.Attributes) bool {
	if m == nil {
		return false
	}
	for name := range attrs {
		if _, ok := m.inputs.before[name]; !ok && !slices.Contains(metaArguments, name) {
			return false
		}
	}
	return true
}

// removed returns the arguments whose inputs are gone.
func (m *Module) removed(attrs hclsyntax.Attributes) (gone []*hclsyntax.Attribute) {
	for name, attr := range attrs {
		_, was := m.inputs.before[name]
		if _, is := m.inputs.after[name]; was && !is {
			gone = append(gone, attr)
		}
	}
	return gone
}

// call returns the edit that makes a block pass what the module now takes. A call is changed whole or not at all.
func (m *Module) call(block *hclsyntax.Block, code []byte) (patch.Edit, bool) {
	start, end := block.Range().Start.Byte, block.Range().End.Byte
	indent, newline := code[bytes.LastIndexByte(code[:start], '\n')+1:start], patch.Newline(code)
	var edits []patch.Edit
	for _, name := range m.maps {
		attr := block.Body.Attributes[name]
		if attr == nil {
			continue
		}
		list := term.Read(attr.Expr, code)
		if mayHoldLists(list, attr) {
			return patch.Edit{}, false
		}
		if f, _ := list.AsFor(); list.IsNull() || list.Is(term.OpObject) || f.Key != nil {
			continue
		}
		for _, e := range term.Edits(list, carry.AsExample(list, name)) {
			edits = append(edits, patch.Edit{Start: e.Start - start, End: e.End - start, Text: strings.ReplaceAll(e.Text, "\n", newline)})
		}
	}
	old := code[start:end]
	var gone []span
	for _, attr := range m.removed(block.Body.Attributes) {
		gone = append(gone, span{attr.SrcRange.Start.Byte - start, attr.SrcRange.End.Byte - start})
	}
	text, err := patch.Apply(old, append(edits, deletions(string(old), gone)...))
	if err != nil || bytes.Equal(text, old) {
		return patch.Edit{}, false
	}
	// A comment that starts or ends on a deleted line breaks the block.
	if _, diags := source.ParseNative("", text); diags.HasErrors() {
		return patch.Edit{}, false
	}
	return patch.Edit{Start: start, End: end, Text: string(realigned(old, text, indent))}, true
}

// mayHoldLists reports ["${var.ids}"], which Terraform 0.11 flattened.
func mayHoldLists(list *term.Term, attr *hclsyntax.Attribute) bool {
	tuple, ok := attr.Expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		return false
	}
	for i, expr := range tuple.Exprs {
		_, wrapped := expr.(*hclsyntax.TemplateWrapExpr)
		if wrapped && words.IsPlural(words.NameOf(list.Args[i])) {
			return true
		}
	}
	return false
}

// deletions removes the lines of some arguments of a block. A paragraph that they fill goes with the blank line before it.
func deletions(block string, arguments []span) (edits []patch.Edit) {
	lines, _ := scan(block)
	isGone := func(l line) bool {
		return slices.ContainsFunc(arguments, func(at span) bool { return at.start <= l.end() && l.start < at.end })
	}
	isBlank := func(i int) bool { return strings.TrimSpace(lines[i].text) == "" }
	last := len(lines) - 1
	for i := 1; i < last; i++ {
		first := i
		for i < last && isGone(lines[i]) {
			i++
		}
		if i == first {
			continue
		}
		if isBlank(first-1) && (i == last || isBlank(i)) {
			first--
		}
		edits = append(edits, patch.Edit{Start: lines[first].start, End: lines[i].start})
	}
	return edits
}

// realigned formats a changed block, since its equals signs move. A paragraph that the author had laid out in another way stays.
func realigned(old, changed, indent []byte) []byte {
	lead := func(line string) string { before, _, _ := strings.Cut(line, "="); return before }
	own, tidy := map[string]bool{}, formatted(old, indent)
	for i, line := range strings.SplitAfter(string(old), "\n") {
		own[lead(line)] = own[lead(line)] || line != tidy[i]
	}
	lines, tidy := strings.SplitAfter(string(changed), "\n"), formatted(changed, indent)
	for end := 0; end < len(lines); end++ {
		start := end
		for end < len(lines) && strings.TrimSpace(lines[end]) != "" {
			end++
		}
		if !slices.ContainsFunc(lines[start:end], func(line string) bool { return own[lead(line)] }) {
			copy(lines[start:end], tidy[start:end])
		}
	}
	return []byte(strings.Join(lines, ""))
}

// formatted returns the lines of a block as terraform fmt would write them, with each after the first indented.
func formatted(block, indent []byte) []string {
	flush := bytes.ReplaceAll(block, append([]byte("\n"), indent...), []byte("\n"))
	lines := strings.SplitAfter(string(hclwrite.Format(flush)), "\n")
	for i := 1; i < len(lines); i++ {
		lines[i] = string(indent) + lines[i]
	}
	return lines
}
