package decide

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file treats the uses of a position that no key replaces.

// otherList treats a read of a list that does not have the loop's keys.
func (t *treatment) otherList(r *loop.Read) *term.Term {
	m, rows := t.module, t.d.Rows
	live := func() *term.Term {
		t.d.Live = append(t.d.Live, r)
		return r.Term.MapArgs(func(arg *term.Term) *term.Term {
			// A length inside a shared list only gives the list its shape, and must not be frozen.
			if arg != r.List || arg.IsShared() {
				return arg
			}
			return t.treat(loop.Site{Argument: r.Argument, Term: arg, Around: &r.Site})
		})
	}
	inner := m.Unpadded(r.List)
	isPart := slices.ContainsFunc(rows.Origins(), func(origin *term.Term) bool { return m.Same(origin, inner) })
	switch {
	case !r.List.IsShared() && r.Steps() && !r.Wraps, isPart && (r.Steps() || rows.Made != nil):
		return live()
	case !r.List.IsShared() || !r.Steps() && !t.followsOwnList(r):
		return t.inside(r.Site)
	case t.d.HandsOut(r):
		return t.picked(r)
	case t.followsOwnList(r):
		t.checkFollower(r)
		return live()
	case !isEditable(m, r.List) || !isEditable(m, rows.Origins()[0]) && !rows.Carried:
		return t.picked(r)
	default:
		t.d.InStep = append(t.d.InStep, r)
		return live()
	}
}

// followsOwnList reports a list that changes by itself when the loop's own is edited, so that a pinned index would pick wrongly.
func (t *treatment) followsOwnList(r *loop.Read) bool {
	return sharesInput(t.module, r.List, slices.Concat(t.d.Rows.Origins(), t.d.Count.Measured)...)
}

// sharesInput reports that a list is computed from a collection that one of some others is computed from too.
func sharesInput(m *loop.Module, list *term.Term, others ...*term.Term) bool {
	theirs := m.Within(others...)
	for _, reference := range m.Trace(list).References {
		name := reference.Term
		if reference.Module.Dir != m.Dir || !slices.ContainsFunc(theirs, func(other *term.Term) bool { return term.Equal(name, other) }) {
			continue
		}
		if slices.ContainsFunc(others, func(other *term.Term) bool { return m.Same(other, name) }) || m.Any(name, eval.IsCollection) {
			return true
		}
	}
	return false
}

// checkFollower notes a list that is made from the loop's own, and whose entries do not stay with their elements.
func (t *treatment) checkFollower(r *loop.Read) {
	for _, other := range t.d.ReadsInStep(r) {
		switch d := t.Of(other); {
		case d.Converted():
		case d != nil && d.Reason.Code == addr.Excluded:
			t.d.note(finding(addr.SplitFamily, "%s is not selected and keeps count, so %s still follows the position.", other.Block.Addr, r.Label()))
		default:
			t.shifts(r.Site)
		}
	}
	// A provider decides the order of such a list.
	if t.module.Any(r.List, facts.UntilApply) && t.d.MostInstances() > 1 {
		t.shifts(r.Site)
	}
	t.checkElement(r.Site, r.Term)
}

// checkElement notes an entry that has had the position put into it before the block reads it. No table can pin that.
func (t *treatment) checkElement(at loop.Site, entry *term.Term) {
	if t.Positions != Leave || t.d.Rows.Carried || t.d.Rows.Numbered {
		return
	}
	if use := loop.UseAt(at, row.Element); use.Field != "" {
		entry = entry.Attr(use.Field)
	}
	if t.module.Trials(t.d.Rows.Term, entry).FollowsPosition(term.Tuple(t.d.Rows.Key, entry)) {
		t.shifts(at)
	}
}

// isEditable reports a list whose positions are those in which a user writes its elements.
func isEditable(m *loop.Module, list *term.Term) bool {
	list = m.Expanded(list)
	if inner := list.ArgumentOf("tolist"); inner != nil {
		list = inner
	}
	if f, ok := list.AsFor(); ok {
		return (f.If == nil || facts.IsPresenceTest(f.If)) && isEditable(m, f.In)
	}
	if list.Is(term.OpCall) && slices.Contains([]string{"range", "cidrsubnets", "sort", "reverse", "toset"}, list.Name) {
		return false
	}
	return !slices.ContainsFunc(m.BlocksWithin(list), func(block *source.Block) bool {
		// A data source lists what it finds, and a plain number has no element to drop.
		l := m.Loop(block)
		return block.Addr.Mode == addr.Data && block.Repetition() == nil || l != nil && !l.Count.IsToggle() && len(l.Count.Measured) == 0
	})
}

// shifts records an argument that would shift with keys alone. Tags and the like do not hold a block back.
func (t *treatment) shifts(at loop.Site) {
	if !at.IsCosmetic() && !slices.Contains(t.shifting, at.Label()) {
		t.shifting = append(t.shifting, at.Label())
	}
}

// number returns a number that is computed from the position, or from the list's length, as a lookup in a table.
func (t *treatment) number(at loop.Site, value *term.Term) *term.Term {
	if t.needsNoTable(at) {
		return value
	}
	if value.Holds(row.Position) {
		t.shifts(at)
	}
	if t.Positions != Pin {
		return value
	}
	// A number that is more than the position is this block's own.
	prefix := ""
	if value != row.Position {
		prefix = words.OfBlock(t.d.Block.Addr, false) + "_"
	}
	lookup := t.pin(at, pinned{prefix: prefix, holds: "numbers", value: value, numbers: true, line: func(scope *eval.Scope, position, count int) *term.Term {
		frozen := t.module.Canonical(value).Replace(func(part *term.Term) *term.Term {
			if t.isOwnLength(part) {
				return term.Int(count)
			}
			return nil
		})
		return constant(facts.At(scope, frozen, cty.False, position))
	}})
	switch lone := t.d.Rows.Lone; {
	case lookup == nil:
		return value
	case lone != nil:
		return shape.Choose(lone, value.Substitute(row.Position, term.Int(0)), lookup)
	default:
		return lookup
	}
}

// constant returns a public string or number as a term, and nil for any other value.
func constant(value cty.Value) *term.Term {
	if _, ok := facts.Text(value); !ok || value.HasMark(addr.Sensitive) || value.HasMark(addr.Private) {
		return nil
	}
	value, _ = value.Unmark()
	return term.Literal(value)
}

func isTrueOrUnknown(value cty.Value) bool {
	truth, known := eval.AsBool(value)
	return truth || !known && !facts.UntilApply(value)
}
