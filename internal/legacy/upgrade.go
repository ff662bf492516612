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
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/patch"
)

// Upgrade returns a .tf or .tfvars file with its 0.11 spellings upgraded. It
// returns src itself if there are none, and if src is broken for 0.11 as well,
// so that a diagnostic points at the user's own text. Any other result parses.
//
// Lines keep their numbers, unless one has to be split or a string joined.
func Upgrade(filename string, src []byte) []byte {
	upgraded, _ := UpgradeParsed(filename, src, parse(filename, src))
	return upgraded
}

// UpgradeParsed is Upgrade for a caller that has parsed src into body, which is
// nil if that failed. It also returns the body of the result.
func UpgradeParsed(filename string, src []byte, body *hclsyntax.Body) ([]byte, *hclsyntax.Body) {
	ext := filepath.Ext(filename)
	if ext != ".tf" && ext != ".tfvars" {
		return src, body
	}
	text, repaired := src, body == nil
	if repaired {
		var ok bool
		if text, ok = repair(src, ext == ".tfvars"); !ok {
			return src, nil
		}
		if body = parse(filename, text); body == nil {
			return src, nil
		}
	}

	found := findSpellings(body)
	edits := slices.Concat(found.rejected, expressionEdits(text, body))
	if len(found.deprecated) > 0 && (repaired || len(edits) > 0 || writtenForOld(text, body)) {
		edits = append(edits, found.deprecated...)
	}
	if len(edits) == 0 {
		return text, body
	}
	if upgraded, err := respell(text, body, edits); err == nil {
		if after := parse(filename, upgraded); after != nil {
			return upgraded, after
		}
	}
	return text, body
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
func parse(filename string, src []byte) *hclsyntax.Body {
	if body := hcltree.ParseInPieces(filename, src, func([]byte) bool { return true }); body != nil {
		return body
	}
	file, diags := hclsyntax.ParseConfig(src, filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	body, _ := file.Body.(*hclsyntax.Body)
	return body
}

// writtenForOld reports whether a file that both dialects can read shows the
// habit of 0.11: "${...}" around a whole value.
func writtenForOld(src []byte, body *hclsyntax.Body) bool {
	return wrapsValue(body) && parseOld(src) != nil
}

func wrapsValue(body *hclsyntax.Body) (wrapped bool) {
	hcltree.Visit(body, func(node hclsyntax.Node) {
		_, ok := node.(*hclsyntax.TemplateWrapExpr)
		wrapped = wrapped || ok
	})
	return wrapped
}

// respell applies edits, and formats each top-level block that they change if it was formatted before.
func respell(src []byte, body *hclsyntax.Body, edits []patch.Edit) ([]byte, error) {
	slices.SortStableFunc(edits, func(a, b patch.Edit) int { return a.Start - b.Start })
	var blocks []patch.Edit
	for _, block := range body.Blocks {
		at := block.Range()
		var own []patch.Edit
		for ; len(edits) > 0 && edits[0].Start < at.End.Byte; edits = edits[1:] {
			own = append(own, patch.Edit{Start: edits[0].Start - at.Start.Byte, End: edits[0].End - at.Start.Byte, Text: edits[0].Text})
		}
		if own == nil {
			continue
		}
		was := at.SliceBytes(src)
		is, err := patch.Apply(was, own)
		if err != nil {
			return nil, err
		}
		if !keepsAlignment(was, own) {
			if formatted := hclwrite.Format(is); bytes.Equal(formatted, is) || bytes.Equal(was, hclwrite.Format(was)) {
				is = formatted
			}
		}
		blocks = append(blocks, replace(at, string(is)))
	}
	return patch.Apply(src, blocks)
}

// keepsAlignment reports the commonest upgrades, which need no formatting: each
// replaces a plain string, and nothing that is aligned follows on its line.
func keepsAlignment(block []byte, edits []patch.Edit) bool {
	for _, edit := range edits {
		old := block[edit.Start:edit.End]
		rest, _, _ := bytes.Cut(block[edit.End:], []byte("\n"))
		if !bytes.HasPrefix(old, []byte(`"`)) || bytes.ContainsAny(old, "$") || bytes.ContainsAny(rest, "=#/") {
			return false
		}
	}
	return true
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
