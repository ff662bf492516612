package rewrite

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
)

type expression = hclsyntax.Expression

// unwrap removes the parentheses and the "${...}" around an expression.
func unwrap(expr expression) expression {
	for {
		switch e := expr.(type) {
		case *hclsyntax.ParenthesesExpr:
			expr = e.Expression
		case *hclsyntax.TemplateWrapExpr:
			expr = e.Wrapped
		default:
			return expr
		}
	}
}

// callOf returns the function that an expression calls and its arguments, or "".
func callOf(expr expression) (string, []expression) {
	if call, ok := unwrap(expr).(*hclsyntax.FunctionCallExpr); ok && !call.ExpandFinal && len(call.Args) > 0 {
		return strings.TrimPrefix(call.Name, "core::"), call.Args
	}
	return "", nil
}

// argumentOf returns the only argument of a call of the function, or nil.
func argumentOf(expr expression, function string) expression {
	if name, args := callOf(expr); name == function && len(args) == 1 {
		return args[0]
	}
	return nil
}

// binaryOf returns the operands of an expression that applies op, or nils.
func binaryOf(expr expression, op *hclsyntax.Operation) (left, right expression) {
	if e, ok := unwrap(expr).(*hclsyntax.BinaryOpExpr); ok && e.Op == op {
		return e.LHS, e.RHS
	}
	return nil, nil
}

func traversalOf(expr expression) hcl.Traversal {
	if e, ok := unwrap(expr).(*hclsyntax.ScopeTraversalExpr); ok {
		return e.Traversal
	}
	return nil
}

// nameUnder returns NAME for the expression root.NAME, and "" for any other.
func nameUnder(expr expression, root string) string {
	if t := traversalOf(expr); len(t) == 2 && t.RootName() == root {
		return addr.StepName(t, 1)
	}
	return ""
}

// wholeBlock reports the block that an expression names, with nothing after the name.
func wholeBlock(expr expression) (addr.Block, bool) {
	t := traversalOf(expr)
	block, steps := addr.BlockOf(t)
	return block, steps > 0 && steps == len(t)
}

// isEmpty reports [] and {}.
func isEmpty(expr expression) bool {
	switch e := unwrap(expr).(type) {
	case *hclsyntax.TupleConsExpr:
		return len(e.Exprs) == 0
	case *hclsyntax.ObjectConsExpr:
		return len(e.Items) == 0
	default:
		return false
	}
}

// constant returns the value of an expression that reads nothing.
func constant(expr expression) (cty.Value, bool) {
	switch e := unwrap(expr).(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.Val, true
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			value, _ := e.Value(nil)
			return value, true
		}
	}
	return cty.NilVal, false
}

func constantInt(expr expression) (int, bool) {
	value, _ := constant(expr)
	return eval.AsInt(value)
}

// constantString returns "" for an expression that is not a constant string.
func constantString(expr expression) string {
	if value, ok := constant(expr); ok && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}

// code is an expression of the module's scope, written or generated, with its text.
type code struct {
	text string
	expr expression
}

// parse makes code of generated text. Text that does not parse fails to evaluate.
func parse(text string) code {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		expr = &hclsyntax.FunctionCallExpr{Name: "try"}
	}
	return code{text, expr}
}

// id is the same for two spellings that differ only in layout.
func (c code) id() string { return strings.TrimSpace(spacing.Replace(c.text)) }

var spacing = strings.NewReplacer(", ", ",", "( ", "(", " )", ")", "\r", "", "\n", "", "\t", "", "  ", "")

// operand returns the text, in parentheses where an operator next to it could split it.
func (c code) operand() string {
	if _, ok := c.expr.(*hclsyntax.BinaryOpExpr); ok {
		return "(" + c.text + ")"
	}
	return c.branch()
}

// branch returns the text, in parentheses if it is a conditional.
func (c code) branch() string {
	if _, ok := c.expr.(*hclsyntax.ConditionalExpr); ok {
		return "(" + c.text + ")"
	}
	return c.text
}

// conjunct returns the text as an operand of &&.
func (c code) conjunct() string {
	if left, _ := binaryOf(c.expr, hclsyntax.OpLogicalOr); left != nil {
		return c.operand()
	}
	return c.branch()
}

// access returns the text that reads a field of the value before it.
func access(field string) string {
	if hclsyntax.ValidIdentifier(field) {
		return "." + field
	}
	return "[" + addr.Quote(field) + "]"
}

// fieldOf returns the field or constant index that a traversal step reads.
func fieldOf(step hcl.Traverser) string {
	if index, ok := step.(hcl.TraverseIndex); ok {
		text, _, _ := eval.AsString(index.Key)
		return text
	}
	return addr.StepName(hcl.Traversal{step}, 0)
}

// stepsText spells the steps of a traversal after its root.
func stepsText(steps hcl.Traversal) string {
	var text strings.Builder
	for _, step := range steps {
		field := fieldOf(step)
		switch index, ok := step.(hcl.TraverseIndex); {
		case !ok:
			text.WriteString("." + field)
		case index.Key.Type() == cty.String:
			text.WriteString("[" + addr.Quote(field) + "]")
		default:
			text.WriteString("[" + field + "]")
		}
	}
	return text.String()
}

// referenceText spells a whole traversal.
func referenceText(t hcl.Traversal) string { return t.RootName() + stepsText(t[1:]) }

// splatSteps returns what a splat reads from each element, if that is only constant steps.
func splatSteps(each expression) (hcl.Traversal, bool) {
	switch e := each.(type) {
	case *hclsyntax.AnonSymbolExpr:
		return nil, true
	case *hclsyntax.RelativeTraversalExpr:
		steps, ok := splatSteps(e.Source)
		return append(steps, e.Traversal...), ok
	default:
		return nil, false
	}
}

// extent returns the bytes that an expression covers. The parser's own range
// starts at the bracket for some expressions that continue another.
func extent(expr expression) hcl.Range {
	switch e := expr.(type) {
	case *hclsyntax.IndexExpr:
		return hcl.RangeOver(extent(e.Collection), e.Range())
	case *hclsyntax.RelativeTraversalExpr:
		return hcl.RangeOver(extent(e.Source), e.Range())
	case *hclsyntax.SplatExpr:
		return hcl.RangeOver(extent(e.Source), e.Range())
	default:
		return expr.Range()
	}
}
