// Package shape reads a count as guards and a number, and finds the lists that
// have one element for each instance.
//
// Each shape is one file. It registers a function that recognises its kind of
// term, and gives a Count whose Lists says what can stand for the instances.
// A number that no shape recognises has no such list.
package shape

import (
	"slices"

	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
)

// Count is a number of instances: 0 unless all its guards hold, and otherwise Size.
type Count struct {
	Guards Guards
	// Size is the number without its guards, as the user wrote it where that is possible.
	Size *term.Term
	// Measured holds every list whose length it reads.
	Measured []*term.Term
	// Lists returns lists that are as long as Size for any input, best first. It is nil where there are none.
	Lists func(reads []Read) []*List

	// list is what a plain length measures, and parts what a product or a max combines.
	list    *term.Term
	factors []*Count
	longest []*Count
	// stated is an input that overrides a length.
	stated *term.Term
}

// Read is LIST[INDEX], or a function that does the same, where the index is computed from row.Position.
type Read struct {
	List, Index *term.Term
	// Wraps reports element(), or a remainder by the list's length, which start again at its end.
	Wraps bool
	// Feeds is the argument that the element is, as it stands, or "".
	Feeds string
}

// Reader reads the counts of one module.
type Reader struct {
	*facts.Module
	known map[*term.Term]*Count
}

// NewReader returns a reader for a module.
func NewReader(m *facts.Module) *Reader { return &Reader{m, map[*term.Term]*Count{}} }

// shapes holds what each file registers. No two recognise the same term.
var shapes []func(*Reader, *term.Term) *Count

func register(recognise func(*Reader, *term.Term) *Count) { shapes = append(shapes, recognise) }

// Count reads a number, through locals.
func (r *Reader) Count(t *term.Term) *Count {
	if known, ok := r.known[t]; ok {
		return known
	}
	// Blocks that count one another end here.
	r.known[t] = &Count{Size: t}
	r.known[t] = r.read(t)
	return r.known[t]
}

func (r *Reader) read(t *term.Term) *Count {
	if definition := r.Definition(t); definition != nil {
		c := *r.Count(definition)
		// The local's name is the shortest way to say the number.
		if c.Size == definition && !c.IsToggle() {
			c.Size, c.Lists = t, measuredAnyway(c.Lists)
		}
		return &c
	}
	for _, recognise := range shapes {
		if c := recognise(r, t); c != nil {
			return c
		}
	}
	switch {
	case t.ArgumentOf("tonumber") != nil:
		return r.Count(t.Args[0])
	case t.Is(term.OpFor) || t.Is(term.OpSplat):
		return &Count{Size: t}
	default:
		return made(t, r.counts(t.Args), nil)
	}
}

// measuredAnyway marks the lists of a count that a local computes, whatever the guards of its blocks say.
func measuredAnyway(lists func([]Read) []*List) func([]Read) []*List {
	if lists == nil {
		return nil
	}
	return func(reads []Read) []*List {
		all := lists(reads)
		for _, list := range all {
			list.Measured = true
		}
		return all
	}
}

func (r *Reader) counts(terms []*term.Term) []*Count {
	counts := make([]*Count, len(terms))
	for i, t := range terms {
		counts[i] = r.Count(t)
	}
	return counts
}

// made returns a count that is computed from others. It has lists only if one of those measures any.
func made(size *term.Term, parts []*Count, lists func([]Read) []*List) *Count {
	c := &Count{Size: size}
	for _, part := range parts {
		for _, list := range part.Measured {
			if !slices.Contains(c.Measured, list) {
				c.Measured = append(c.Measured, list)
			}
		}
	}
	if len(c.Measured) > 0 {
		c.Lists = lists
	}
	return c
}

// toggle returns the count that is 1 where a number is more than 0.
func toggle(number *term.Term) *Count {
	return &Count{Size: term.Int(1), Guards: Guards{{Term: term.Binary(number, ">", term.Int(0))}}}
}

// IsToggle reports a count of 0 or 1, which cannot shift.
func (c *Count) IsToggle() bool { return c.Size.IsInt(0) || c.Size.IsInt(1) }

// Candidates returns the lists that are as long as the count, for a block that makes some reads.
func (c *Count) Candidates(reads []Read) []*List {
	if c.Lists == nil {
		return nil
	}
	return c.Lists(reads)
}

// Under returns the count with more guards in front.
func (c *Count) Under(guards ...Guard) *Count {
	guarded := c.unguarded()
	for _, g := range slices.Concat(guards, c.Guards) {
		if !slices.ContainsFunc(guarded.Guards, func(seen Guard) bool { return term.Equal(seen.Term, g.Term) }) {
			guarded.Guards = append(guarded.Guards, g)
		}
	}
	return guarded
}

func (c *Count) unguarded() *Count {
	bare := *c
	bare.Guards = nil
	return &bare
}
