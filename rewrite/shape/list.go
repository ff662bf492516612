package shape

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// List has one element for each instance, in order, wherever the guards hold.
type List struct {
	// Term is the elements. It is nil while the list waits for the keys of its Parts.
	Term *term.Term
	// Written is the user's own collection, whose name, type and uses describe the elements.
	Written *term.Term
	// Limit is the number of leading elements that count, or nil for all.
	Limit *term.Term
	// Lone is the condition under which one instance, keyed addr.SharedKey, stands for them all.
	Lone *term.Term
	// Map is set where the elements are the keys of that map.
	Map *term.Term
	// Made is set for a list that tfeach puts together.
	Made *Made
	// Numbers reports the range that stands for a number in a product. Its elements are their own keys.
	Numbers bool
	// Measured reports that a local takes its length, so that it is a list even where the guards are off.
	Measured bool
}

// Made says how a list is put together from others.
type Made struct {
	Parts []*List
	// Join returns the list and its key, given a key for each part. Guards are for a list that is unsafe without them.
	Join func(parts []Keyed, guards Guards) (list, key *term.Term)
	// Locate returns the part that a read steps through, and its element, written with row.Element. It may be nil.
	Locate func(Read) (*List, *term.Term)
	// Noun names one element, and Name the whole list. With no Name the elements are keys.
	Noun, Name string
}

// Keyed is a list with a key for its elements.
type Keyed struct {
	*List
	// Key is written with row.Element and row.Position.
	Key *term.Term
	// Iterator names one element.
	Iterator string
}

// Of returns the user's own list as it is.
func Of(list *term.Term) *List { return &List{Term: list, Written: list} }

// IsPlain reports the user's own list, whole.
func (l *List) IsPlain() bool {
	return l.Made == nil && l.Map == nil && l.Lone == nil && l.Limit == nil
}

// CutTo returns the first elements of a list.
func (l *List) CutTo(size *term.Term) *List {
	cut := *l
	cut.Limit = size
	return &cut
}

// Elements returns the term of the elements that count.
func (l *List) Elements() *term.Term {
	if l.Limit == nil {
		return l.Term
	}
	return term.Call("slice", l.Term, term.Int(0), l.Limit)
}

// Origins returns the user's own collections that the list is made of.
func (l *List) Origins() []*term.Term {
	if l.Made == nil {
		return []*term.Term{l.Written}
	}
	var origins []*term.Term
	for _, part := range l.Made.Parts {
		if !part.Numbers {
			origins = slices.Concat(origins, part.Origins())
		}
	}
	return origins
}

// Noun returns a name for one element, from the list's own name or else from others.
func (l *List) Noun(others ...string) string {
	switch {
	case l.Map != nil:
		return "key"
	case l.Made != nil && l.Made.Noun != "":
		return l.Made.Noun
	default:
		return words.Iterator(words.NameOf(l.Origins()[0]), others...)
	}
}

// Keys returns the keys in order. A conditional leaves them as they are, where it would convert or reject objects.
func (k Keyed) Keys() *term.Term {
	keys := k.Elements()
	if k.Key != row.Element {
		keys = row.Loop{Iterator: k.Iterator, In: keys, Value: k.Key}.Term()
	}
	if k.Lone != nil {
		return Choose(k.Lone, lone, keys)
	}
	return keys
}

var lone = term.Tuple(term.String(addr.SharedKey))

// joined returns the list of keys that join makes from the keys of each count. A count of 1 has the key addr.SharedKey.
// There is none unless every other count has a list.
func joined(counts []*Count, reads []Read, label func(part Keyed, earlier []Keyed) *term.Term, join func(keys []*term.Term) *term.Term) []*List {
	var parts []*List
	for _, c := range counts {
		if c.IsToggle() {
			continue
		}
		lists := c.Candidates(reads)
		if len(lists) == 0 {
			return nil
		}
		parts = append(parts, lists[0])
	}
	return []*List{{Made: &Made{Parts: parts, Join: func(keyed []Keyed, guards Guards) (list, key *term.Term) {
		keys, next := make([]*term.Term, len(counts)), 0
		for i, c := range counts {
			if keys[i] = lone; !c.IsToggle() {
				part := keyed[next]
				part.Key = label(part, keyed[:next])
				keys[i], next = part.Keys(), next+1
			}
			keys[i] = c.Guards.Around(keys[i], term.Tuple())
		}
		return guards.Around(join(keys), term.Tuple()), row.Element
	}}}}
}

func unlabelled(part Keyed, _ []Keyed) *term.Term { return part.Key }
