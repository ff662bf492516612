package loop

import (
	"slices"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Family is the loops of one module that are tied by position. It converts whole or not at all.
type Family struct {
	Module *Module
	// Loops has each loop after those whose instances it reads.
	Loops []*Loop
}

// Families groups the wanted loops. A family comes after those whose instances it takes, in any module.
func (p *Program) Families(wanted func(*Loop) bool) []*Family {
	of := map[*Loop]*Family{}
	var all []*Family
	for _, m := range p.Modules {
		for _, f := range m.families(wanted) {
			for _, l := range f.Loops {
				of[l] = f
			}
			all = append(all, f)
		}
	}
	return afterTheirNeeds(all, func(f *Family) (needs []*Family) {
		for _, reference := range f.Module.Trace(f.lists()...).References {
			if m := p.Module(reference.Module.Dir); m != nil && of[m.Loop(m.BlockOf(reference.Term))] != nil {
				needs = append(needs, of[m.Loop(m.BlockOf(reference.Term))])
			}
		}
		return needs
	})
}

// afterTheirNeeds orders items so that each follows what it needs, and otherwise keeps its place. It cuts a cycle where it meets it.
func afterTheirNeeds[T comparable](items []T, needs func(T) []T) (ordered []T) {
	seen := map[T]bool{}
	var visit func(T)
	visit = func(item T) {
		if seen[item] {
			return
		}
		seen[item] = true
		for _, need := range needs(item) {
			visit(need)
		}
		ordered = append(ordered, item)
	}
	for _, item := range items {
		visit(item)
	}
	return ordered
}

func (f *Family) lists() (lists []*term.Term) {
	for _, l := range f.Loops {
		lists = append(lists, l.Count.Measured...)
		for _, r := range l.Reads {
			lists = append(lists, r.List)
		}
	}
	return lists
}

func (m *Module) families(wanted func(*Loop) bool) (families []*Family) {
	loops := slices.DeleteFunc(slices.Clone(m.Loops), func(l *Loop) bool { return !wanted(l) })
	reads, ties := map[*Loop][]*Loop{}, map[*Loop][]*Loop{}
	tie := func(a, b *Loop) { ties[a], ties[b] = append(ties[a], b), append(ties[b], a) }
	var firstOver term.Map[*Loop]
	for _, l := range loops {
		reads[l] = slices.DeleteFunc(l.ties(), func(other *Loop) bool { return !wanted(other) })
		for _, other := range reads[l] {
			tie(l, other)
		}
		// A list of ids may have to become a map, for all the blocks that count it at once.
		for _, list := range l.Count.Measured {
			if m.Open && words.IsID(words.NameOf(list)) || m.Any(list, eval.HasSymbol) {
				tie(l, firstOver.Once(m.Canonical(list), func() *Loop { return l }))
			}
		}
	}
	of := map[*Loop]*Family{}
	for _, l := range afterTheirNeeds(loops, func(l *Loop) []*Loop { return reads[l] }) {
		if of[l] == nil {
			f := &Family{Module: m}
			for _, member := range afterTheirNeeds([]*Loop{l}, func(l *Loop) []*Loop { return ties[l] }) {
				of[member] = f
			}
			families = append(families, f)
		}
		of[l].Loops = append(of[l].Loops, l)
	}
	return families
}

// ties returns the loops that this one counts, or reads in step.
func (l *Loop) ties() []*Loop {
	m := l.Module
	others := l.readsByOldKey()
	for _, other := range m.loopsOf(m.BlocksWithin(m.Term(l.Block.Repetition().Expr))) {
		if m.Same(other.Count.Size, l.Count.Size) {
			others = append(others, other)
		}
	}
	for _, r := range l.Reads {
		others = append(others, l.ReadsInStep(r)...)
	}
	return others
}

// HasState reports that some loop's instances are kept in a state, as a data source's are not.
func (f *Family) HasState() bool {
	return slices.ContainsFunc(f.Loops, func(l *Loop) bool { return l.Block.Addr.HasState() })
}
