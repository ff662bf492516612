package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file says which lists hold what a provider assigns, for where no value shows it.

// HoldsIDs reports a list whose name says so, or that is made from an input whose name or description does.
func (m *Module) HoldsIDs(list *term.Term) bool {
	takesIDs := func(name *term.Term) bool {
		if !name.Is(term.OpVariable) || m.ElementType(name) != cty.String {
			return false
		}
		isNames, description := words.MeaningOf(name.Name).Role == words.Naming, m.Description(m.Declaration(name.Name))
		return words.IsID(name.Name) || !isNames && words.DescribesIDs(description) || words.NeedsOnlyLength(description)
	}
	return words.IsID(strings.TrimSuffix(words.NameOf(list), "_list")) || slices.ContainsFunc(m.Within(list), takesIDs)
}

// ListsComputed reports a list with an attribute of a resource's instances that its source does not set, through locals,
// outputs and callers. Such a list is known while it is empty, so the values at hand may not show it.
func (m *Module) ListsComputed(list *term.Term) bool {
	return m.listsComputed(list, map[*term.Term]bool{})
}

func (m *Module) listsComputed(list *term.Term, seen map[*term.Term]bool) bool {
	if list = m.Resolve(list); list == nil || seen[list] {
		return false
	}
	seen[list] = true
	within := func(lists ...*term.Term) bool {
		return slices.ContainsFunc(lists, func(inner *term.Term) bool { return m.listsComputed(inner, seen) })
	}
	if call, output := m.OutputOf(list); call != nil {
		callee := m.Called(call)
		return callee != nil && callee.listsComputed(callee.Term(output.Value), seen)
	}
	switch {
	case list.Is(term.OpVariable):
		for _, call := range m.Callers {
			if caller := m.Program.Module(call.In.Dir); caller != nil && caller.listsComputed(call.Passes(list.Name), seen) {
				return true
			}
		}
		return false
	case list.Is(term.OpCond):
		return within(list.Args[1:]...)
	case slices.Contains(strings.Fields("concat coalescelist compact distinct flatten slice sort tolist toset try"), list.Function()):
		return within(list.Args...)
	}
	_, each := m.Instances(list)
	block := m.BlockOf(cmp.Or(each.Base.ArgumentOf("values"), each.Base))
	return block != nil && block.Addr.Mode == addr.Managed && each.Each.Is(term.OpAttr) && each.Each.Args[0] == row.Element && block.Attrs[each.Each.Name] == nil
}
