package decide

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// candidate makes rows on demand, since the first usually serves. It returns nil if it turns out to have none.
type candidate func() *Rows

// candidates returns what could stand for the group's instances, best first.
func (g *group) candidates() (all []candidate) {
	add := func(lists ...*shape.List) {
		for _, list := range lists {
			all = append(all, func() *Rows { return g.keyed(list) })
			if list.Made == nil && list.Map == nil {
				all = append(all, func() *Rows { return g.carried(list) })
			}
		}
	}
	if f := g.lead().ForEach; f != nil && (f.Leader == nil || g.Of(f.Leader) == nil) {
		return g.forEachCandidates(f)
	}
	parallel := g.parallelLists()
	add(slices.DeleteFunc(slices.Clone(parallel), func(p parallelList) bool { return !g.choice.Names(p.List) }).lists()...)
	// replace_triggered_by can only take the instance with the same key.
	if slices.ContainsFunc(g.members, hasTrigger) {
		all = append(all, g.borrowed()...)
	}
	add(g.lead().Count.Candidates(g.reads())...)
	all = append(all, g.borrowed()...)
	add(slices.DeleteFunc(parallel, func(p parallelList) bool { return !p.identifies || !g.suitsCallers(p.List) }).lists()...)
	if numbered := g.numberedName(); g.Numbered && numbered != nil {
		all = append(all, func() *Rows { return g.numbered(*numbered) })
	}
	return all
}

func hasTrigger(d *Decision) bool {
	return slices.ContainsFunc(d.Reads, func(r *loop.Read) bool { return r.Place == flow.Trigger })
}

// forEachCandidates returns the collection that a for_each iterates, as it is.
func (g *group) forEachCandidates(f *loop.ForEach) []candidate {
	if f.Leader != nil {
		return nil
	}
	return []candidate{func() *Rows { return g.keyed(shape.Of(f.List)) }}
}

func (g *group) reads() (reads []shape.Read) {
	for _, d := range g.members {
		reads = append(reads, d.SharedReads()...)
	}
	return reads
}

// borrowed returns the first rows of each group whose instances this one reads in step.
func (g *group) borrowed() (all []candidate) {
	count := g.lead().Count
	for _, other := range g.earlier {
		// The keys of another block are not those that the user chose for this one.
		if g.choice.IsSet() && !g.choice.Equal(other.choice) {
			continue
		}
		lender := other.lead()
		// A separate number takes another block's keys only if it is named after that block or its list.
		name := words.NameOf(count.Size)
		if !lender.Converted() || lender.Rows.Carried || lender.Rows.Lone != nil || g.module.Open || !g.readsInStep(lender) {
			continue
		}
		if len(count.Measured) > 0 || words.Related(name, lender.Block.Addr.Name) || words.Related(name, words.NameOf(lender.Rows.Origins()[0])) {
			all = append(all, func() *Rows {
				rows := *lender.Rows
				rows.List = rows.CutTo(count.Size)
				rows.Chosen = g.narrowing(rows.List, func(s key.Subject) []*key.Key {
					return []*key.Key{key.Test(s, rows.Key, "It shares the keys of "+lender.Block.Addr.String()+".")}
				})[0]
				return &rows
			})
		}
	}
	return all
}

func (g *group) readsInStep(other *Decision) bool {
	return slices.ContainsFunc(g.members, func(d *Decision) bool {
		return slices.ContainsFunc(d.Reads, func(r *loop.Read) bool {
			return r.Index == row.Position && slices.Contains(d.ReadsInStep(r), other.Loop)
		})
	})
}

// parallelList is a list that the group reads at the position, cut to its count.
type parallelList struct {
	*shape.List
	// identifies reports that it says which instance this is, and is not handed out in turn.
	identifies bool
}

type parallelLists []parallelList

func (ps parallelLists) lists() (lists []*shape.List) {
	for _, p := range ps {
		lists = append(lists, p.List)
	}
	return lists
}

func (g *group) parallelLists() (lists parallelLists) {
	count := g.lead().Count
	for _, d := range g.members {
		for _, r := range d.Reads {
			isOwn := slices.ContainsFunc(count.Measured, func(list *term.Term) bool { return g.module.Same(list, r.List) })
			if r.Index != row.Position || !r.List.IsShared() || isOwn || g.module.CountedBy(r.List) != nil {
				continue
			}
			lists = append(lists, parallelList{g.cut(r), identifies(d, r) || g.isComputedFor(r.List)})
		}
	}
	return lists
}

// inStepWith returns the reads of the lists that the user edits in step with the one that the count measures.
// The members must have the same guards: a list may be empty while the block that reads it is off.
func (g *group) inStepWith(list *shape.List) (reads []*loop.Read) {
	lead, m := g.lead(), g.module
	guardsDiffer := slices.ContainsFunc(g.members, func(d *Decision) bool { return !m.Same(d.Count.Guards.All(), lead.Count.Guards.All()) })
	if guardsDiffer || !list.IsPlain() || !isEditable(m, list.Term) {
		return nil
	}
	for _, r := range lead.Reads {
		isNew := !slices.ContainsFunc(reads, func(other *loop.Read) bool { return m.Same(other.Value().Term, r.Value().Term) })
		steps := r.Index == row.Position && r.List.IsShared() && r.IsCertain() && !lead.HandsOut(r)
		isWrittenApart := !sharesInput(m, r.List, list.Term) && len(m.BlocksWithin(r.List)) == 0 && isEditable(m, r.List)
		if use := loop.UseAt(r.Site, row.Element); isNew && steps && isWrittenApart && use.Exact && use.Only {
			reads = append(reads, r)
		}
	}
	return reads
}

// cut returns the list of a read with one element for each instance.
func (g *group) cut(r *loop.Read) *shape.List {
	list, size := shape.Of(r.List), g.lead().Count.Size
	switch {
	case g.isComputedFor(r.List):
		return list
	case r.Wraps && !g.module.Open && len(g.lead().Count.Measured) == 0:
		// element() coped with a list that lost an element, and slice() would not.
		return list.CutTo(term.Call("min", size, term.Call("length", r.List)))
	default:
		return list.CutTo(size)
	}
}

// isComputedFor reports a count such as length(var.names) + 1 that the user worked out to be the length of another list, which is made from the same.
func (g *group) isComputedFor(list *term.Term) bool {
	count := g.lead().Count
	if count.Lists != nil || len(count.Measured) == 0 || !sharesInput(g.module, list, count.Measured...) {
		return false
	}
	equal := term.Binary(count.Size, "==", term.Call("length", list))
	if !g.module.IsOpenTo(equal) {
		return g.module.Always(equal, isTrueOrUnknown)
	}
	// Both follow the same input, so an example in which they agree speaks for other callers too.
	shown := count.Guards.Around(equal, term.Null())
	return g.module.Any(shown, facts.IsTrue) && !g.module.Any(shown, facts.IsFalse)
}

// identifies reports that the names in a read propose its list as what tells the instances apart.
func identifies(d *Decision, r *loop.Read) bool {
	open, separate := d.Module.Open, len(d.Count.Measured) == 0
	if d.RunsOver(r) || open && !r.IsCertain() {
		return false
	}
	use, list := loop.UseAt(r.Site, row.Element), words.NameOf(r.List)
	argument, own := words.MeaningOf(use.Argument), words.MeaningOf(list)
	if use.Field != "" {
		own = words.MeaningOf(use.Field)
	}
	switch {
	case separate && words.Counts(words.NameOf(d.Count.Size), list):
		return true
	case r.Wraps && separate && (words.IsPlacement(use.Argument) || words.IsPlacement(list)):
		return false
	case separate && words.Related(words.NameOf(d.Count.Size), list):
		return true
	case r.Wraps && open && !separate:
		// Other callers may pass a shorter list.
		return false
	case use.Alone && argument.Identifies():
		return argument.Role == words.Naming || !words.IsID(use.Argument) && own.Role != words.Qualifying || own.Role == words.Naming
	default:
		return own.Role == words.Naming && !r.IsCosmetic()
	}
}

func (g *group) plainNumber() addr.Finding {
	for _, p := range g.parallelLists() {
		if p.identifies && !g.suitsCallers(p.List) {
			return separateNumber(p.List)
		}
	}
	reason := finding(addr.PlainNumber, "The count is a number with no list that identifies the instances.")
	switch name := g.numberedName(); {
	case g.Numbered:
		reason.Message = "The count is a number, and no argument names an instance by its position."
		reason.Next = "Name the argument with --key ADDRESS=ARGUMENT, or keep count."
	case name != nil && g.numbered(*name).Chosen.Works():
		reason.Fix = addr.FixNumbered
	default:
		reason.Next = "Keep count: these instances differ only by their number."
	}
	return reason
}
