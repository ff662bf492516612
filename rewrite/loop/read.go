package loop

import (
	"slices"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Read is a place where the position picks an element from a list.
type Read struct {
	shape.Read
	Site
}

func asRead(t *term.Term) (shape.Read, bool) {
	function := t.Function()
	// Inside x[*].id[i] the index applies to each id, and not to the list.
	indexes := t.Is(term.OpIndex) && !startsAtItem(t.Args[0])
	calls := (function == "element" || function == "lookup") && len(t.Args) == 2
	if !indexes && !calls {
		return shape.Read{}, false
	}
	read := shape.Read{List: t.Args[0], Index: t.Args[1], Wraps: function == "element"}
	if inner := read.Index.ArgumentOf("tonumber"); inner != nil {
		read.Index = inner
	}
	return read, true
}

func startsAtItem(t *term.Term) bool {
	start, _ := t.Path()
	return start.Is(term.OpItem)
}

func (l *Loop) readAt(at Site) *Read {
	read, ok := asRead(at.Term)
	if !ok || !isComputedFromPosition(read.Index) {
		return nil
	}
	remainder := term.Binary(row.Position, "%", term.Call("length", read.List))
	if l.Module.Same(read.Index, remainder) {
		read.Index, read.Wraps = row.Position, true
	}
	if use := UseAt(at, row.Element); use.Exact && use.Field == "" {
		read.Feeds = use.Argument
	}
	return &Read{read, at}
}

// isComputedFromPosition reports arithmetic on the position. An index that is itself read from a list is not.
func isComputedFromPosition(index *term.Term) bool {
	if _, ok := asRead(index); ok || index.Is(term.OpFor) {
		return false
	}
	return index == row.Position || slices.ContainsFunc(index.Args, isComputedFromPosition)
}

// Steps reports an index that is the position, or a constant that a condition chooses in its place.
func (r *Read) Steps() bool { return steps(r.Index) }

func steps(index *term.Term) bool {
	if index.Is(term.OpCond) {
		return index.Args[0].IsShared() && steps(index.Args[1]) && steps(index.Args[2])
	}
	return index == row.Position || index.Is(term.OpLiteral)
}

// Member is a block whose instances a list holds, and what the list reads from each.
type Member struct {
	*Loop
	facts.Projection
}

// Members reads a list of instances, or several joined by concat or coalescelist, of which one is usually empty.
// padding is a last constant element, such as the "" of concat(R[*].id, [""]).
func (m *Module) Members(r *Read) (members []Member, padding *term.Term) {
	list := r.List
	// A read that must succeed shows that a guard around the list holds.
	if inner, condition := facts.OrEmpty(m.Resolve(list)); condition != nil && r.IsCertain() {
		list = inner
	}
	lists := []*term.Term{list}
	if joined := m.Resolve(list); joined.Function() == "concat" || joined.Function() == "coalescelist" {
		lists, padding = unpadded(joined.Args)
	}
	for _, list := range lists {
		block, each := m.Instances(list)
		other := m.Loop(block)
		// The keys of a for_each are positions only if they are nothing more, and a splat of it is no list of instances.
		if other == nil || other.ForEach != nil && (other.ForEach.Old != row.Position || m.BlockOf(list) == nil) {
			return nil, nil
		}
		members = append(members, Member{other, each})
	}
	return members, padding
}

func unpadded(lists []*term.Term) (rest []*term.Term, padding *term.Term) {
	last := lists[len(lists)-1]
	if last.Is(term.OpTuple) && len(last.Args) == 1 && last.Args[0].Is(term.OpLiteral) {
		return lists[:len(lists)-1], last.Args[0]
	}
	return lists, nil
}

// Unpadded returns L for concat(L, [""]), which only keeps element() from failing on an empty list, and any other list as it is.
func (m *Module) Unpadded(list *term.Term) *term.Term {
	if joined := m.Resolve(list); joined.Function() == "concat" {
		if rest, padding := unpadded(joined.Args); padding != nil && len(rest) == 1 {
			return rest[0]
		}
	}
	return list
}

// lengths calls compare with the length of a read's list and the number of instances, wherever both are more than one.
func (l *Loop) lengths(r *Read, compare func(list, instances int) bool) bool {
	list := l.Module.Unpadded(r.List)
	return slices.ContainsFunc(l.Module.Scopes, func(scope *eval.Scope) bool {
		value, instances := l.Module.Value(scope, list), len(scope.Expand(l.Block).Instances)
		return eval.IsSequence(value) && min(eval.Len(value), instances) > 1 && compare(eval.Len(value), instances)
	})
}

// RunsOver reports that a read starts again at the end of its list, in some deployment.
func (l *Loop) RunsOver(r *Read) bool {
	return r.Wraps && l.lengths(r, func(list, instances int) bool { return list < instances })
}

// HandsOut reports that a read hands out the elements of another list, as hosts are spread over zones.
// Any other list that is read at the position is edited in step with the block's own.
//
// Lengths that differ show it. Where they happen to agree, names propose it: to pin what needs no pin costs only a table.
func (l *Loop) HandsOut(r *Read) bool {
	m := l.Module
	if r.Index != row.Position || !r.List.IsShared() || m.SameLength(r.List, l.Count) {
		return false
	}
	// An argument's name says nothing of a list from whose elements it takes only a field.
	places := words.IsPlacement(words.NameOf(r.List)) || words.IsPlacement(r.Name()) && !r.IsBaseOf(term.OpAttr)
	if (r.Wraps || places) && l.lengths(r, func(list, instances int) bool { return list != instances }) {
		return true
	}
	return r.Wraps && places && !slices.ContainsFunc(l.Count.Measured, isPlace)
}

// isPlace reports a list whose elements are themselves zones or networks, so that each has a zone of its own.
func isPlace(list *term.Term) bool {
	name := words.NameOf(list)
	return words.IsPlacement(name) || words.Has(name, "cidr", "range", "network", "net", "prefix")
}

// ReadsInStep returns the loops whose instances a read takes one for one.
func (l *Loop) ReadsInStep(r *Read) (others []*Loop) {
	if !r.List.IsShared() || l.HandsOut(r) {
		return nil
	}
	return l.Module.loopsOf(l.Module.BlocksWithin(r.List))
}

func (m *Module) loopsOf(blocks []*source.Block) (loops []*Loop) {
	for _, block := range blocks {
		if other := m.Loop(block); other != nil && !other.Count.IsToggle() {
			loops = append(loops, other)
		}
	}
	return loops
}

// SameLength reports that a list is as long as a count, for any input where neither is switched off.
func (m *Module) SameLength(list *term.Term, count *shape.Count) bool {
	return m.Same(m.counts.Length(list).Size, count.Size)
}

// SharedReads returns the reads of lists that are the same for every instance.
func (l *Loop) SharedReads() (reads []shape.Read) {
	for _, r := range l.Reads {
		if r.List.IsShared() {
			reads = append(reads, r.Read)
		}
	}
	return reads
}
