package emit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
)

// findReplacements notes the inputs and locals that the converted blocks need as maps.
func (m *module) findReplacements() {
	for placeholder, definition := range m.draft.Changes.Reached(slices.Collect(maps.Values(m.terms))...) {
		if definition.Replaces {
			m.draft.replaced[replacementOf(definition)] = placeholder
		}
	}
}

func replacementOf(d *change.Definition) replacement {
	return replacement{d.Module.Dir, d.Beside, nameOf(d, d.Beside).Op}
}

// nameOf returns the reference to a local or an input that has a name.
func nameOf(d *change.Definition, name string) *term.Term {
	if d.Kind == change.Input {
		return term.Variable(name)
	}
	return term.Local(name)
}

// spellReferences keeps the value of every reference to a converted block, or to a list that becomes a map.
func (m *module) spellReferences() {
	var names []*term.Term
	for _, d := range m.converted {
		names = append(names, term.Block(d.Block.Addr))
		for _, p := range d.Picks {
			from := m.draft.modules[p.Module.Dir]
			if address := d.Addresses[p.Term]; address != nil {
				from.terms[p.Argument] = from.termOf(p.Argument).Replace(func(part *term.Term) *term.Term {
					if part.Range() != p.Term.Range() {
						return nil
					}
					// An earlier step of the address may have its key already.
					return address.Substitute(p.Term.Args[0], part.Args[0])
				})
			}
		}
	}
	for r, placeholder := range m.draft.replaced {
		if r.dir == m.Dir {
			names = append(names, nameOf(m.draft.Changes.Of(placeholder), r.name))
		}
	}
	for _, name := range names {
		for _, argument := range m.Readers(name) {
			m.terms[argument] = m.termOf(argument)
		}
	}
	if len(m.terms) == 0 {
		return
	}
	for _, argument := range m.Arguments() {
		if t, ok := m.terms[argument]; ok {
			m.terms[argument] = m.current(loop.Site{Argument: argument, Term: t})
		}
	}
}

// current returns a term of the original module as the converted one must spell it.
func (m *module) current(at loop.Site) *term.Term {
	t := at.Term
	if name := row.AsKeyed(t); name != nil {
		return name
	}
	if spelled := m.reference(at); spelled != nil {
		return spelled
	}
	return t.MapArgs(func(arg *term.Term) *term.Term {
		return m.current(loop.Site{Argument: at.Argument, Term: arg, Around: &at})
	})
}

// decisionOn returns the converted loop that a term names as a whole, or nil.
func (m *module) decisionOn(t *term.Term) *decide.Decision {
	if !t.Is(term.OpBlock) {
		return nil
	}
	if d := m.draft.Of(m.Loop(m.Block(t.Block))); d.Converted() {
		return d
	}
	return nil
}

// reference returns the new spelling of a term that reads a list which is gone, or nil.
func (m *module) reference(at loop.Site) *term.Term {
	t := at.Term
	if at.Argument != nil && !at.Place.TakesValue() {
		return nil
	}
	if placeholder := m.draft.replaced[replacement{m.Dir, t.Name, t.Op}]; placeholder != nil {
		return valuesOf(at, placeholder)
	}
	if spelled := cmp.Or(m.underNewKey(at), m.namedByNewKey(t), m.pick(at)); spelled != nil {
		return spelled
	}
	// The whole of these goes, and not only the block's name in it.
	if t.Is(term.OpSplat) || t.ArgumentOf("values") != nil {
		if d := m.decisionOn(t.Args[0]); d != nil {
			return m.wholeList(d, at)
		}
	}
	d := m.decisionOn(t)
	switch {
	case d == nil || m.isOrderless(d, at):
		return nil
	case d.IsBroken():
		return m.repaired(d, at)
	case d.ForEach != nil:
		return m.byOldKey(d)
	default:
		return m.inPlace(d, at, term.Item)
	}
}

// underNewKey respells BLOCK[KEY] and contains(keys(BLOCK), KEY), in a loop over the list of a block that gets other keys.
func (m *module) underNewKey(at loop.Site) *term.Term {
	t := at.Term
	if !t.Is(term.OpIndex) && !facts.IsPresenceTest(t) {
		return nil
	}
	d := m.decisionOn(cmp.Or(t.Args[0].ArgumentOf("keys"), t.Args[0]))
	if d == nil || d.ForEach == nil || !d.ForEach.Keyed || d.Rows.Key.Holds(row.Position) {
		return nil
	}
	for ; at.Around != nil; at = *at.Around {
		f, ok := at.Parent().AsFor()
		if !ok || !m.Same(f.In, d.ForEach.List) {
			continue
		}
		of := func(key *term.Term) *term.Term { return key.Substitute(row.Element, f.Element.Term()) }
		switch {
		case !term.Equal(cmp.Or(t.Args[1].ArgumentOf("tostring"), t.Args[1]), of(d.ForEach.Old)):
		case t.Is(term.OpIndex):
			return t.Args[0].Index(of(d.Rows.Key))
		default:
			return term.Call("contains", t.Args[0], of(m.textKey(d)))
		}
	}
	return nil
}

// namedByNewKey respells BLOCK["old"], where that instance gets the same new key in every deployment.
func (m *module) namedByNewKey(t *term.Term) *term.Term {
	old, constant := t.Step()
	if !constant || m.Open {
		return nil
	}
	d := m.decisionOn(t.Args[0])
	if d == nil || d.ForEach == nil || !d.ForEach.Keyed {
		return nil
	}
	if name, ok := d.KeyFor(addr.StringKey(old), m.Scopes); ok {
		return t.Args[0].Index(term.String(name))
	}
	return nil
}

// valuesOf returns what reads a list that has become a map.
func valuesOf(at loop.Site, placeholder *term.Term) *term.Term {
	if at.TakesAnyCollection() {
		return placeholder
	}
	return term.Call("values", placeholder)
}

// isOrderless reports a reference for which the instances by key do as well as they did in order.
func (m *module) isOrderless(d *decide.Decision, at loop.Site) bool {
	if at.Argument != nil && at.Place == flow.Repetition && at.Around == nil {
		// A block that is chained to this one is converted with it.
		return m.draft.Of(m.Loop(at.Owner)).Converted()
	}
	if f, ok := at.Parent().AsFor(); ok && f.In == at.Term {
		return f.Key != nil && !f.Group && !term.Tuple(f.Key, f.Value, f.If).Reads(f.Counter)
	}
	return at.IsMeasured() && !m.isListedBeside(d, at)
}

// isListedBeside reports that an argument reads the instances as a list too. A length beside the
// list must be the list's own: under -refresh-only the block has removed instances as well.
func (m *module) isListedBeside(d *decide.Decision, at loop.Site) (listed bool) {
	for at.Around != nil {
		at = *at.Around
	}
	at.Walk(func(other loop.Site) {
		listed = listed || m.decisionOn(other.Term) == d && !other.IsMeasured() && row.AsKeyed(other.Parent()) == nil
	})
	return listed
}

// wholeList spells a splat of a converted block, or values() of one.
func (m *module) wholeList(d *decide.Decision, at loop.Site) *term.Term {
	t := at.Term
	switch start, _ := t.Args[len(t.Args)-1].Path(); {
	case at.Parent().ArgumentOf("length") != nil && !m.isListedBeside(d, at) && d.ForEach == nil:
		return t.Args[0]
	case t.Is(term.OpCall) && d.ForEach != nil && !d.IsBroken() && keptOrder(d):
		return m.inPlace(d, at, term.Item)
	case t.Is(term.OpSplat) && start.Is(term.OpItem) && (d.ForEach == nil || d.IsBroken()):
		return m.inPlace(d, at, t.Args[1])
	default:
		return nil
	}
}

// inPlace returns a list of the instances, with each read from every one. It is written out where this is the only place that needs it.
func (m *module) inPlace(d *decide.Decision, at loop.Site, each *term.Term) *term.Term {
	whole := at.Argument != nil && at.Around == nil && !at.File.Test
	// A step after a for expression is hard to read. The filter also stands in for the guards of a list that is read without them.
	hasStep, lacksGuards := at.IsBaseOf(term.OpIndex) || at.IsBaseOf(term.OpSplat), m.isSimple(d) && len(m.listOf(d).guards) > 0
	complete := needsNoFilter(at) && !hasStep && !lacksGuards
	var list *term.Term
	switch {
	case at.IgnoresOrder():
		list = term.Call("values", term.Block(d.Block.Addr))
	case (whole || complete) && m.draft.ordered[d] == 1 && !wasList(d) && !m.isSorted(d):
		if !complete {
			m.comments[at.Argument] = orderComment
		}
		return m.current(loop.Site{Term: m.orderedList(d, each, complete)})
	default:
		list = m.current(loop.Site{Term: m.listLocal(d)})
	}
	if at.Term.Is(term.OpSplat) {
		return at.Term.MapArgs(func(arg *term.Term) *term.Term {
			if arg == at.Term.Args[0] {
				return list
			}
			return arg
		})
	}
	return list
}

// repaired returns a list of the instances for a reference that takes a repaired block for one, and nil for any other.
func (m *module) repaired(d *decide.Decision, at loop.Site) *term.Term {
	byNumber := at.IsBaseOf(term.OpIndex) && slices.ContainsFunc(at.Parent().Args, func(t *term.Term) bool { _, ok := t.AsInt(); return ok })
	byPosition := at.Argument != nil && at.Argument.Term().Holds(at.Term.Index(term.CountIndex))
	if !byNumber && !byPosition && !at.IsBaseOf(term.OpSplat) {
		return nil
	}
	return m.inPlace(d, at, term.Item)
}

// valueOf returns a definition's value, or one of its arguments, as the converted module must spell it.
func (d *draft) valueOf(dir string, t *term.Term) *term.Term {
	if t != nil && d.values[t] == nil {
		m := d.modules[dir]
		d.values[t] = m.current(loop.Site{Term: m.withCuts(t)})
	}
	return d.values[t]
}
