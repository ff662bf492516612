// Package legacy reads source written for Terraform 0.11.
//
// An upgrade has two stages, and both splice the original bytes. The first
// repairs text that only 0.11 could parse, guided by the parser that 0.11 used.
// The second respells what parses and is then rejected by current engines.
// Whatever would take a provider's schema or a guess is left for [Remnants] to name.
package legacy

import (
	"bytes"
	"path/filepath"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfeach/tfeach/internal/patch"
)

// Upgrade returns a .tf or .tfvars file with its 0.11 spellings upgraded. It
// returns src itself if there are none, and if src is broken for 0.11 as well,
// so that a diagnostic points at the user's own text. Any other result parses.
//
// Lines keep their numbers, unless one has to be split or a string joined.
func Upgrade(filename string, src []byte) []byte {
	ext := filepath.Ext(filename)
	if ext != ".tf" && ext != ".tfvars" {
		return src
	}
	text, body := src, parse(src)
	repaired := body == nil
	if repaired {
		var ok bool
		if text, ok = repair(src, ext == ".tfvars"); !ok {
			return src
		}
		if body = parse(text); body == nil {
			return src
		}
	}

	found := findSpellings(body)
	edits := append(found.rejected, expressionEdits(text, body)...)
	if len(found.deprecated) > 0 && (repaired || len(edits) > 0 || writtenForOld(text, body)) {
		edits = append(edits, found.deprecated...)
	}
	if len(edits) == 0 {
		return text
	}
	upgraded, err := patch.Apply(text, edits)
	if err != nil {
		return text
	}
	after := parse(upgraded)
	if after == nil {
		return text
	}
	return realign(text, body, upgraded, after)
}

// Suspect reports whether Upgrade might change a file that parsed. It visits
// no expressions, so it is cheap enough to ask of every file.
func Suspect(src []byte, body *hclsyntax.Body) bool {
	found := findSpellings(body)
	return len(found.rejected)+len(found.deprecated) > 0 ||
		mentions(src, "list", oldCall) || mentions(src, "map", oldCall) || mentions(src, "count", oldCount)
}

// mentions reports whether src has word, at the start of a name, in a place that test accepts.
func mentions(src []byte, word string, test func(before, after []byte) bool) bool {
	for at := 0; ; at += len(word) {
		i := bytes.Index(src[at:], []byte(word))
		if i < 0 {
			return false
		}
		at += i
		if (at == 0 || !isNameByte(src[at-1])) && test(src[:at], src[at+len(word):]) {
			return true
		}
	}
}

const spaces = " \t\r\n"

// typeArgument matches how the argument of a modern list or map type starts.
var typeArgument = regexp.MustCompile(`^\(\s*(?:(?:list|map|set)\(\s*)*(?:(?:string|number|bool|any)\s*\)|(?:object|tuple)\()`)

func oldCall(_, after []byte) bool {
	after = bytes.TrimLeft(after, spaces)
	return bytes.HasPrefix(after, []byte("(")) && !typeArgument.Match(after[:min(len(after), 100)])
}

func oldCount(before, _ []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(before, spaces), []byte("."))
}

func isNameByte(b byte) bool {
	return b == '_' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// parse returns nil for text that has errors.
func parse(src []byte) *hclsyntax.Body {
	file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	body, _ := file.Body.(*hclsyntax.Body)
	return body
}

// writtenForOld reports whether a file that both dialects can read shows the
// habit of 0.11: "${...}" around a whole value.
func writtenForOld(src []byte, body *hclsyntax.Body) bool {
	wrapped := false
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		_, ok := node.(*hclsyntax.TemplateWrapExpr)
		wrapped = wrapped || ok
		return nil
	})
	return wrapped && parseOld(src) != nil
}

// realign formats each top-level block that changed, if it was formatted before.
func realign(before []byte, old *hclsyntax.Body, after []byte, upgraded *hclsyntax.Body) []byte {
	var out []byte
	at := 0
	for i, block := range upgraded.Blocks {
		was, is := old.Blocks[i].Range().SliceBytes(before), block.Range().SliceBytes(after)
		if bytes.Equal(was, is) || !bytes.Equal(was, hclwrite.Format(was)) {
			continue
		}
		out = append(out, after[at:block.Range().Start.Byte]...)
		out = append(out, hclwrite.Format(is)...)
		at = block.Range().End.Byte
	}
	return append(out, after[at:]...)
}

func replace(r hcl.Range, text string) patch.Edit {
	return patch.Edit{Start: r.Start.Byte, End: r.End.Byte, Text: text}
}

func insert(at int, text string) patch.Edit {
	return patch.Edit{Start: at, End: at, Text: text}
}

func remove(start, end int) patch.Edit {
	return patch.Edit{Start: start, End: end}
}
