package rewrite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// node is an expression together with what encloses it.
type node struct {
	expr   expression
	parent *node
	// bound holds the names that for expressions and dynamic blocks bind here.
	bound []string
}

// outer returns the node with the parentheses and "${...}" around it, whose parent is what uses it.
func (n *node) outer() *node {
	for n.parent != nil && unwrap(n.parent.expr) == unwrap(n.expr) {
		n = n.parent
	}
	return n
}

// user returns the expression that the node is an operand of, or nil.
func (n *node) user() expression {
	if parent := n.outer().parent; parent != nil {
		return parent.expr
	}
	return nil
}

// startsAddress reports that a node is not inside the brackets of an index.
func (n *node) startsAddress() bool {
	for ; n.parent != nil; n = n.parent {
		if index, ok := n.parent.expr.(*hclsyntax.IndexExpr); ok && index.Key == n.expr {
			return false
		}
	}
	return true
}

// reads reports whether an expression at this node reads a name that is bound here, or its block's instance.
func (n *node) reads(expr expression) bool {
	return slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool {
		root := t.RootName()
		return root == "count" || root == "each" || root == "self" || slices.Contains(n.bound, root)
	})
}

// walk calls visit, in source order, for each reference in an expression whose
// first name is not bound by a for expression around it or listed in bound.
func walk(expr expression, bound []string, visit func(*node, hcl.Traversal)) {
	(&node{expr: expr, bound: bound}).walk(visit)
}

func (n *node) walk(visit func(*node, hcl.Traversal)) {
	descend := func(bound []string, children ...expression) {
		for _, child := range children {
			if _, literal := child.(*hclsyntax.LiteralValueExpr); child != nil && !literal {
				(&node{child, n, bound}).walk(visit)
			}
		}
	}
	switch e := n.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		if !slices.Contains(n.bound, e.Traversal.RootName()) {
			visit(n, e.Traversal)
		}
	case *hclsyntax.ForExpr:
		descend(n.bound, e.CollExpr)
		descend(append(slices.Clip(n.bound), e.KeyVar, e.ValVar), e.KeyExpr, e.ValExpr, e.CondExpr)
	default:
		descend(n.bound, operands(e)...)
	}
}

func operands(expr expression) []expression {
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return []expression{e.Expression}
	case *hclsyntax.TemplateWrapExpr:
		return []expression{e.Wrapped}
	case *hclsyntax.TemplateExpr:
		return e.Parts
	case *hclsyntax.TemplateJoinExpr:
		return []expression{e.Tuple}
	case *hclsyntax.RelativeTraversalExpr:
		return []expression{e.Source}
	case *hclsyntax.IndexExpr:
		return []expression{e.Collection, e.Key}
	case *hclsyntax.SplatExpr:
		return []expression{e.Source, e.Each}
	case *hclsyntax.FunctionCallExpr:
		return e.Args
	case *hclsyntax.ConditionalExpr:
		return []expression{e.Condition, e.TrueResult, e.FalseResult}
	case *hclsyntax.BinaryOpExpr:
		return []expression{e.LHS, e.RHS}
	case *hclsyntax.UnaryOpExpr:
		return []expression{e.Val}
	case *hclsyntax.TupleConsExpr:
		return e.Exprs
	case *hclsyntax.ObjectConsExpr:
		items := make([]expression, 0, 2*len(e.Items))
		for _, item := range e.Items {
			items = append(items, item.KeyExpr, item.ValueExpr)
		}
		return items
	case *hclsyntax.ObjectConsKeyExpr:
		if e.ForceNonLiteral || hcl.ExprAsKeyword(e.Wrapped) == "" {
			return []expression{e.Wrapped}
		}
	}
	return nil
}
