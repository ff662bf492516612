package decide

import (
	"cmp"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file holds what differs for a published module. Every caller pays for its breaking release, and for each new input.

// positions returns what the group does where the position is data. In a published module a table is
// an input, which is not worth having for tags alone, or for a list that a data source fills.
func (g *group) positions() Positions {
	if g.Positions != Pin || !g.module.Open {
		return g.Positions
	}
	needsTable := func(d *Decision) bool {
		return d.Converted() && !g.isLookedUp(d.Rows.Origins()) && len(g.shiftingIn(d)) > 0
	}
	if slices.ContainsFunc(g.members, needsTable) {
		return Pin
	}
	return Live
}

// shiftingIn names the arguments of a loop, other than tags and the like, that no key alone would keep from shifting.
func (g *group) shiftingIn(d *Decision) []string {
	// Treating the uses fills in a decision, so this is done on a copy.
	scratch := *d
	return g.treatBodies(&scratch, Live).shifting
}

// isLookedUp reports lists that come from a data source, and that no caller passes.
func (g *group) isLookedUp(lists []*term.Term) bool {
	return len(g.module.BlocksWithin(lists...)) > 0 && !g.module.ReadsInput(lists...)
}

// checkGain leaves a block for which callers would take a breaking release, and still see instances shift.
func (g *group) checkGain(d *Decision) addr.Finding {
	if g.Positions != Pin {
		return addr.Finding{}
	}
	if i := slices.IndexFunc(d.Live, g.followsResource); i >= 0 && g.module.IsExample() {
		return finding(addr.PositionDependent, "With keys, %s would still follow the position.", d.Live[i].Label()).WithFix(addr.FixLive)
	}
	if !g.module.Open {
		return addr.Finding{}
	}
	if !g.family.HasState() && d.ForEach == nil && !g.choice.IsSet() {
		return finding(addr.PublishedModule, "A data source has no state to shift, and no resource takes its keys.").WithNext("To convert it all the same, choose a key with --key.")
	}
	if g.treats == Live || d.ForEach != nil {
		if labels := g.shiftingIn(d); len(labels) > 0 {
			return stillShifts(labels[0])
		}
	}
	made := d.Rows.Made != nil
	if made && len(d.Tables) > 0 && d.Rows.Made.Locate != nil {
		return finding(addr.PositionDependent, "The position is data, and callers would have to number every combination.").WithFix(addr.FixLive)
	}
	if g.isKeyedByPositions(d) {
		return finding(addr.PositionDependent, "The elements of %s are positions in another list.", facts.Describe(d.Rows.Written)).WithFix(addr.FixLive)
	}
	for _, r := range d.Live {
		// Callers can edit a list of their own in step, but not beside one that tfeach puts together.
		follows := made && !r.IsCosmetic() && (!r.Steps() || slices.Contains(d.InStep, r))
		if follows || g.followsResource(r) {
			return stillShifts(r.Label())
		}
	}
	return addr.Finding{}
}

func stillShifts(argument string) addr.Finding {
	return finding(addr.PositionDependent, "Callers would take a breaking release, and %s would still follow the position.", argument).WithFix(addr.FixLive)
}

// followsResource reports a read by position of what a resource or a module computes, which nobody can edit in step.
func (g *group) followsResource(r *loop.Read) bool {
	return !r.IsCosmetic() && slices.ContainsFunc(g.module.BlocksWithin(r.List), func(block *source.Block) bool { return block.Addr.Mode != addr.Data })
}

// isKeyedByPositions reports a list of numbers that the block uses to pick from another list.
func (g *group) isKeyedByPositions(d *Decision) bool {
	picks := func(part *term.Term) bool {
		isPick := part.Is(term.OpIndex) || part.Function() == "element"
		return isPick && part.Args[len(part.Args)-1] == row.Element && (g.module.Any(part.Args[0], eval.IsSequence) || g.module.CountedBy(part.Args[0]) != nil)
	}
	return d.Rows.Key == row.Element && slices.ContainsFunc(d.Body, func(at loop.Site) bool { return d.Bodies[at.Argument].Has(picks) })
}

// checkTwin leaves the count half of a switch between count and for_each. It is there for callers who have not moved yet.
func (g *group) checkTwin(d *Decision) addr.Finding {
	m := g.module
	if !m.Open || len(d.Count.Guards) == 0 {
		return addr.Finding{}
	}
	for _, other := range m.Blocks {
		if other.ForEach == nil || other.Addr.Type != d.Block.Addr.Type || other.Addr.Mode != addr.Managed {
			continue
		}
		forEach := m.Canonical(m.Term(other.ForEach.Expr))
		isOpposite := func(guard shape.Guard) bool {
			return forEach.Has(func(part *term.Term) bool {
				f, _ := part.AsFor()
				_, condition := facts.OrEmpty(part)
				return m.Same(cmp.Or(f.If, condition), term.Not(guard.Term))
			})
		}
		if forEach.Holds(m.Canonical(d.Rows.Origins()[0])) && slices.ContainsFunc(d.Count.Guards, isOpposite) {
			return finding(addr.PublishedModule, "%s has keys for the same list, and a switch chooses between the two.", other.Addr).
				WithNext("Have callers switch, then delete this block.")
		}
	}
	return addr.Finding{}
}

// checkIndexKeys leaves a for_each that a published module keys by position. Authors write that for
// elements which callers learn only at apply, and of all fields only a name is seldom one of those.
func (g *group) checkIndexKeys(d *Decision) addr.Finding {
	byPosition := d.ForEach != nil && !d.IsBroken() && d.ForEach.Leader == nil
	if !byPosition || g.choice.IsSet() || !g.module.IsOpenTo(d.Rows.Term) || d.Rows.Carried || d.Rows.Chosen.IsName {
		return addr.Finding{}
	}
	return finding(addr.UnknownUntilApply, "It is keyed by position, so callers may learn the elements of %s only at apply.", facts.Describe(d.Rows.Written)).
		WithNext("If callers know them when they plan, choose the key with --key.")
}

// besideFactor returns a read of a list that callers edit in step with one list of a product, at that list's element. It returns nil for any other.
func (t *treatment) besideFactor(r *loop.Read, factor *shape.List, element *term.Term) *term.Term {
	if !t.module.Open || factor.Map != nil || len(t.module.BlocksWithin(r.List)) > 0 {
		return nil
	}
	t.d.InStep = append(t.d.InStep, r)
	return r.Term.MapArgs(func(arg *term.Term) *term.Term {
		if arg == r.List {
			return arg
		}
		return term.Call("index", factor.Term, element)
	})
}

// suitsCallers reports that a parallel list can stand for the instances. Where a number
// is not named after the list, or is computed, nothing says that unknown callers keep the two equal.
func (g *group) suitsCallers(list *shape.List) bool {
	count := g.lead().Count
	switch {
	case !g.module.Open || g.choice.IsSet():
		return true
	case len(count.Measured) == 0:
		return g.hasSeparateNumber(list)
	default:
		return list.Limit == nil || g.module.Resolve(count.Size).ArgumentOf("length") != nil
	}
}

// hasSeparateNumber reports a published module's list with a number beside it. People wrote such numbers for lists that are unknown until apply.
func (g *group) hasSeparateNumber(list *shape.List) bool {
	count := g.lead().Count
	return g.module.Open && list.Limit != nil && len(count.Measured) == 0 && words.Related(words.NameOf(count.Size), words.NameOf(list.Written))
}

func separateNumber(list *shape.List) addr.Finding {
	return finding(addr.UnknownUntilApply, "A separate number counts %s, so callers may learn its elements only at apply.", facts.Describe(list.Written)).
		WithNext("Make the input a map whose keys callers choose. If its elements are known at plan time, count by its length.")
}

// keepsList says why unknown callers cannot key a list as they like, or returns "". Their keys
// decide the map's order, so the group may not depend on that, and a separate number must go.
func (g *group) keepsList(rows *shape.List) string {
	number := g.module.Resolve(g.lead().Count.Number())
	switch {
	case !g.module.Open:
		return ""
	case !slices.ContainsFunc(g.members, func(d *Decision) bool { return d.Block.Addr.HasState() }):
		return "callers would change their input for a data source, which has no state to shift"
	case g.readsOtherLists(rows.Written):
		return readsAnotherList
	case slices.ContainsFunc(g.members, usesPositionAsData):
		return usesPosition
	case rows.Limit != nil && (!number.Is(term.OpVariable) || !g.onlyCounts(number, rows.Written)):
		// Any other limit would choose among the keys by their order.
		return "its number is computed, or has other uses"
	default:
		return ""
	}
}

// onlyCounts reports a name that is read only as the number in the counts of a list's loops, directly or as the whole of a local.
func (g *group) onlyCounts(name, list *term.Term) bool {
	return !slices.ContainsFunc(loop.Mentions(g.module.Module.Module, name), func(at loop.Site) bool {
		if local := at.Defines(); local != nil && at.Around == nil {
			return !g.onlyCounts(local, list)
		}
		other := g.module.Loop(at.Owner)
		if other == nil || at.Place != flow.Repetition || other.Count.Guards.All().Holds(name) {
			return true
		}
		isMember := slices.ContainsFunc(g.members, func(d *Decision) bool { return d.Loop == other })
		return !isMember && !slices.ContainsFunc(other.Reads, func(r *loop.Read) bool { return g.isOwn(r, list) })
	})
}
