package legacy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Remnant is a 0.11 spelling that Upgrade leaves, and that current engines
// reject or read differently.
type Remnant struct {
	Range hcl.Range
	// What names the spelling and what has taken its place, in a phrase.
	What string
}

// listFunctions returned a list in 0.11.
var listFunctions = []string{
	"chunklist", "coalescelist", "compact", "concat", "distinct", "flatten", "formatlist",
	"keys", "matchkeys", "slice", "sort", "split", "values",
}

// remoteStateAttributes are all that terraform_remote_state now has.
var remoteStateAttributes = []string{"backend", "config", "defaults", "outputs", "workspace"}

// survey looks for remnants in one module.
type survey struct {
	declared resources
	// defaults holds the default of each variable that has one.
	defaults map[string]hclsyntax.Expression
	found    []Remnant
}

// Remnants returns the 0.11 spellings in upgraded files, in source order. Given
// all the files of a module, it also follows references from one to another.
func Remnants(bodies ...*hclsyntax.Body) []Remnant {
	s := survey{declared: resources{}, defaults: map[string]hclsyntax.Expression{}}
	for _, body := range bodies {
		s.declared.add(body)
		for _, block := range body.Blocks {
			if attr := block.Body.Attributes["default"]; block.Type == "variable" && len(block.Labels) == 1 && attr != nil {
				s.defaults[block.Labels[0]] = attr.Expr
			}
		}
	}
	for _, body := range bodies {
		for _, block := range body.Blocks {
			s.block(headerOf(nil, block), block.Body)
		}
		eachExpression(body, s.expression)
	}
	slices.SortStableFunc(s.found, func(a, b Remnant) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
	})
	return s.found
}

func (s *survey) add(at hcl.Range, format string, args ...any) {
	s.found = append(s.found, Remnant{Range: at, What: fmt.Sprintf(format, args...)})
}

func (s *survey) block(header []string, body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		awsTags := isResource(header) && strings.HasPrefix(header[1], "aws_") && block.Type == "tags"
		if awsTags || takesMap(header, block.Type) {
			s.add(block.TypeRange, "%s written as a block, where an argument now needs an equals sign", block.Type)
		}
	}
	for name, attr := range body.Attributes {
		if isMetaBlock(header, name) {
			s.add(attr.NameRange, "%s written as an argument, where a block now takes no equals sign", name)
		}
	}
	if count := body.Attributes["count"]; count != nil && isResource(header) {
		if _, ok := boolLiteral(s.defaultOf(count.Expr)); ok {
			s.add(count.Expr.Range(), "a boolean as count, which now needs ? 1 : 0")
		}
	}
}

func (s *survey) expression(expr hclsyntax.Expression, p *place) {
	if call := oldCollection(expr); call != nil {
		s.add(call.NameRange, "the function %s, which is now to%s", call.Name, call.Name)
	}
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if _, whole := p.parent().(*hclsyntax.Attribute); whole && slices.ContainsFunc(e.Exprs, s.interpolatesList) {
			s.add(e.Range(), "brackets around a list, which now make a list of lists")
		}
	case *hclsyntax.ScopeTraversalExpr:
		if attributeOf(e, "self") == "count" {
			s.add(e.Range(), "self.count, which no longer exists")
		}
		s.reference(e, p)
	}
}

func (s *survey) reference(ref *hclsyntax.ScopeTraversalExpr, p *place) {
	address, name, _ := p.resourceAttribute(ref)
	switch {
	case s.declared[address] == nil || s.declared.has(address, "for_each"):
	case s.declared.has(address, "count"):
		s.add(ref.Range(), "%s.%s, which now needs an index because %s has count", address, name, address)
	case strings.HasPrefix(address, "data.terraform_remote_state.") && !slices.Contains(remoteStateAttributes, name):
		s.add(ref.Range(), "%s.%s, which is now under %s.outputs", address, name, address)
	}
}

// interpolatesList reports whether expr is "${...}" around what is evidently a list.
func (s *survey) interpolatesList(expr hclsyntax.Expression) bool {
	wrap, ok := expr.(*hclsyntax.TemplateWrapExpr)
	if !ok {
		return false
	}
	switch e := wrap.Wrapped.(type) {
	case *hclsyntax.SplatExpr:
		return true
	case *hclsyntax.FunctionCallExpr:
		return slices.Contains(listFunctions, e.Name) || e.Name == "tolist"
	}
	_, isList := s.defaultOf(expr).(*hclsyntax.TupleConsExpr)
	return isList
}

// defaultOf returns the default of the variable that expr is, or nil.
func (s *survey) defaultOf(expr hclsyntax.Expression) hclsyntax.Expression {
	if ref, ok := unwrap(expr).(*hclsyntax.ScopeTraversalExpr); ok {
		return s.defaults[attributeOf(ref, "var")]
	}
	return nil
}

// attributeOf returns NAME if ref is root.NAME.
func attributeOf(ref *hclsyntax.ScopeTraversalExpr, root string) string {
	if len(ref.Traversal) != 2 || ref.Traversal.RootName() != root {
		return ""
	}
	attr, _ := ref.Traversal[1].(hcl.TraverseAttr)
	return attr.Name
}
