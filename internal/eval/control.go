package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
	hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpNegate: "negate",
	hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
}

// AsBool returns what a value means as a condition.
func AsBool(v cty.Value) (truth, ok bool) {
	if v == cty.NilVal || isSymbol(v) {
		return false, false
	}
	v, _ = v.Unmark()
	v, err := convert.Convert(v, cty.Bool)
	if err != nil || v.IsNull() {
		return false, false
	}
	return v.True(), true
}

// AsInt returns a value as a whole number.
func AsInt(v cty.Value) (int, bool) {
	if v == cty.NilVal || !v.Type().IsPrimitiveType() || v.IsNull() {
		return 0, false
	}
	v, _ = v.Unmark()
	v, err := convert.Convert(v, cty.Number)
	if err != nil || !v.AsBigFloat().IsInt() {
		return 0, false
	}
	number, _ := v.AsBigFloat().Int64()
	return int(number), true
}

func (s *Scope) binary(e *hclsyntax.BinaryOpExpr, bound *binding) (cty.Value, error) {
	left, err := s.eval(e.LHS, bound)
	if err != nil {
		return cty.NilVal, err
	}
	right, err := s.eval(e.RHS, bound)
	if truth, ok := AsBool(left); ok && err != nil && e.Op.ShortCircuit != nil && truth == (e.Op == hclsyntax.OpLogicalOr) {
		return cty.BoolVal(truth).WithSameMarks(left), nil
	}
	if err != nil {
		return cty.NilVal, err
	}
	if comparesNull := e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual; comparesNull && left.IsNull() != right.IsNull() &&
		!isSymbol(left) && !isSymbol(right) {
		// Like cty, ignore what the collection holds: only its own marks count.
		return cty.BoolVal(e.Op == hclsyntax.OpNotEqual).WithSameMarks(left, right), nil
	}
	if HasSymbol(left) || HasSymbol(right) {
		// Older engines do not short-circuit an unknown operand, so the result is known on some only.
		for _, operand := range []cty.Value{left, right} {
			if truth, ok := AsBool(operand); ok && e.Op.ShortCircuit != nil && truth == (e.Op == hclsyntax.OpLogicalOr) {
				return deferBeside(cty.BoolVal(truth).WithSameMarks(operand), cty.TupleVal([]cty.Value{left, right})), nil
			}
		}
		return derive(operators[e.Op], left, right), nil
	}
	return native(&hclsyntax.BinaryOpExpr{Op: e.Op, LHS: literal(left), RHS: literal(right)}, e.SrcRange)
}

func (s *Scope) conditional(e *hclsyntax.ConditionalExpr, bound *binding) (cty.Value, error) {
	condition, err := s.eval(e.Condition, bound)
	if err != nil {
		return cty.NilVal, err
	}
	// Both results are needed: the one that is not chosen can change the other's type.
	chosen, err := s.eval(e.TrueResult, bound)
	other, otherErr := s.eval(e.FalseResult, bound)
	if isSymbol(condition) {
		return derive("?", condition, chosen, other), nil
	}
	truth, ok := AsBool(condition)
	if !ok {
		return failure(e.Condition.Range(), "Incorrect condition type")
	}
	if !truth {
		chosen, other, err, otherErr = other, chosen, otherErr, err
	}
	if err != nil {
		return cty.NilVal, err
	}
	if otherErr == nil {
		if chosen, err = unified(chosen, other); err != nil {
			return failure(e.SrcRange, "Inconsistent conditional result types")
		}
		chosen = chosen.WithSameMarks(other)
	}
	return chosen.WithSameMarks(condition), nil
}

func (s *Scope) comprehension(e *hclsyntax.ForExpr, bound *binding) (cty.Value, error) {
	collection, err := s.eval(e.CollExpr, bound)
	if err != nil {
		return cty.NilVal, err
	}
	collection = opened(collection, e.SrcRange)
	pairs, ok := elements(collection)
	if !ok {
		return failure(e.CollExpr.Range(), "Iteration over a value that is null or not a collection")
	}
	marks := []cty.ValueMarks{collection.Marks()}
	var keys, values, undecided []cty.Value
	for _, pair := range pairs {
		inner := bound.with(e.KeyVar, pair.key).with(e.ValVar, pair.value)
		keep := cty.True
		if e.CondExpr != nil {
			if keep, err = s.eval(e.CondExpr, inner); err != nil {
				return cty.NilVal, err
			}
			marks = append(marks, keep.Marks())
		}
		truth, decided := AsBool(keep)
		switch {
		case decided && !truth:
			continue
		case !decided && !isSymbol(keep):
			return failure(e.CondExpr.Range(), "Invalid 'for' condition")
		}
		key := cty.NilVal
		if e.KeyExpr != nil {
			key, err = s.eval(e.KeyExpr, inner)
		}
		value, valueErr := s.eval(e.ValExpr, inner)
		switch {
		case !decided || isSymbol(key) || isSymbol(collection):
			undecided = append(undecided, keep, key, value)
		case err != nil:
			return cty.NilVal, err
		case valueErr != nil:
			return cty.NilVal, valueErr
		default:
			keys, values = append(keys, key), append(values, value)
		}
	}
	switch {
	case len(undecided) > 0 || isSymbol(collection):
		return derive("for", append(append(undecided, keys...), values...)...), nil
	case e.KeyExpr == nil:
		return cty.TupleVal(values).WithMarks(marks...), nil
	default:
		return grouped(e, keys, values, marks)
	}
}

// grouped builds the result of a for expression that has keys.
func grouped(e *hclsyntax.ForExpr, keys, values []cty.Value, marks []cty.ValueMarks) (cty.Value, error) {
	groups := make(map[string][]cty.Value, len(keys))
	for i, key := range keys {
		text, keyMarks, ok := AsString(key)
		if !ok {
			return failure(e.KeyExpr.Range(), "Invalid object key")
		}
		if !e.Group && len(groups[text]) > 0 {
			return failure(e.KeyExpr.Range(), "Duplicate object key")
		}
		groups[text], marks = append(groups[text], values[i]), append(marks, keyMarks)
	}
	fields := make(map[string]cty.Value, len(groups))
	for key, group := range groups {
		if fields[key] = group[0]; e.Group {
			fields[key] = cty.TupleVal(group)
		}
	}
	return cty.ObjectVal(fields).WithMarks(marks...), nil
}

func (s *Scope) splat(e *hclsyntax.SplatExpr, bound *binding) (cty.Value, error) {
	source, err := s.eval(e.Source, bound)
	if err != nil {
		return cty.NilVal, err
	}
	plain, marks := source.Unmark()
	ty := plain.Type()
	symbol, unknown := SymbolOf(plain)
	items := []cty.Value{plain}
	switch {
	case IsSequence(plain) || unknown && !symbol.isScalar():
		items = Values(plain)
	case plain.IsNull() && (ty.IsListType() || ty.IsSetType() || ty.IsTupleType()):
		return failure(e.Source.Range(), "Splat of null value")
	case plain.IsNull():
		items = nil
	}
	results := make([]cty.Value, len(items))
	for i, item := range items {
		if results[i], err = s.eval(e.Each, bound.with(splatItem, item)); err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case unknown && !symbol.isScalar():
		return derive("splat", results...), nil
	case !ty.IsListType() && !ty.IsSetType():
		return cty.TupleVal(results).WithMarks(marks), nil
	case len(results) == 0:
		return cty.ListValEmpty(cty.DynamicPseudoType).WithMarks(marks), nil
	case cty.CanListVal(results):
		return cty.ListVal(results).WithMarks(marks), nil
	default:
		return failure(e.SrcRange, "Invalid nested splat expressions")
	}
}
