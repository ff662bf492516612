package facts

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Type returns the type that variable declarations give a term.
func (m *Module) Type(t *term.Term) cty.Type {
	start, steps := m.Canonical(t).Path()
	variable := m.VariableOf(start)
	if variable == nil {
		return cty.DynamicPseudoType
	}
	return TypeAt(variable.Type, steps)
}

// TypeAt returns the type of what some steps read from a value.
func TypeAt(ty cty.Type, steps []string) cty.Type {
	for _, step := range steps {
		switch {
		case ty.IsObjectType() && ty.HasAttribute(step):
			ty = ty.AttributeType(step)
		case ty.IsCollectionType():
			ty = ty.ElementType()
		default:
			return cty.DynamicPseudoType
		}
	}
	return ty
}

// ElementType returns the declared type of a collection's elements, through the functions that keep it.
func (m *Module) ElementType(list *term.Term) cty.Type {
	switch list = m.Expanded(list); list.Function() {
	case "split", "keys", "sort", "compact", "formatlist", "cidrsubnets", "fileset":
		return cty.String
	case "distinct", "concat", "tolist", "toset", "reverse", "slice", "coalescelist":
		return m.ElementType(list.Args[0])
	}
	if words.IsDataNames(list) {
		return cty.String
	}
	if inner := orNone(list); inner != list {
		return m.ElementType(inner)
	}
	if list.Is(term.OpSplat) {
		_, steps := list.Args[1].Path()
		return TypeAt(m.ElementType(list.Args[0]), steps)
	}
	if ty := m.Type(list); ty.IsCollectionType() {
		return ty.ElementType()
	}
	return cty.DynamicPseudoType
}

// IsList reports that a term is a list or a tuple wherever it is known, and that something shows it.
func (m *Module) IsList(t *term.Term) bool {
	if m.Type(t).IsListType() {
		return true
	}
	// Other callers may pass a map.
	if start, _ := m.Canonical(t).Path(); m.Open && start.Is(term.OpVariable) {
		return false
	}
	return !m.IsMap(t) && !m.IsSet(t) && m.Any(t, func(v cty.Value) bool { return eval.IsSequence(v) && eval.Len(v) > 0 })
}

// IsMap reports that a type or a value shows a term to be a map or an object.
func (m *Module) IsMap(t *term.Term) bool {
	return m.Type(t).IsMapType() || m.Type(t).IsObjectType() || m.Any(t, eval.IsMapping)
}

// IsSet reports that a type or a value shows a term to be a set.
func (m *Module) IsSet(t *term.Term) bool {
	return m.Type(t).IsSetType() || m.Any(t, func(v cty.Value) bool { return v.Type().IsSetType() })
}

// IsUniform reports that a conditional leaves a collection's elements as they
// are. It would give those of a tuple or an object one type, or fail.
func (m *Module) IsUniform(collection *term.Term) bool {
	if m.Type(collection).IsCollectionType() || m.ElementType(collection).IsPrimitiveType() {
		return true
	}
	return m.Always(collection, func(v cty.Value) bool { return v.Type().IsCollectionType() && !eval.HasSymbol(v) || hasOnePlainType(v) })
}

// IsPlain reports a list of strings, of numbers or of bools.
func (m *Module) IsPlain(list *term.Term) bool {
	return m.ElementType(list).IsPrimitiveType() || m.Always(list, hasOnePlainType)
}

func hasOnePlainType(collection cty.Value) bool {
	if !eval.IsCollection(collection) {
		return collection.IsNull()
	}
	values := eval.Values(collection)
	return !slices.ContainsFunc(values, func(v cty.Value) bool { return !v.Type().IsPrimitiveType() || v.Type() != values[0].Type() })
}

// CanIterate reports that a for expression over a list cannot fail or be unknown, whatever a guard says.
func (m *Module) CanIterate(list, guard *term.Term) bool {
	guarded := m.Within(guard)
	for _, name := range m.Within(list) {
		// A guard that reads the list may be there to protect it.
		if name.Is(term.OpBlock) || slices.ContainsFunc(guarded, func(other *term.Term) bool { return term.Equal(name, other) }) {
			return false
		}
		if name.Is(term.OpVariable) && !m.neverNull(m.Variables[name.Name]) {
			return false
		}
	}
	return true
}

// neverNull reports an input that cannot be null, or that every caller leaves at its default or writes out.
func (m *Module) neverNull(variable *source.Variable) bool {
	switch {
	case variable == nil:
		return false
	case !variable.Nullable:
		return true
	case m.Open || m.HasNullDefault(term.Variable(variable.Name)):
		return false
	}
	for _, call := range m.Callers {
		if argument := call.In.Resolve(call.Passes(variable.Name)); argument != nil && !argument.Is(term.OpTuple) {
			return false
		}
	}
	return true
}

// HasNullDefault reports an input whose default is null.
func (m *Module) HasNullDefault(t *term.Term) bool {
	variable := m.VariableOf(t)
	return variable != nil && variable.Default != cty.NilVal && variable.Default.IsNull()
}
