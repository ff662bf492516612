package decide

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
)

// group is the loops of a family that have the same number of instances, guards aside. They take the same keys.
type group struct {
	*decider
	module  *loop.Module
	members []*Decision
	choice  key.Choice
	// treats is what the members do where the position is data.
	treats Positions
	// hindrance says, in a clause, what kept a list of ids from becoming a map.
	hindrance string
	// family holds the loops of this group, and of those that convert with it.
	family *loop.Family
	// earlier holds the family's groups that are decided already.
	earlier []*group
}

// decideFamily converts all the loops of a family, or none.
func (dc *decider) decideFamily(f *loop.Family) {
	groups := dc.groupsOf(f)
	var all []*Decision
	for i, g := range groups {
		g.earlier = groups[:i]
		g.chooseRows()
		for _, d := range g.members {
			dc.byLoop[d.Loop], all = d, append(all, d)
		}
	}
	// What a use becomes depends on the keys of the blocks that it reads, so all are chosen first.
	for _, g := range groups {
		g.treats = g.positions()
		for _, d := range g.members {
			if d.Converted() {
				d.Reason = g.finish(d)
			}
		}
	}
	dc.keepTogether(all)
	for _, d := range all {
		if !d.Converted() {
			*d = Decision{Loop: d.Loop, Ignored: d.Ignored, Reason: d.Reason, RestsOn: d.Count.Measured}
		}
		if dc.needsNothing(d) {
			delete(dc.byLoop, d.Loop)
		}
	}
}

func (dc *decider) groupsOf(f *loop.Family) (groups []*group) {
	for _, l := range f.Loops {
		choice := dc.Keys[l.Block]
		i := slices.IndexFunc(groups, func(g *group) bool {
			first := g.members[0]
			agrees := !choice.IsSet() || !g.choice.IsSet() || choice.Equal(g.choice)
			return agrees && f.Module.Same(first.Count.Size, l.Count.Size) && l.Count.LoopsAlike(g.reads(), l.SharedReads())
		})
		if i < 0 {
			i, groups = len(groups), append(groups, &group{decider: dc, module: f.Module, family: f})
		}
		if groups[i].members = append(groups[i].members, &Decision{Loop: l, RestsOn: l.Count.Measured}); choice.IsSet() {
			groups[i].choice = choice
		}
	}
	return groups
}

// finish takes a loop that has keys through the remaining steps, and gives the first reason to leave it.
func (g *group) finish(d *Decision) addr.Finding {
	for _, step := range []func(*Decision) addr.Finding{g.checkLeader, g.checkTwin, g.checkIndexKeys, g.checkAlike, g.checkSecrecy, g.treatUses, g.checkGain, checkMentions, g.rewriteAddresses, checkVersion} {
		if reason := step(d); reason.Code != "" {
			return reason
		}
	}
	return addr.Finding{}
}

// checkLeader leaves a for_each that takes its keys from a block which keeps its positions.
func (g *group) checkLeader(d *Decision) addr.Finding {
	if d.ForEach == nil || d.ForEach.Leader == nil || g.Of(d.ForEach.Leader).Converted() {
		return addr.Finding{}
	}
	return finding(addr.SplitFamily, "It takes its keys from %s, which is not converted.", d.ForEach.Leader.Block.Addr)
}

// holdsBack reports a loop that is left, and whose family must be left with it. One with no instances can
// read the others through a list, unless it does so in replace_triggered_by, which takes no list.
func (d *Decision) holdsBack() bool {
	return !d.Converted() && !d.Ignored && (d.Module.Open || hasTrigger(d) || !d.isOffEverywhere())
}

// keepTogether leaves the whole family if one loop is left. Its other loops would go on following that one's positions.
func (dc *decider) keepTogether(family []*Decision) {
	i := slices.IndexFunc(family, (*Decision).holdsBack)
	if i < 0 {
		return
	}
	left := family[i]
	for _, d := range family {
		// A for_each that the engine rejects is repaired whatever becomes of the others, unless it takes their keys.
		if d.Converted() && (!d.IsBroken() || d.ForEach.Leader != nil) {
			d.Reason = finding(addr.SplitFamily, "It is tied by position to %s, which is left as %s.", left.Block.Addr, left.Reason.Code)
			d.Reason.Root, d.Reason.Fix = left.Reason.Root, left.Reason.Fix
		}
	}
}

// needsNothing reports a for_each that has the chosen keys already. A stored choice that no longer fits it is no error either.
func (dc *decider) needsNothing(d *Decision) bool {
	if d.ForEach == nil || !d.ForEach.Keyed {
		return false
	}
	if !d.Converted() {
		return !dc.Keys[d.Block].Asked
	}
	for _, rekeying := range d.Rekeyings {
		if !slices.Equal(rekeying.Old, rekeying.New) {
			return false
		}
	}
	return true
}

// isOff reports that the loop has no instances in a scope.
func (d *Decision) isOff(scope *eval.Scope) bool {
	expansion := scope.Expand(d.Block)
	return expansion.Known && len(expansion.Instances) == 0
}

func (d *Decision) isOffEverywhere() bool {
	return !slices.ContainsFunc(d.Module.Scopes, func(scope *eval.Scope) bool { return !d.isOff(scope) })
}

// MostInstances returns the greatest number of instances in one scope.
func (d *Decision) MostInstances() int {
	most := 0
	for _, rekeying := range d.Rekeyings {
		most = max(most, len(rekeying.New))
	}
	return most
}
