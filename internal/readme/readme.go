// Package readme keeps a README true when a module's inputs and outputs change.
//
// It edits the lists of inputs and outputs that terraform-docs writes, and the
// calls in fenced examples. Whatever it cannot follow it leaves, so it has no errors.
package readme

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
)

// Module is how the inputs and outputs of a module change. It holds no syntax, so it can outlive the conversion.
type Module struct {
	inputs, outputs revision
	// maps holds the inputs that were lists.
	maps []string
	// oldVersion and newVersion are its required_version.
	oldVersion, newVersion string
}

// revision holds the inputs, or the outputs, by name.
type revision struct{ before, after map[string]item }

// item is an input or an output, in the words of terraform-docs.
type item struct {
	// value is the default as JSON, and empty where there is none.
	description, kind, value string
	// position counts the declarations before this one.
	position int
}

func (it item) required() bool { return it.value == "" }

// Compare returns the change between two versions of a module, in which some lists became maps.
func Compare(before, after *source.Module, maps []string) *Module {
	return &Module{
		inputs:  revision{declared(before, "variable"), declared(after, "variable")},
		outputs: revision{declared(before, "output"), declared(after, "output")},
		maps:    maps,

		oldVersion: before.RequiredVersion(), newVersion: after.RequiredVersion(),
	}
}

func declared(m *source.Module, blockType string) map[string]item {
	items := map[string]item{}
	for _, file := range m.Files {
		if file.Test || file.Inactive || file.Override {
			continue
		}
		for _, block := range file.Body.Blocks {
			if block.Type != blockType {
				continue
			}
			it := item{position: len(items)}
			if attr := block.Body.Attributes["description"]; attr != nil {
				it.description, _ = term.Read(attr.Expr, file.Src).AsString()
			}
			if blockType == "variable" {
				value := m.Variables[block.Labels[0]].Default
				it.kind, it.value = typeText(block.Body.Attributes["type"], file.Src, value), jsonText(value)
			}
			items[block.Labels[0]] = it
		}
	}
	return items
}

// typeText returns a type as it is written. Without one, terraform-docs goes by the default.
func typeText(attr *hclsyntax.Attribute, src []byte, value cty.Value) string {
	switch {
	case attr != nil:
		return strings.ReplaceAll(string(attr.Expr.Range().SliceBytes(src)), "\r\n", "\n")
	case value == cty.NilVal || value.IsNull():
		return "any"
	case value.Type().IsTupleType():
		return "list"
	case value.Type().IsObjectType():
		return "map"
	default:
		return value.Type().FriendlyName()
	}
}

func jsonText(value cty.Value) string {
	if value == cty.NilVal {
		return ""
	}
	// A default is a constant, so none of these fails. The second pass stops the escaping of < and &.
	compact, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	var plain any
	_ = json.Unmarshal(compact, &plain)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain)
	return strings.TrimSpace(text.String())
}

// line is one line of Markdown, without its ending.
type line struct {
	text  string
	start int
	// fenced marks the lines of a code block, with its fences.
	fenced bool
}

func (l line) end() int { return l.start + len(l.text) }

// span is a range of bytes.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

var fencePattern = regexp.MustCompile("^\ufeff?[ \t]*(```+|~~~+)([^`]*)$")

// scan returns the lines of a text, and the content of each code block that is closed.
func scan(text string) (lines []line, code []span) {
	var fence string
	at, opened := 0, 0
	for raw := range strings.Lines(text) {
		l := line{text: strings.TrimRight(raw, "\r\n"), start: at, fenced: fence != ""}
		at += len(raw)
		switch match := fencePattern.FindStringSubmatch(l.text); {
		case match == nil:
		case fence == "":
			fence, opened, l.fenced = match[1], at, true
		case strings.HasPrefix(match[1], fence) && strings.TrimSpace(match[2]) == "":
			fence, code = "", append(code, span{opened, l.start})
		}
		lines = append(lines, l)
	}
	return lines, code
}
