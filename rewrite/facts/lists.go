package facts

import (
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/row"
)

// Projection is a list that has one entry for each element of Base, in the same order.
type Projection struct {
	Base *term.Term
	// Each is the entry, written with row.Element.
	Each *term.Term
}

// Of returns the entry for an element of the base.
func (p Projection) Of(element *term.Term) *term.Term { return row.At(p.Each, element, row.Position) }

// Projections returns a list itself and then each list further back that it only
// takes a field of, through locals, splats and for expressions.
func (m *Module) Projections(list *term.Term) []Projection {
	all := []Projection{{list, row.Element}}
	for {
		last := all[len(all)-1]
		inner, ok := m.projectOnce(m.Resolve(last.Base))
		if !ok {
			return all
		}
		all = append(all, Projection{inner.Base, last.Of(inner.Each)})
	}
}

func (m *Module) projectOnce(list *term.Term) (Projection, bool) {
	if list.Is(term.OpSplat) {
		start, _ := list.Args[1].Path()
		return Projection{list.Args[0], list.Args[1].Substitute(term.Item, row.Element)}, start.Is(term.OpItem)
	}
	if f, ok := list.AsFor(); ok && f.Key == nil && f.If == nil {
		start, _ := f.Value.Path()
		return Projection{f.In, f.Value.Substitute(f.Element.Term(), row.Element)}, start.Is(term.OpBound) && start.Binder == f.Element && !m.IsMap(f.In)
	}
	if inner := list.ArgumentOf("tolist"); inner != nil && m.Type(inner).IsListType() {
		return Projection{inner, row.Element}, true
	}
	if inner := m.rejoined(list); inner != nil {
		return Projection{inner, row.Element}, true
	}
	// These leave a list of ids as it is, and 0.11 code is full of them.
	for _, function := range []string{"tolist", "flatten"} {
		if inner := list.ArgumentOf(function); m.Resolve(inner).Is(term.OpSplat) {
			return Projection{inner, row.Element}, function == "tolist" || term.Equal(m.Resolve(inner).Args[1], term.Item.Attr("id"))
		}
	}
	return Projection{}, false
}

// rejoined returns L for split(",", join(",", L)), with which 0.11 code passed lists around, if the values show the two to be equal.
func (m *Module) rejoined(list *term.Term) *term.Term {
	if list.Function() != "split" {
		return nil
	}
	joined := list.Args[len(list.Args)-1]
	if joined.Function() != "join" || len(joined.Args) != 2 {
		return nil
	}
	equal := term.Binary(list, "==", term.Call("tolist", joined.Args[1]))
	if !m.Always(equal, IsTrue) {
		return nil
	}
	return joined.Args[1]
}

// ProjectionOf returns how a list is made from base, if it is base or a projection of it.
func (m *Module) ProjectionOf(list, base *term.Term) (Projection, bool) {
	for _, p := range m.Projections(list) {
		if m.Same(p.Base, base) {
			return p, true
		}
	}
	return Projection{}, false
}

// Instances returns the block whose instances a list has an entry for, or nil, and what it reads from each.
func (m *Module) Instances(list *term.Term) (*source.Block, Projection) {
	all := m.Projections(list)
	last := all[len(all)-1]
	return m.BlockOf(last.Base), last
}

// CountedBy returns the block with count whose instances a list has an entry for, or nil.
func (m *Module) CountedBy(list *term.Term) *source.Block {
	if block, _ := m.Instances(list); block != nil && block.Count != nil {
		return block
	}
	return nil
}

// OrEmpty splits "flag ? X : []", or the like with {} or the other way round, into X and the condition for it.
func OrEmpty(t *term.Term) (inner, condition *term.Term) {
	switch {
	case !t.Is(term.OpCond):
		return t, nil
	case t.Args[2].IsEmpty():
		return t.Args[1], t.Args[0]
	case t.Args[1].IsEmpty():
		return t.Args[2], term.Not(t.Args[0])
	default:
		return t, nil
	}
}

// Mapped returns the list that a for expression makes one entry of each element of, or nil.
func (m *Module) Mapped(list *term.Term) *term.Term {
	f, ok := m.Resolve(list).AsFor()
	if !ok || f.Key != nil || f.If != nil && !IsPresenceTest(f.If) {
		return nil
	}
	return f.In
}

// IsPresenceTest reports contains(keys(BLOCK), key), with which an ordered list passes over instances that are not yet applied.
func IsPresenceTest(t *term.Term) bool {
	return t.Function() == "contains" && t.Args[0].ArgumentOf("keys").Is(term.OpBlock)
}

// HoldsElements tells an input in which the user writes elements from a flag or a number that only selects some.
func (m *Module) HoldsElements(input *term.Term, lists ...*term.Term) bool {
	isSplit := func(t *term.Term) bool { return t.Function() == "split" && t.Holds(input) }
	return m.Type(input).IsCollectionType() || m.Any(input, eval.IsCollection) || m.Canonical(term.Tuple(lists...)).Has(isSplit)
}

// OnlyFromInputs reports a list whose every element is, as it stands, one of an input's.
func (m *Module) OnlyFromInputs(list *term.Term) bool {
	parts := func(lists []*term.Term) bool {
		return !slices.ContainsFunc(lists, func(part *term.Term) bool { return !m.OnlyFromInputs(part) })
	}
	switch list = m.Expanded(list); {
	case list.Is(term.OpCond):
		return parts(list.Args[1:])
	case slices.Contains(strings.Fields("coalescelist compact concat distinct sort tolist toset try"), list.Function()):
		return parts(list.Args)
	default:
		return list.Is(term.OpVariable) || list.IsEmpty()
	}
}

// orNone returns X for "flag ? X : []" and try(X, []), and any other list as it is.
func orNone(list *term.Term) *term.Term {
	if list.Function() == "try" && len(list.Args) == 2 && list.Args[1].IsEmpty() {
		return list.Args[0]
	}
	inner, _ := OrEmpty(list)
	return inner
}

// madeBy reports that one of some functions makes a list, followed only by others that drop elements or keep them all in order.
func (m *Module) madeBy(list *term.Term, functions ...string) bool {
	list = m.Expanded(list)
	switch inner := orNone(list); {
	case slices.Contains(functions, list.Function()):
		return true
	case slices.Contains([]string{"distinct", "compact", "tolist", "sort"}, list.Function()) && len(list.Args) == 1:
		return m.madeBy(list.Args[0], functions...)
	default:
		return inner != list && m.madeBy(inner, functions...)
	}
}

// IsSorted reports a list of strings that is in the order of a map's keys, for any input.
func (m *Module) IsSorted(list *term.Term) bool { return m.madeBy(list, "sort", "keys") }

// IsDistinct reports a list that cannot repeat an element.
func (m *Module) IsDistinct(list *term.Term) bool {
	return m.madeBy(list, "distinct", "toset", "keys", "fileset") || m.Type(list.ArgumentOf("tolist")).IsSetType()
}
