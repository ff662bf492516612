package eval

import (
	"iter"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Iterator returns the name that a dynamic block binds in its content, or "" for any other block.
func Iterator(block *hclsyntax.Block) string {
	if block.Type != "dynamic" || len(block.Labels) != 1 {
		return ""
	}
	if iterator, ok := block.Body.Attributes["iterator"]; ok {
		return hcl.ExprAsKeyword(iterator.Expr)
	}
	return block.Labels[0]
}

// Bodies yields each body that a nested block stands for, with the names in scope
// there. A dynamic block over an unknown collection yields its content once.
func (s *Scope) Bodies(block *hclsyntax.Block, instance Instance) iter.Seq2[*hclsyntax.Body, Instance] {
	return func(yield func(*hclsyntax.Body, Instance) bool) {
		iterator := Iterator(block)
		forEach, ok := block.Body.Attributes["for_each"]
		if iterator == "" || !ok {
			yield(block.Body, instance)
			return
		}
		collection, err := s.Eval(forEach.Expr, instance)
		if err != nil {
			return
		}
		pairs, _ := elements(opened(collection, forEach.Range()))
		for _, pair := range pairs {
			inner := instance.With(iterator, cty.ObjectVal(map[string]cty.Value{"key": pair.key, "value": pair.value}))
			for _, content := range block.Body.Blocks {
				if !yield(content.Body, inner) {
					return
				}
			}
		}
	}
}

type pair struct{ key, value cty.Value }

// elements returns the keys and values of a collection, each with the
// collection's marks. A symbol has one pair, which stands for all.
func elements(collection cty.Value) ([]pair, bool) {
	if isSymbol(collection) {
		return []pair{{derive("key", collection), derive("value", collection)}}, true
	}
	collection, marks := collection.Unmark()
	if collection.IsNull() || !collection.CanIterateElements() {
		return nil, false
	}
	pairs := make([]pair, 0, collection.LengthInt())
	for key, value := range collection.Elements() {
		if key.Type() != cty.Number || collection.Type().IsSetType() {
			key = key.WithMarks(marks)
		}
		pairs = append(pairs, pair{key, value.WithMarks(marks)})
	}
	return pairs, true
}

// IsSequence reports whether a value is a list, tuple or set, and not null.
func IsSequence(v cty.Value) bool {
	if v == cty.NilVal {
		return false
	}
	ty := v.Type()
	return (ty.IsListType() || ty.IsTupleType() || ty.IsSetType()) && !v.IsNull()
}

// IsMapping reports whether a value is a map or object, and not null.
func IsMapping(v cty.Value) bool {
	return v != cty.NilVal && (v.Type().IsMapType() || v.Type().IsObjectType()) && !v.IsNull()
}

// Len returns the length of a sequence or mapping, whatever its marks.
func Len(v cty.Value) int {
	v, _ = v.Unmark()
	return v.LengthInt()
}

// Values returns the elements of a sequence or mapping, each with the collection's marks.
func Values(collection cty.Value) []cty.Value {
	pairs, _ := elements(collection)
	values := make([]cty.Value, len(pairs))
	for i, pair := range pairs {
		values[i] = pair.value
	}
	return values
}
