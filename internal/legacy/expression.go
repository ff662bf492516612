package legacy

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/patch"
)

// respeller collects the upgrades inside expressions. Its edits touch only
// punctuation and names, never an operand, so that upgrades can nest.
type respeller struct {
	src      []byte
	declared resources
	edits    []patch.Edit
}

func expressionEdits(src []byte, body *hclsyntax.Body) []patch.Edit {
	r := respeller{src: src, declared: resources{}}
	r.declared.add(body)
	eachExpression(body, func(expr hclsyntax.Expression, p *place) {
		if call := oldCollection(expr); call != nil {
			r.collection(call, p)
		} else if address, name, rest := p.resourceAttribute(expr); name == "count" && len(rest) == 0 {
			r.count(expr.Range(), address)
		}
	})
	return r.edits
}

// count upgrades R.count to length(R). Without count, that would be the number
// of R's attributes, so R[*] is used unless this file shows that R has one.
func (r *respeller) count(at hcl.Range, address string) {
	switch {
	case r.declared.has(address, "for_each"): // Here "count" is a key.
	case r.declared.has(address, "count"):
		r.edits = append(r.edits, replace(at, "length("+address+")"))
	default:
		r.edits = append(r.edits, replace(at, "length("+address+"[*])"))
	}
}

// oldCollection returns expr if it calls the removed function list or map.
func oldCollection(expr hclsyntax.Expression) *hclsyntax.FunctionCallExpr {
	call, ok := expr.(*hclsyntax.FunctionCallExpr)
	if !ok || call.Name != "list" && call.Name != "map" || isType(call) {
		return nil
	}
	return call
}

func isType(expr hclsyntax.Expression) bool {
	call, ok := expr.(*hclsyntax.FunctionCallExpr)
	if !ok {
		return slices.Contains([]string{"any", "bool", "number", "string"}, hcl.ExprAsKeyword(expr))
	}
	switch call.Name {
	case "list", "map", "set":
		return len(call.Args) == 1 && isType(call.Args[0])
	case "object", "tuple":
		return true
	}
	return false
}

// collection upgrades list(a, b) to [a, b] and map("a", b) to { "a" = b }.
// Those make a tuple and an object, which a function or an argument converts as
// it needs. Anywhere else the type could show, so tolist or tomap keeps it.
func (r *respeller) collection(call *hclsyntax.FunctionCallExpr, p *place) {
	isMap := call.Name == "map"
	if call.ExpandFinal || isMap && len(call.Args)%2 != 0 {
		return
	}
	open, closing := "[", "]"
	if isMap {
		open, closing = "{", "}"
		if len(call.Args) > 0 {
			if r.src[call.OpenParenRange.End.Byte] > ' ' {
				open += " "
			}
			if r.src[call.CloseParenRange.Start.Byte-1] > ' ' {
				closing = " " + closing
			}
		}
	}
	_, inCall := p.parent().(*hclsyntax.FunctionCallExpr)
	_, whole := p.parent().(*hclsyntax.Attribute)
	if !inCall && (!whole || p.top.Type == "output" || p.top.Type == "locals") {
		open, closing = "to"+call.Name+"("+open, closing+")"
	}

	first, last := hcl.RangeBetween(call.NameRange, call.OpenParenRange), call.CloseParenRange
	// A collection inside "${...}" alone reads better without the quotes.
	if wrap, ok := p.outer[len(p.outer)-1].(*hclsyntax.TemplateWrapExpr); ok && whole {
		if outer := wrap.Range(); outer.Start.Byte+len(`"${`) == first.Start.Byte && last.End.Byte+len(`}"`) == outer.End.Byte {
			first.Start, last.End = outer.Start, outer.End
		}
	}
	r.edits = append(r.edits, replace(first, open))
	for i := 0; isMap && i < len(call.Args); i += 2 {
		next := call.CloseParenRange
		if i+2 < len(call.Args) {
			next = call.Args[i+2].Range()
		}
		r.entry(call.Args[i], call.Args[i+1], next.Start.Byte)
	}
	r.edits = append(r.edits, replace(last, closing))
}

// entry makes "key = value" of two arguments. Between braces, unlike
// parentheses, the end of a line ends the entry.
func (r *respeller) entry(key, value hclsyntax.Expression, next int) {
	k, v := key.Range(), value.Range()
	switch key.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.ParenthesesExpr:
	default:
		r.edits = append(r.edits, insert(k.Start.Byte, "("), insert(k.End.Byte, ")"))
	}

	between := readGap(r.src, k.End.Byte, v.Start.Byte)
	if len(between.commas) != 1 {
		return // Upgrade finds that the result does not parse.
	}
	enclose := between.broken()
	switch value.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.FunctionCallExpr:
	default:
		enclose = enclose || v.Start.Line != v.End.Line
	}
	assign := " = "
	if enclose {
		assign += "("
	}
	if between.broken() || between.comment {
		r.edits = append(r.edits, insert(k.End.Byte, strings.TrimRight(assign, " ")))
		r.edits = append(r.edits, removeCommas(r.src, between.commas)...)
	} else {
		r.edits = append(r.edits, patch.Edit{Start: k.End.Byte, End: v.Start.Byte, Text: assign})
	}
	if enclose {
		r.edits = append(r.edits, insert(v.End.Byte, ")"))
	}
	r.edits = append(r.edits, removeCommas(r.src, readGap(r.src, v.End.Byte, next).strayCommas())...)
}
