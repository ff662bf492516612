package decide

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
)

// An input of a published module that becomes a map takes its order from the keys that unknown callers choose.
// Whatever still picks from it by position would pick another element once they upgrade, and nothing
// protects that block. Which reads remain shows only when all is decided, so this is checked last.

// reordered returns the reason to leave each converted loop that needs such a map.
func (dc *decider) reordered() map[*source.Block]addr.Finding {
	o := orders{decider: dc, maps: map[inModule]bool{}, found: map[inModule]*flow.Argument{}}
	needs := map[*Decision][]inModule{}
	for _, d := range dc.byLoop {
		if !d.Converted() {
			continue
		}
		for _, definition := range dc.Changes.Reached(d.Rows.Term) {
			if definition.Kind == change.Input && definition.Replaces && definition.Module.Open {
				input := inModule{definition.Module.Dir, term.OpVariable, definition.Beside}
				needs[d], o.maps[input] = append(needs[d], input), true
			}
		}
	}
	reasons := map[*source.Block]addr.Finding{}
	for d, inputs := range needs {
		at := o.dependent(d.Module, term.Block(d.Block.Addr))
		for i := 0; at == nil && i < len(inputs); i++ {
			at = o.dependent(dc.Program.Module(inputs[i].dir), term.Variable(inputs[i].name))
		}
		if at != nil {
			reasons[d.Block] = finding(addr.UnknownUntilApply, "Callers may learn the elements of %s only at apply, and a map would change the order that %s depends on (%s).",
				facts.Describe(d.Rows.Written), at.Attr.Name, loop.WhereFrom(d.Module.Dir, at)).
				WithNext("Make that use independent of the order, and run tfeach again.")
		}
	}
	return reasons
}

// inModule is an input, a local, a block or, as an OpAttr, an output of a module.
type inModule struct {
	dir  string
	op   term.Op
	name string
}

// orders finds what depends on the order of a list.
type orders struct {
	*decider
	// maps holds the inputs that become maps, and found the answers of dependent so far.
	maps  map[inModule]bool
	found map[inModule]*flow.Argument
}

// dependent returns an argument that takes a list apart by position, here or in a module that is given it, or nil.
func (o orders) dependent(m *loop.Module, list *term.Term) *flow.Argument {
	name := inModule{m.Dir, list.Op, list.Name}
	if list.Is(term.OpBlock) {
		name.name = list.Block.String()
	}
	return o.once(name, func() (found *flow.Argument) {
		for _, at := range loop.Mentions(m.Module.Module, list) {
			if found == nil && at.Place.TakesValue() && !o.becomesKeyed(m, at) {
				found = o.follow(m, at)
			}
		}
		return found
	})
}

// once keeps what is found for a name. An output that is passed back to its own module ends here.
func (o orders) once(name inModule, find func() *flow.Argument) *flow.Argument {
	if _, known := o.found[name]; !known {
		o.found[name] = nil
		o.found[name] = find()
	}
	return o.found[name]
}

// becomesKeyed reports a mention that a converted loop replaces with a read by key.
func (o orders) becomesKeyed(m *loop.Module, at loop.Site) bool {
	d := o.Of(m.Loop(at.Owner))
	if !d.Converted() {
		return false
	}
	body := orElse(d.Bodies[at.Argument], at.Argument.Term)
	return at.Place == flow.Repetition || !body.Substitute(row.Keyed(at.Term), term.Null()).Holds(at.Term)
}

// follow goes outwards from a mention of a list, until its order is used, is lost, or passes to another name.
// A resource that is given a whole list nearly always takes it as a set.
func (o orders) follow(m *loop.Module, at loop.Site) *flow.Argument {
	for ; at.Around != nil; at = *at.Around {
		switch {
		case at.TakesAnyCollection() || at.IgnoresOrder():
			return nil
		case usesOrder(at):
			return at.Argument
		}
	}
	if local := at.Defines(); local != nil {
		return o.dependent(m, local)
	}
	if at.Top.Type == "output" {
		name := inModule{m.Dir, term.OpAttr, at.Top.Labels[0]}
		return o.once(name, func() *flow.Argument { return o.inCallers(m, name.name) })
	}
	if at.Owner == nil || at.Owner.Addr.Mode != addr.Call {
		return nil
	}
	callee := m.Called(at.Owner)
	switch {
	case callee == nil:
		return at.Argument
	case o.maps[inModule{callee.Dir, term.OpVariable, at.Attr.Name}]:
		return nil
	default:
		return o.dependent(o.Program.Module(callee.Dir), term.Variable(at.Attr.Name))
	}
}

// inCallers follows an output into the modules that read it. Other callers learn from the upgrade notes that it follows the keys.
func (o orders) inCallers(m *loop.Module, output string) *flow.Argument {
	for _, call := range m.Callers {
		caller := o.Program.Module(call.In.Dir)
		if caller == nil {
			continue
		}
		for _, at := range loop.Mentions(call.In, term.Block(call.Addr)) {
			if loop.OutputAt(at) != output {
				continue
			}
			for at.IsBaseOf(term.OpIndex) {
				at = *at.Around
			}
			if !o.becomesKeyed(caller, *at.Around) {
				if dependent := o.follow(caller, *at.Around); dependent != nil {
					return dependent
				}
			}
		}
	}
	return nil
}

// usesOrder reports a list from which something is taken by position, or whose order goes into a text.
func usesOrder(at loop.Site) bool {
	if f, ok := at.Parent().AsFor(); ok {
		return f.In == at.Term && f.Counter != nil
	}
	return at.IsBaseOf(term.OpIndex) || slices.Contains([]string{"element", "slice", "chunklist", "zipmap", "index", "join", "templatefile"}, at.Parent().Function())
}
