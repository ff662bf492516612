package decide

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
)

// This file leaves blocks that would get keys, and that the next edit of their list would change all the same.

// unsolved returns the reason to leave each converted loop of a published module that is made from
// instances which keep count and are spread over its list, as a group in each zone is from numbered machines.
func (dc *decider) unsolved() map[*source.Block]addr.Finding {
	reasons := map[*source.Block]addr.Finding{}
	for _, d := range dc.byLoop {
		if !d.Converted() || !d.Module.Open || dc.Positions != Pin {
			continue
		}
		spreads := func(r *loop.Read) bool {
			return !r.IsCosmetic() && slices.ContainsFunc(d.Rows.Origins(), func(own *term.Term) bool { return d.Module.Same(own, r.List) })
		}
		for _, block := range d.Module.BlocksWithin(d.arguments()...) {
			if other := dc.Of(d.Module.Loop(block)); other != nil && !other.Converted() && other.Reason.Code != addr.Excluded && slices.ContainsFunc(other.Reads, spreads) {
				reasons[d.Block] = finding(addr.PositionDependent, "Callers would take a breaking release, and %s, which the block reads, would still follow the positions in its list.", block.Addr).
					WithFix(addr.FixLive)
			}
		}
	}
	return reasons
}

// checkAlike leaves a block whose instances are all alike, and are made from the whole of its list.
// No element stands for one of them, and any edit changes them all.
func (g *group) checkAlike(d *Decision) addr.Finding {
	if len(d.Body) > 0 || len(g.family.Loops) > 1 || g.choice.IsSet() || d.ForEach != nil {
		return addr.Finding{}
	}
	m, arguments := g.module, d.arguments()
	for _, block := range m.BlocksWithin(arguments...) {
		if other := m.Loop(block); other != nil {
			arguments = append(arguments, other.Count.Measured...)
		}
	}
	if !slices.ContainsFunc(d.Rows.Origins(), func(own *term.Term) bool { return m.Canonical(term.Tuple(arguments...)).Holds(m.Canonical(own)) }) {
		return addr.Finding{}
	}
	return finding(addr.NoKey, "Its instances are all alike, and each is made from the whole of %s.", facts.Describe(d.Rows.Origins()[0])).
		WithNext("If one instance would do, remove count. If not, choose a key with --key.")
}

// arguments returns the values of a loop's arguments, apart from its count.
func (d *Decision) arguments() (values []*term.Term) {
	for _, argument := range d.Module.ArgumentsOf(d.Block) {
		if argument.Place == flow.Anywhere {
			values = append(values, argument.Term())
		}
	}
	return values
}
