package eval

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfeach/tfeach/internal/addr"
)

var impure = []string{"bcrypt", "plantimestamp", "timestamp", "uuid"}

// arranging functions move elements about without looking at them, so they work on symbols too.
var arranging = []string{"chunklist", "coalescelist", "concat", "flatten", "keys", "merge", "one", "reverse", "setproduct", "slice", "values", "zipmap"}

func (s *Scope) call(e *hclsyntax.FunctionCallExpr, bound *binding) (cty.Value, error) {
	name := strings.TrimPrefix(e.Name, "core::")
	if name == "try" || name == "can" {
		return s.attempt(name, e, bound)
	}
	args, err := s.evalAll(e.Args, bound)
	if err != nil {
		return cty.NilVal, err
	}
	if last := len(args) - 1; e.ExpandFinal && last >= 0 {
		if isSymbol(args[last]) {
			return derive(name+"...", args...), nil
		}
		if !IsSequence(args[last]) {
			return failure(e.Range(), "Invalid expanding argument value")
		}
		args = append(args[:last], Values(args[last])...)
	}
	for i, arg := range args {
		args[i] = opened(arg, e.NameRange)
	}
	if slices.Contains(impure, name) {
		return newSymbol(UntilApply, name+"()"), nil
	}
	if value, ok := shortcut(name, args); ok {
		return value, nil
	}
	fn, ok := functions[name]
	if maker, reads := fileFunctions[name]; reads && !slices.ContainsFunc(args, HasSymbol) {
		return s.read(name, maker(s.run.root.Dir), args), nil
	}
	if !ok || !canCall(name, args) {
		return derive(name+"()", args...), nil
	}
	value, err := invoke(fn, args)
	if err != nil && slices.ContainsFunc(args, HasSymbol) {
		return derive(name+"()", args...), nil
	}
	if err != nil {
		return failure(e.Range(), "Error in the call of "+name)
	}
	return value, nil
}

// canCall reports whether the symbols in the arguments leave the result's shape known.
func canCall(name string, args []cty.Value) bool {
	if !slices.ContainsFunc(args, HasSymbol) {
		return true
	}
	return slices.Contains(arranging, name) && !slices.ContainsFunc(args, isSymbol) && (name != "flatten" || flat(args[0]))
}

// flat reports whether no symbol in nested sequences may itself be a sequence.
func flat(v cty.Value) bool {
	if symbol, ok := SymbolOf(v); ok {
		return symbol.isScalar()
	}
	return !IsSequence(v) || !slices.ContainsFunc(Values(v), func(element cty.Value) bool { return !flat(element) })
}

func invoke(fn function.Function, args []cty.Value) (cty.Value, error) {
	params := fn.Params()
	converted := slices.Clone(args)
	for i, arg := range args {
		param := fn.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		if param == nil {
			break
		}
		var err error
		if converted[i], err = conform(arg, param.Type, nil); err != nil {
			return cty.NilVal, err
		}
	}
	value, err := fn.Call(converted)
	if err == nil && !value.IsWhollyKnown() {
		return cty.NilVal, errMismatch
	}
	return value, err
}

// read calls a function that reads files. One that fails may succeed where the
// engine runs, so its result is a symbol.
func (s *Scope) read(name string, fn function.Function, args []cty.Value) cty.Value {
	value, err := invoke(fn, args)
	if err != nil {
		return derive(name+"()", args...)
	}
	path, _, _ := AsString(args[0])
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(s.run.root.Dir, path)
	}
	if s.run.Private != nil && (strings.HasPrefix(path, "~") || s.run.Private(path)) {
		return value.Mark(addr.Private)
	}
	return value
}

func (s *Scope) attempt(name string, e *hclsyntax.FunctionCallExpr, bound *binding) (cty.Value, error) {
	for _, arg := range e.Args {
		value, err := s.eval(arg, bound)
		switch {
		case name == "try" && err == nil:
			return deferBeside(value, value), nil
		case name == "try":
		case err == nil && HasSymbol(value):
			return derive(name, value), nil
		default:
			return cty.BoolVal(err == nil), nil
		}
	}
	return failure(e.Range(), "No argument of "+name+" succeeded")
}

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
	case name == "length" && len(args) == 1 && (IsSequence(first) || IsMapping(first)):
		return cty.NumberIntVal(int64(plain.LengthInt())).WithMarks(marks), true
	case name == "element" && len(args) == 2:
		return element(first, args[1])
	case name == "lookup" && (len(args) == 2 || len(args) == 3):
		return lookup(args)
	case name == "sensitive" && len(args) == 1:
		return first.Mark(addr.Sensitive), true
	case name == "nonsensitive" && len(args) == 1:
		marks = maps.Clone(marks)
		delete(marks, addr.Sensitive)
		return plain.WithMarks(marks), true
	case collectionTypes[name] != cty.NilType && len(args) == 1 && !isSymbol(first):
		value, err := conform(first, collectionTypes[name], nil)
		return value, err == nil
	case name == "distinct" && len(args) == 1:
		seen := map[string]bool{}
		return filterStrings(first, func(text string) bool {
			repeated := seen[text]
			seen[text] = true
			return !repeated
		})
	case name == "matchkeys" && len(args) == 3 && Same(first, args[1]):
		wanted := map[string]bool{}
		if _, ok := filterStrings(args[2], func(text string) bool { wanted[text] = true; return true }); ok && !args[2].IsMarked() {
			return filterStrings(first, func(text string) bool { return wanted[text] })
		}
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
	if symbol, unknown := SymbolOf(args[0]); unknown && ok && len(args) == 2 {
		return symbol.attribute(key), true
	}
	if !ok || !IsMapping(args[0]) {
		return cty.NilVal, false
	}
	value, err := attribute(args[0], key, hcl.Range{})
	if err != nil && (len(args) == 2 || !HasSymbol(args[0]) && !HasSymbol(args[2])) {
		return cty.NilVal, false
	}
	if err != nil {
		value = args[2].WithSameMarks(args[0])
	}
	if Len(args[0]) <= maxRecordFields {
		value = deferBeside(value, args[0])
	}
	return value.WithMarks(keyMarks), true
}

// maxRecordFields tells a record from a table that has an entry for each
// instance, which lookup must not search for symbols on every call.
const maxRecordFields = 100

// filterStrings filters a non-empty sequence of unmarked strings into a list.
func filterStrings(sequence cty.Value, keep func(string) bool) (cty.Value, bool) {
	plain, marks := sequence.Unmark()
	if !IsSequence(plain) || Len(plain) == 0 {
		return cty.NilVal, false
	}
	var kept []cty.Value
	for _, value := range Values(plain) {
		if value.Type() != cty.String || value.IsMarked() || value.IsNull() {
			return cty.NilVal, false
		}
		if keep(value.AsString()) {
			kept = append(kept, value)
		}
	}
	if len(kept) == 0 {
		return cty.ListValEmpty(cty.String).WithMarks(marks), true
	}
	return cty.ListVal(kept).WithMarks(marks), true
}
