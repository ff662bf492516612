// Package hcltree answers the questions about an HCL syntax tree that need no evaluation.
package hcltree

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Visit calls each for a node and for every node below it.
func Visit(node hclsyntax.Node, each func(hclsyntax.Node)) {
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics { // The callback reports nothing.
		each(node)
		return nil
	})
}

// Calls reports whether a node has a call of some function in it.
func Calls(node hclsyntax.Node, function string) (found bool) {
	Visit(node, func(inner hclsyntax.Node) {
		call, ok := inner.(*hclsyntax.FunctionCallExpr)
		found = found || ok && call.Name == function
	})
	return found
}

// References returns the references below a node in source order, those of iterators included.
func References(node hclsyntax.Node) []hcl.Traversal {
	var traversals []hcl.Traversal
	Visit(node, func(node hclsyntax.Node) {
		if expr, ok := node.(*hclsyntax.ScopeTraversalExpr); ok {
			traversals = append(traversals, expr.Traversal)
		}
	})
	slices.SortFunc(traversals, func(a, b hcl.Traversal) int { return a[0].SourceRange().Start.Byte - b[0].SourceRange().Start.Byte })
	return traversals
}

// InOrder returns arguments in source order.
func InOrder(attrs hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
}

// BlockType returns the type of a nested block or, for a dynamic one, of the blocks that it makes.
func BlockType(block *hclsyntax.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}

// IndexedByNumber reports whether the first of some steps is a number in brackets.
func IndexedByNumber(steps hcl.Traversal) bool {
	if len(steps) == 0 {
		return false
	}
	index, ok := steps[0].(hcl.TraverseIndex)
	return ok && index.Key.Type() == cty.Number
}
