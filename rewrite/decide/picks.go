package decide

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/carry"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// picked returns a read of a list that is handed out as a lookup of what it picked. Then either list can be edited.
// Where the elements cannot be written down, it pins the index.
func (t *treatment) picked(r *loop.Read) *term.Term {
	t.shifts(r.Site)
	if t.Positions != Pin || t.d.Rows.Lone != nil || r.Index != row.Position {
		return t.inside(r.Site)
	}
	if keyed := t.pickedInstance(r); keyed != nil {
		return keyed
	}
	p := pinned{
		holds: pickedName(r), from: r.List, value: r.Term,
		line: func(scope *eval.Scope, position, _ int) *term.Term { return pickAt(scope, r.Term, position) },
		applied: func(scope *eval.Scope, one key.Row, position int) *term.Term {
			return t.shownPick(r, scope, one, position)
		},
	}
	if !isWrittenOut(t.module, r.List) || !t.showsEvery(p) {
		return t.inside(r.Site)
	}
	return orElse(t.pin(r.Site, p), func() *term.Term { return r.Term })
}

// isWrittenOut reports a list of texts that a table can repeat. What is computed, such as
// "${var.region}a" or an address range, must go on following what it is computed from.
func isWrittenOut(m *loop.Module, list *term.Term) bool {
	isText := func(v cty.Value) bool {
		return eval.IsSequence(v) && !slices.ContainsFunc(eval.Values(v), func(e cty.Value) bool { return e.Type() != cty.String || constant(e) == nil })
	}
	computesRange := func(part *term.Term) bool {
		return part.Is(term.OpCall) && words.Has(part.Name, "cidrsubnet", "cidrhost")
	}
	// Other callers can pass other elements only through an input, whose type may say what they are.
	allText := m.Always(list, isText) || m.Type(list).Equals(cty.List(cty.String)) && !m.Any(list, func(v cty.Value) bool { return !isText(v) })
	if !allText || m.Expanded(list).Has(computesRange) {
		return false
	}
	origins := m.Trace(list)
	isSetting := func(name flow.Reference) bool {
		in := m.Program.Module(name.Module.Dir)
		return term.Equal(name.Term, term.Builtin("terraform.workspace")) || name.Is(term.OpVariable) && in != nil && !in.HoldsElements(name.Term, origins.Terms...)
	}
	return !slices.ContainsFunc(origins.References, isSetting)
}

func pickAt(scope *eval.Scope, read *term.Term, position int) *term.Term {
	return constant(facts.At(scope, read, cty.False, position))
}

// pickedInstance pins a read of a converted block's instances to the key of the one that it picks. It returns nil for another list.
func (t *treatment) pickedInstance(r *loop.Read) *term.Term {
	m := t.module
	block, each := m.Instances(r.List)
	isPassedIn := !m.Open && m.Any(r.List, func(v cty.Value) bool {
		return eval.IsSequence(v) && slices.ContainsFunc(eval.Values(v), facts.UntilApply)
	})
	if call, _ := m.OutputOf(r.List); call == nil && block == nil && !isPassedIn {
		return nil
	}
	// An input that is only picked from becomes the map.
	readers := carry.Nobody
	if r.List.Is(term.OpVariable) && len(slices.DeleteFunc(slices.Clone(loop.Mentions(m.Module.Module, r.List)), loop.Site.TakesAnyCollection)) == 1 {
		readers = func(argument *flow.Argument) bool { return argument == r.Argument }
	}
	v := t.carrier.View(m.Module, r.List, readers)
	if v == nil || v.Written || v.Private && !t.PublishValues {
		return nil
	}
	p := pinned{holds: pickedName(r), from: r.List, ofInstances: true}
	p.line = func(scope *eval.Scope, position, _ int) *term.Term { return keyAt(v.Known[scope], position) }
	if len(t.Stored) > 0 {
		then := t.applied.View(m.Module, r.List, carry.Nobody)
		p.applied = func(scope *eval.Scope, _ key.Row, position int) *term.Term {
			return appliedInstance(then, v, scope, position)
		}
	}
	if block == nil {
		p.holds = words.Plural(v.By)
		if lookup := t.pin(r.Site, p); lookup != nil {
			return v.Map.Index(lookup)
		}
		return r.Term
	}
	if v.Keys != nil {
		p.value = term.Call("element", v.Keys, row.Position)
	}
	if lookup := t.pin(r.Site, p); lookup != nil {
		return each.Of(row.Keyed(term.Block(block.Addr)).Index(lookup))
	}
	return r.Term
}

// keyAt returns the key that element() picks, or nil if there are none.
func keyAt(keys []addr.Key, position int) *term.Term {
	if len(keys) == 0 {
		return nil
	}
	name, _ := keys[position%len(keys)].Name()
	return term.String(name)
}

func pickedName(r *loop.Read) string {
	list := r.List
	if list.Is(term.OpSplat) && list.Args[0].Is(term.OpBlock) {
		return words.Plural(words.OfBlock(list.Args[0].Block, false))
	}
	if words.IsID(words.NameOf(list)) {
		return words.Plural(words.Field(words.NameOf(list), r.Feeds))
	}
	return words.Plural(words.Iterator(words.NameOf(list), r.Name()))
}
