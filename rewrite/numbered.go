package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/patch"
)

// A plain number is keyed by the argument that names the instance:
//
//	count    = 5
//	hostname = "web-${count.index}"
//
// becomes
//
//	for_each = { for i in range(5) : "web-${i}" => i }
//	hostname = each.key

// numberedSource returns the positions themselves as a source, or nil if no argument names an instance.
func (j *job) numberedSource() *source {
	var best expression
	var bestName string
	var bestRank []int
	for _, use := range j.uses {
		names := use.names()
		name, value := names[len(names)-1], namedValue(use.node)
		m := meaningOf(name)
		rank := []int{int(m.role), m.rank, len(names)}
		switch {
		case len(use.node.bound) > 0 || use.place != anywhere || strings.HasPrefix(j.unit.code(value).text, "<<"):
			continue
		case len(j.wanted) > 0:
			if !slices.Equal(j.wanted, []string{name}) {
				continue
			}
		case !m.identifies():
			continue
		case cosmetic(names):
			rank[0] += int(unrecognised)
		}
		if best == nil || slices.Compare(rank, bestRank) < 0 {
			best, bestName, bestRank = value, name, rank
		}
	}
	if best == nil {
		return nil
	}
	key := &choice{parts: []part{{field: bestName, text: j.overElement(best)}}, why: "It names the instance."}
	_, key.isString = unwrap(best).(*hclsyntax.TemplateExpr)
	return &source{list: parse("range(" + j.shape.size.text + ")"), iterator: "i", fixed: key, numbered: true}
}

// namedValue returns the argument, or the item of an object, that holds a node.
func namedValue(n *node) expression {
	for ; n.parent != nil; n = n.parent {
		if _, ok := n.parent.expr.(*hclsyntax.ObjectConsExpr); ok {
			break
		}
	}
	return n.expr
}

// overElement returns the text of an expression with the element in place of the position.
func (j *job) overElement(expr expression) string {
	whole := extent(unwrap(expr))
	var edits []patch.Edit
	for _, use := range j.uses {
		if at := use.traversal.SourceRange(); at.Filename == whole.Filename && whole.ContainsOffset(at.Start.Byte) {
			edits = append(edits, patch.Edit{Start: at.Start.Byte - whole.Start.Byte, End: at.End.Byte - whole.Start.Byte, Text: element})
		}
	}
	return splice(j.unit.Text(whole), edits)
}

func (j *job) isNumbered() bool { return j.source.numbered }

// treatNumbered recognises the argument that a numbered block is keyed by.
func (j *job) treatNumbered(use use) (treatment, bool) {
	if !j.isNumbered() || !j.choice.isString {
		return treatment{}, false
	}
	value := namedValue(use.node)
	return treatment{purpose: ownKey, whole: value}, j.overElement(value) == j.choice.parts[0].text
}
