package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
)

// shortcut answers the calls that the function library would spend time on for
// each element of a long list, or that must see through symbols. Anything
// unusual goes on to the library.
func shortcut(name string, args []cty.Value) (cty.Value, bool) {
	if len(args) == 0 {
		return cty.NilVal, false
	}
	first := args[0]
	plain, marks := first.Unmark()
	switch {
	case name == "length" && len(args) == 1 && IsCollection(first):
		return cty.NumberIntVal(int64(plain.LengthInt())).WithMarks(marks), true
	case name == "element" && len(args) == 2:
		return element(first, args[1])
	case name == "lookup" && (len(args) == 2 || len(args) == 3):
		return lookup(args)
	case name == "sensitive" && len(args) == 1:
		return first.Mark(addr.Sensitive), true
	case name == "issensitive" && len(args) == 1 && !isSymbol(first):
		return cty.BoolVal(first.HasMark(addr.Sensitive)), true
	case collectionTypes[name] != cty.NilType && len(args) == 1 && !isSymbol(first):
		value, err := conform(first, collectionTypes[name], nil)
		return value, err == nil
	case name == "distinct" && len(args) == 1:
		return distinct(first)
	case name == "matchkeys" && len(args) == 3:
		return matchKeys(first, args[1], args[2])
	}
	return cty.NilVal, false
}

var collectionTypes = map[string]cty.Type{
	"tolist": cty.List(cty.DynamicPseudoType),
	"toset":  cty.Set(cty.DynamicPseudoType),
	"tomap":  cty.Map(cty.DynamicPseudoType),
}

func element(list, position cty.Value) (cty.Value, bool) {
	if isSymbol(list) {
		// Whether it wraps cannot be told, so element(L, i) is taken for L[i].
		return derive("index", list, position), true
	}
	i, ok := AsInt(position)
	if !ok || i < 0 || !IsSequence(list) || list.Type().IsSetType() || Len(list) == 0 {
		return cty.NilVal, false
	}
	return list.Index(cty.NumberIntVal(int64(i % Len(list)))).WithSameMarks(position), true
}

func lookup(args []cty.Value) (cty.Value, bool) {
	key, keyMarks, ok := AsString(args[1])
	if isSymbol(args[0]) && ok && len(args) == 2 {
		value, err := attribute(args[0], key, hcl.Range{})
		return value, err == nil
	}
	if !ok || !IsMapping(args[0]) {
		return cty.NilVal, false
	}
	value, err := attribute(args[0], key, hcl.Range{})
	if err != nil && len(args) == 3 {
		value, err = args[2].WithSameMarks(args[0]), nil
		if ty := args[0].Type(); ty.IsMapType() && !HasSymbol(args[0]) {
			value, err = conform(value, ty.ElementType(), nil)
		}
	}
	if err != nil {
		return cty.NilVal, false
	}
	return value.WithMarks(keyMarks), true
}

// plainStrings returns the elements of a sequence that holds strings and nothing else, with all of its marks.
func plainStrings(sequence cty.Value) ([]string, cty.ValueMarks, bool) {
	if !IsSequence(sequence) {
		return nil, nil, false
	}
	sequence, marks := sequence.UnmarkDeep()
	texts := make([]string, 0, sequence.LengthInt())
	for _, value := range sequence.Elements() {
		if value.Type() != cty.String || value.IsNull() {
			return nil, nil, false
		}
		texts = append(texts, value.AsString())
	}
	return texts, marks, true
}

// positions maps each text to the first place that it has.
func positions(texts []string) map[string]int {
	first := make(map[string]int, len(texts))
	for i, text := range slices.Backward(texts) {
		first[text] = i
	}
	return first
}

func distinct(list cty.Value) (cty.Value, bool) {
	texts, marks, ok := plainStrings(list)
	if !ok || len(texts) == 0 {
		return cty.NilVal, false
	}
	first := positions(texts)
	var kept []cty.Value
	for i, text := range texts {
		if first[text] == i {
			kept = append(kept, cty.StringVal(text))
		}
	}
	return cty.ListVal(kept).WithMarks(marks), true
}

func matchKeys(values, keys, searched cty.Value) (cty.Value, bool) {
	texts, keyMarks, keysOK := plainStrings(keys)
	wanted, searchedMarks, searchedOK := plainStrings(searched)
	if !keysOK || !searchedOK || !IsSequence(values) || Len(values) != len(texts) {
		return cty.NilVal, false
	}
	list, err := conform(values, collectionTypes["tolist"], nil)
	if err != nil {
		return cty.NilVal, false
	}
	list, marks := list.UnmarkDeep()
	found := positions(wanted)
	var kept []cty.Value
	for i, value := range list.AsValueSlice() {
		if _, ok := found[texts[i]]; ok {
			kept = append(kept, value)
		}
	}
	switch {
	case HasSymbol(list):
		list = cty.TupleVal(kept)
	case len(kept) == 0:
		list = cty.ListValEmpty(list.Type().ElementType())
	default:
		list = cty.ListVal(kept)
	}
	return list.WithMarks(marks, keyMarks, searchedMarks), true
}

// search is the position of each string in a list, with the list's marks. It is zero for a list of anything else.
type search struct {
	positions map[string]int
	marks     cty.ValueMarks
}

// find answers contains and index in constant time, where each instance searches the same list of strings.
func (s *Scope) find(name string, e *hclsyntax.FunctionCallExpr, args []cty.Value) (cty.Value, bool) {
	if name != "contains" && name != "index" || len(args) != 2 || e.ExpandFinal {
		return cty.NilVal, false
	}
	text, _ := args[1].Unmark()
	if _, invariant := s.invariant[e.Args[0]]; !invariant || text.Type() != cty.String || text.IsNull() {
		return cty.NilVal, false
	}
	table, built := s.searches[e]
	if !built {
		if texts, marks, ok := plainStrings(args[0]); ok {
			table = search{positions(texts), marks}
		}
		s.searches[e] = table
	}
	position, found := table.positions[text.AsString()]
	switch {
	case table.positions != nil && name == "contains":
		return cty.BoolVal(found).WithMarks(table.marks).WithSameMarks(args[1]), true
	case found && !args[0].Type().IsSetType():
		return cty.NumberIntVal(int64(position)).WithMarks(table.marks).WithSameMarks(args[1]), true
	default:
		return cty.NilVal, false
	}
}
