package carry

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file carries a view through a name: a local, an input or an output.

// once keeps the view of a name, so that all who ask share its definitions.
func (c *Carrier) once(n name, build func() *View) *View {
	if c.shared[n] == nil {
		c.shared[n] = build()
	}
	return c.shared[n]
}

// onlyFor reports that nothing needs a name as a list but some readers, directly or through locals.
func onlyFor(m *facts.Module, list *term.Term, readers Readers) bool {
	return !slices.ContainsFunc(loop.Mentions(m.Module, list), func(at loop.Site) bool {
		if at.TakesAnyCollection() {
			return false
		}
		if local := at.Defines(); m.Definition(local) != nil {
			return !onlyFor(m, local, readers)
		}
		return !readers(at.Argument)
	})
}

// canReplace reports that a list can become its view's map: what else reads it can read the map's values.
func canReplace(m *facts.Module, list *term.Term, v *View, readers Readers) bool {
	if onlyFor(m, list, readers) {
		return true
	}
	return (m.Open || v.Written) && v.IsSorted()
}

func (c *Carrier) local(m *facts.Module, local *term.Term, readers Readers) *View {
	definition := m.Definition(local)
	if definition == nil {
		return nil
	}
	return c.once(name{m, change.Local, local.Name}, func() *View {
		v := c.View(m, definition, readers)
		if v == nil || !v.Written && !v.rebuilt {
			return v
		}
		// A copy of what the user writes out would not follow their next edit.
		if !canReplace(m, local, v, readers) || m.File(m.Locals[local.Name].SrcRange.Filename).JSON {
			return nil
		}
		replaced := *v
		replaced.rebuilt = false
		replaced.Map = c.Changes.Add(&change.Definition{Module: m, Name: local.Name, Beside: local.Name, Replaces: true, Value: v.Map})
		return &replaced
	})
}

func (c *Carrier) output(m *facts.Module, call *source.Block, output *source.Output) *View {
	callee := m.Called(call)
	if callee == nil {
		return nil
	}
	inner := c.once(name{callee, change.Output, output.Name}, func() *View {
		v := c.View(callee, callee.Term(output.Value), Nobody)
		if v == nil || v.Written || output.Sensitive || !canGainOutput(callee) {
			return nil
		}
		exported := *v
		exported.Map, exported.Keys = c.beside(change.Definition{Kind: change.Output, Module: callee, Beside: output.Name}, v, v.Map, v.Keys)
		return &exported
	})
	if inner == nil {
		return nil
	}
	v := *inner
	v.Map, v.Known = term.Block(call.Addr).Index(inner.Map), map[*eval.Scope][]addr.Key{}
	if inner.Keys != nil {
		v.Keys = term.Block(call.Addr).Index(inner.Keys)
	}
	for _, scope := range m.Scopes {
		for _, child := range scope.Children(call) {
			if keys, known := inner.Known[child]; known {
				v.Known[scope] = keys
			}
		}
	}
	return &v
}

// beside defines a map and a list of keys next to a list. Only the one that is then read is written.
func (c *Carrier) beside(d change.Definition, v *View, asMap, asKeys *term.Term) (keyed, keys *term.Term) {
	byKey, inOrder := d, d
	byKey.Name, byKey.Value = d.Beside+"_by_"+cmp.Or(v.By, "key"), asMap
	byKey.Comment = "The same as " + d.Beside + ", by " + cmp.Or(v.By, "key") + "."
	if keyed = c.Changes.Add(&byKey); asKeys != nil {
		inOrder.Name, inOrder.Value = words.Element(d.Beside)+"_keys", asKeys
		inOrder.Comment = "A key for each element of " + d.Beside + ", in the same order."
		keys = c.Changes.Add(&inOrder)
	}
	return keyed, keys
}

// canGainOutput reports that nothing reads all of a module's outputs at once, as a root's state does.
func canGainOutput(m *facts.Module) bool { return !loop.IsOutputRead(m, "") }

// passed is the view of what one call passes.
type passed struct {
	flow.Call
	*View
}

func (c *Carrier) input(m *facts.Module, input *term.Term, readers Readers) *View {
	declared := m.Declaration(input.Name)
	if declared == nil || declared.File.JSON || m.TestSets(input.Name) || !m.HasAllCallers() || len(m.Callers) == 0 && !m.Open {
		return nil
	}
	return c.once(name{m, change.Input, input.Name}, func() *View {
		byDefault := &View{Map: term.Null(), Keys: term.Null()}
		if attr := declared.Syntax.Body.Attributes["default"]; attr != nil && !m.Term(attr.Expr).IsNull() {
			byDefault = written(m, m.Term(attr.Expr))
		}
		calls := c.callers(m, input.Name)
		if calls == nil || byDefault == nil {
			return nil
		}
		v := known(m, input.Name, calls, byDefault)
		if v == nil {
			return nil
		}
		replaces := canReplace(m, input, v, readers)
		if !replaces && (v.Written || m.Open) {
			return nil
		}
		c.declare(m, input.Name, v, calls, byDefault, replaces)
		return v
	})
}

// callers returns the view of each argument for an input. It returns nil if one has none.
func (c *Carrier) callers(m *facts.Module, input string) []passed {
	calls := []passed{}
	for _, call := range m.Callers {
		list, caller := call.Passes(input), m.Program.Module(call.In.Dir)
		if list == nil || list.IsNull() {
			continue
		}
		v := c.orKnown(caller, list, func(a *flow.Argument) bool { return a.Attr == call.Attrs[input] })
		if v == nil && caller.IsExample() && (m.Open || m.IsExample()) {
			v = handedOn(caller, call.Block, list)
		}
		if v == nil && caller.IsExample() && m.Open {
			v = numbered(caller, list, input)
		}
		if v == nil || len(call.Parts) > 1 {
			return nil
		}
		calls = append(calls, passed{call, v})
	}
	return calls
}

// handedOn returns the view of try(each.value.ids, var.defaults.ids, []) in a wrapper that has no instance
// of its own. It hands on whatever its callers give it, so they pass the map, and only the fallback changes.
func handedOn(m *facts.Module, call *source.Block, list *term.Term) *View {
	hasInstances := slices.ContainsFunc(m.Scopes, func(scope *eval.Scope) bool { return len(scope.Children(call)) > 0 })
	if list.Function() != "try" || hasInstances || len(m.Callers) > 0 {
		return nil
	}
	given, fallback := list.Args[:len(list.Args)-1], list.Args[len(list.Args)-1]
	isFixed := func(t *term.Term) bool { return !t.IsReference() || m.Type(t) != cty.DynamicPseudoType }
	if !fallback.IsEmpty() || slices.ContainsFunc(given, isFixed) {
		return nil
	}
	return &View{Map: list.Substitute(fallback, term.Object())}
}

// known returns the view of an input, as yet with no terms. It returns nil if a root sets it, where no key can be written.
func known(m *facts.Module, input string, calls []passed, byDefault *View) *View {
	byCall, parts := map[*source.Block]*View{}, []*View{}
	for _, call := range calls {
		byCall[call.Block], parts = call.View, append(parts, call.View)
	}
	v := combined(append(parts, byDefault)...)
	for _, scope := range m.Scopes {
		keys, ok := byDefault.Known[scope]
		if argument := byCall[scope.Call]; argument != nil {
			keys, ok = argument.Known[scope.Parent]
		} else if scope.Parent == nil && scope.Deployment() != nil && scope.Deployment().Values[input].Value != cty.NilVal {
			return nil
		}
		if ok {
			v.Known[scope] = keys
		}
	}
	return v
}

// declare gives the view of an input its definitions: the input itself as a map, or a map beside it; and keys beside it.
func (c *Carrier) declare(m *facts.Module, input string, v *View, calls []passed, byDefault *View, replaces bool) {
	asMap, asKeys := change.Definition{Kind: change.Input, Module: m, Beside: input}, []change.Argument{}
	for _, call := range calls {
		asMap.Arguments = append(asMap.Arguments, change.Argument{Call: call.Call, Value: call.Map})
		asKeys = append(asKeys, change.Argument{Call: call.Call, Value: call.Keys})
	}
	if m.Variables[input].Required() {
		byDefault = &View{}
	}
	v.Map, v.Keys = c.beside(asMap, v, byDefault.Map, term.Null())
	keyed, keys := c.Changes.Of(v.Map), c.Changes.Of(v.Keys)
	keyed.Type = mapType(m, input)
	keys.Type, keys.Value, keys.Arguments = term.Call("list", term.Builtin("string")), byDefault.Keys, asKeys
	if replaces {
		keyed.Name, keyed.Replaces = input, true
	}
	if v.Written || m.Open || slices.ContainsFunc(calls, func(call passed) bool { return call.Keys == nil }) {
		v.Keys = nil
	}
}

// mapType returns the type of a map with the elements of a list input, or nil if that has no type of a collection.
func mapType(m *facts.Module, input string) *term.Term {
	attr := m.Declaration(input).Syntax.Body.Attributes["type"]
	if attr == nil || !m.Variables[input].Type.IsCollectionType() {
		return nil
	}
	switch declared := m.Term(attr.Expr); {
	case m.Variables[input].Type.ElementType() == cty.DynamicPseudoType && takesWholeIDs(m, input):
		return term.Call("map", term.Builtin("string"))
	case declared.Function() != "":
		return term.Call("map", declared.Args[0])
	default:
		return term.Call("map", term.Builtin("any"))
	}
}

// takesWholeIDs reports an input that is named for ids, and from whose elements nothing takes a part.
func takesWholeIDs(m *facts.Module, input string) bool {
	return words.IsID(input) && !slices.ContainsFunc(loop.Mentions(m.Module, term.Variable(input)), func(at loop.Site) bool {
		isWhole := at.Around == nil || at.Around.Around == nil && (at.IsBaseOf(term.OpIndex) || at.Parent().Function() == "element")
		return !isWhole && !at.TakesAnyCollection()
	})
}
