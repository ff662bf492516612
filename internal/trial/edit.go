package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
)

// Kind is what a trial does to a list.
type Kind uint8

// The kinds of trial. The first and last elements are those that count: any that a filter passes over stay put.
const (
	DropFirst Kind = iota + 1
	DropLast
	// Prepend puts a made-up element first. In a map it sorts next to the first.
	Prepend
)

// variant says what becomes of the element that a trial drops or adds.
type variant uint8

const (
	// plainly drops or adds it.
	plainly variant = iota
	// moved has it at the other end of the list.
	moved
	// renamed has another in its place.
	renamed
)

// edit is one change to a list and those parallel to it. With no kind it only pads.
type edit struct {
	list    *List
	kind    Kind
	variant variant
	// skip is the number of elements between the one that is edited and its end of the list.
	skip int
	// padded first gives a list of one element two more.
	padded bool
}

// Enter makes the edit.
func (e edit) Enter(place eval.Place, value cty.Value) cty.Value {
	for _, list := range *e.list.parallel {
		if list.Place == place && eval.IsCollection(value) {
			value = list.replace(value, e.apply)
		}
	}
	return value
}

// Align does nothing: the survey has seen it all.
func (edit) Align(_, _ cty.Value) {}

// replace returns the value of the list's place, with the list put through change.
func (l *List) replace(whole cty.Value, change func(cty.Value) cty.Value) cty.Value {
	if l.parent == nil {
		return change(whole)
	}
	return l.parent.replace(whole, func(outer cty.Value) cty.Value {
		return replaceNested(outer, func(to step, nested cty.Value) cty.Value {
			if to != l.step {
				return nested
			}
			return change(nested)
		})
	})
}

func (e edit) apply(list cty.Value) cty.Value {
	plain, marks := list.Unmark()
	entries := entriesOf(plain)
	if e.padded && len(entries) == 1 {
		entries = append(entries, another(entries, 0, 3), another(entries, 0, 4))
	}
	if e.skip >= len(entries) {
		return list
	}
	at := e.skip
	if e.kind == DropLast {
		at = len(entries) - 1 - e.skip
	}
	if e.kind == Prepend {
		entries, at = slices.Insert(entries, 0, another(entries, at, 1)), 0
	}
	switch element := entries[at]; {
	case e.kind == 0:
	case e.variant == renamed:
		if entries[at] = another(entries, at, 2); element.key != "" {
			entries[at].value = unlike(element.value, nil, 2)
		}
	case e.variant == moved && e.kind == DropLast:
		entries = slices.Insert(slices.Delete(entries, at, at+1), 0, element)
	case e.variant == moved:
		entries = append(slices.Delete(entries, at, at+1), element)
	case e.variant == plainly && e.kind != Prepend:
		entries = slices.Delete(entries, at, at+1)
	}
	return collectionOf(plain, entries).WithMarks(marks)
}
