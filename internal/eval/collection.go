package eval

import (
	"github.com/zclconf/go-cty/cty"
)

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

// IsCollection reports a sequence or a mapping.
func IsCollection(v cty.Value) bool { return IsSequence(v) || IsMapping(v) }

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
