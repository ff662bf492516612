package decide

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
)

// Each use of the position is one of these:
//
//	the instance's own element     var.users[count.index]             each.value
//	a block with the same keys     aws_eip.nat[count.index].id        aws_eip.nat[each.key].id
//	a list that is edited in step  var.sizes[count.index]             the live position
//	a list that is handed out      element(var.zones, count.index)    a table of what was picked
//	data                           100 + count.index                  a table of numbers

// treatment rewrites the body of one loop.
type treatment struct {
	*group
	// Positions is the group's own, in place of the policy's.
	Positions Positions

	d     *Decision
	reads map[*term.Term]*loop.Read
	// shifting names the arguments, other than tags and the like, that no key alone would keep from shifting.
	shifting []string
	reason   addr.Finding
}

func (g *group) treatBodies(d *Decision, positions Positions) *treatment {
	t := &treatment{group: g, d: d, Positions: positions, reads: map[*term.Term]*loop.Read{}}
	for _, r := range d.Reads {
		t.reads[r.Term] = r
	}
	d.Bodies = make(map[*flow.Argument]*term.Term, len(d.Body))
	for _, body := range d.Body {
		d.Bodies[body.Argument] = t.treat(body)
	}
	return t
}

func (g *group) treatUses(d *Decision) addr.Finding {
	t := g.treatBodies(d, g.treats)
	for _, body := range d.Body {
		if reason := checkPlace(body.Argument, d.Bodies[body.Argument]); reason.Code != "" && !d.IsBroken() {
			return reason
		}
	}
	if d.IsBroken() {
		noteUnrepaired(d)
	}
	if g.Positions == Leave && len(t.shifting) > 0 {
		return finding(addr.PositionDependent, "The position is data in %s.", strings.Join(t.shifting, ", ")).WithFix(addr.FixPin)
	}
	return t.reason
}

func (t *treatment) inside(at loop.Site) *term.Term {
	return at.Term.MapArgs(func(arg *term.Term) *term.Term {
		return t.treat(loop.Site{Argument: at.Argument, Term: arg, Around: &at})
	})
}

func (t *treatment) treat(at loop.Site) *term.Term {
	rows := t.d.Rows
	if read := t.reads[at.Term]; read != nil {
		if keyed := t.byRow(read); keyed != nil {
			return keyed
		}
		if !rows.Numbered {
			return t.otherList(read)
		}
	}
	if number := t.numberInProduct(at.Term); number != nil {
		return number
	}
	switch {
	case at.Term == row.Element:
		t.checkElement(at, row.Element)
		return at.Term
	case t.isByOldKey(at.Term):
		return row.Keyed(at.Term.Args[0]).Index(row.Key)
	case t.isKey(at):
		return row.Key
	case at.Term == row.Position && rows.Numbered:
		return row.Element
	case rows.Numbered:
		return t.inside(at)
	case checksBounds(t.module, at.Term):
		return at.Term
	case at.Term.IsComparison() && at.Term.IsShared() && !at.Term.Has(t.isOwnIndex):
		// length(L) > 1 asks about the list, and gives no instance a number.
		return at.Term
	case at.Term == row.Position || t.isOwnIndex(at.Term):
		return t.number(at, row.Position)
	case isArithmetic(at.Term) && t.readsOwnLength(at.Term) && t.computesWithPosition(at.Value().Term):
		return t.number(at, at.Term)
	default:
		return t.inside(at)
	}
}

// numberInProduct returns the element's own number for a term such as count.index % N, where the count is a length times N. It returns nil for any other.
func (t *treatment) numberInProduct(part *term.Term) *term.Term {
	rows := t.d.Rows
	// An index drops a fraction by itself, and a number that is data does not.
	isWhole := part.Function() == "floor" || part.IsBinary("%") && !part.Args[0].IsBinary("/")
	if !isWhole || rows.Made == nil || rows.Made.Locate == nil || rows.Limit != nil {
		return nil
	}
	for _, numbers := range rows.Made.Parts {
		if factor, field := rows.Made.Locate(shape.Read{List: numbers.Term, Index: part}); numbers.Numbers && factor == numbers {
			return field
		}
	}
	return nil
}

// isByOldKey reports a read of another block by the key that the two shared, and that both now change.
func (t *treatment) isByOldKey(part *term.Term) bool {
	if !part.Is(term.OpIndex) || !part.Args[0].Is(term.OpBlock) {
		return false
	}
	other := t.Of(t.module.Loop(t.module.BlockOf(part.Args[0])))
	return other.Converted() && other.Rows == t.d.Rows && t.d.ForEach.SharesOldKeys(t.module, other.ForEach) && term.Equal(part.Args[1], other.ForEach.Old)
}

// isKey reports a term that is computed just as the key is.
func (t *treatment) isKey(at loop.Site) bool {
	rows := t.d.Rows
	if rows.Numbered {
		return rows.Chosen.IsString && term.Equal(at.Term.Substitute(row.Position, row.Element), rows.Key)
	}
	field := t.fallbackFor(at)
	// The fallback was a number, and the key is a string, which only matters to an element without the field.
	same := t.isSet(field) || at.Value().Term != at.Term
	return field != "" && rows.Lone == nil && same && slices.Equal(rows.Chosen.Fields, []string{field}) && (rows.Chosen.IsString || at.Parent().Is(term.OpTemplate))
}

// fallbackFor returns the field that a term reads from the instance's element, with the position as its fallback, or "".
func (t *treatment) fallbackFor(at loop.Site) string {
	field, fallback := t.fieldOr(at)
	if fallback != row.Position && fallback.ArgumentOf("tostring") != row.Position {
		return ""
	}
	return field
}

// fieldOr splits a lookup or a try of a field of the instance's element.
func (t *treatment) fieldOr(at loop.Site) (field string, fallback *term.Term) {
	if at.Term.Function() != "lookup" && at.Term.Function() != "try" {
		return "", nil
	}
	return loop.FieldOr(at.Term.Replace(func(part *term.Term) *term.Term {
		if read := t.reads[part]; read != nil {
			return t.ownElement(read, t.d.Rows.List, row.Element)
		}
		return nil
	}))
}

// isSet reports a field that every element has, for every caller.
func (t *treatment) isSet(field string) bool {
	has := row.Loop{In: t.d.Rows.Elements(), Value: term.Call("can", row.Element.Attr(field))}
	return field != "" && t.module.Always(term.Call("alltrue", has.Term()), isTrueOrUnknown)
}

// needsNoTable reports a number that is only the fallback for a field which is never missing, or which unknown callers can set.
// Nor can a table have lines for keys that are themselves positions.
func (t *treatment) needsNoTable(at loop.Site) bool {
	for around := at.Around; around != nil; around = around.Around {
		if field, _ := t.fieldOr(*around); field != "" && (t.module.Open || t.isSet(field) || t.d.Rows.Key.Holds(row.Position)) {
			return true
		}
	}
	return false
}

// byRow returns a read of the instance's own element, or of a block with the same keys, without the position. It returns nil for any other.
func (t *treatment) byRow(r *loop.Read) *term.Term {
	list, element := t.d.Rows.List, row.Element
	if !r.List.IsShared() {
		return nil
	}
	if list.Made != nil && list.Made.Locate != nil && list.Limit == nil {
		if factor, field := list.Made.Locate(r.Read); factor != nil {
			return orElse(t.ownElement(&loop.Read{Read: shape.Read{List: r.List, Index: row.Position}}, factor, field), func() *term.Term {
				return orElse(t.sibling(r, factor, field, nil), func() *term.Term { return t.besideFactor(r, factor, field) })
			})
		}
	}
	if own := t.ownElement(r, list, element); own != nil {
		t.checkElement(r.Site, own)
		return own
	}
	if lone, steps := loneIndex(r.Index); steps {
		return t.sibling(r, list, element, lone)
	}
	return nil
}

func orElse(first *term.Term, second func() *term.Term) *term.Term {
	if first != nil {
		return first
	}
	return second()
}

// loneIndex reads "flag ? 0 : position", or the position alone, for which lone is nil.
func loneIndex(index *term.Term) (lone *term.Term, ok bool) {
	switch {
	case !index.Is(term.OpCond):
		return nil, index == row.Position
	case index.Args[1] == row.Position:
		return term.Not(index.Args[0]), index.Args[2].IsInt(0)
	default:
		return index.Args[0], index.Args[1].IsInt(0) && index.Args[2] == row.Position
	}
}

// ownElement returns what a read takes from the element of a list, or nil if it is of another list.
func (t *treatment) ownElement(r *loop.Read, list *shape.List, element *term.Term) *term.Term {
	m := t.module
	if lone, ok := loneIndex(r.Index); !ok || lone != nil && !m.Same(lone, list.Lone) || list.Made != nil {
		return nil
	}
	// The one instance has no element if the list is empty, so only a read that had to succeed can move into for_each.
	if list.Lone != nil && !r.IsCertain() {
		return nil
	}
	sources := []struct{ list, element *term.Term }{{list.Term, element}}
	switch {
	case t.d.Rows.Carried && list.Map != nil:
		sources[0].list, sources[0].element = list.Written, list.Map.Index(element)
	case t.d.Rows.Carried:
		return nil
	case list.Map != nil:
		sources = append(sources, struct{ list, element *term.Term }{term.Call("values", list.Map), list.Map.Index(element)})
	case list.Term.Is(term.OpFor) && !list.Term.IsWritten():
		sources[0].list = list.Written
	}
	for _, source := range sources {
		if p, ok := m.ProjectionOf(r.List, source.list); ok {
			return p.Of(source.element)
		}
		// No position reaches past the first of some joined lists.
		if joined := m.Resolve(r.List); joined.Function() == "concat" && m.IsPlain(joined.Args[0]) && m.IsPlain(joined) {
			if p, ok := m.ProjectionOf(joined.Args[0], source.list); ok {
				return p.Of(source.element)
			}
		}
		// These give the list itself wherever it has elements.
		if whole := m.Resolve(source.list); len(whole.Args) == 2 && whole.Args[1].IsEmpty() && m.Same(whole.Args[0], r.List) {
			if whole.Function() == "try" || whole.Function() == "coalesce" && m.Type(r.List).IsListType() {
				return source.element
			}
		}
	}
	return nil
}

// sibling returns the keyed spelling of a read of blocks whose rows are of the same list, or nil.
func (t *treatment) sibling(r *loop.Read, list *shape.List, element, loneIndex *term.Term) *term.Term {
	members, padding := t.module.Members(r)
	var reads []*term.Term
	for _, member := range members {
		other := t.Of(member.Loop)
		if !other.Converted() || !t.isSameList(other.Rows, list) {
			return nil
		}
		// Joined lists line up only where each is empty or whole.
		aligned := t.module.Same(other.Rows.Limit, list.Limit) && t.module.Same(other.Rows.Lone, list.Lone)
		if joined := len(members) > 1 || padding != nil; joined && !aligned {
			return nil
		}
		if other.Rows.Limit != nil && !t.module.Same(other.Rows.Limit, list.Limit) {
			return nil
		}
		key := t.keyOf(other.Rows, r, element, loneIndex)
		if key == nil {
			return nil
		}
		reads = append(reads, member.Of(row.Keyed(term.Block(member.Block.Addr)).Index(key)))
	}
	if padding != nil {
		reads = append(reads, padding)
	}
	if len(reads) > 1 {
		return term.Call("try", reads...)
	}
	return append(reads, nil)[0]
}

func (t *treatment) isSameList(other *Rows, list *shape.List) bool {
	return t.module.Same(other.Term, list.Term)
}

// keyOf returns the key of the instance of another block that a read picks, or nil if no key says that.
func (t *treatment) keyOf(other *Rows, r *loop.Read, element, loneIndex *term.Term) *term.Term {
	m, own := t.module, t.d.Rows
	key := other.keyAt(element)
	if element != row.Element && key.Holds(row.Position) {
		return nil
	}
	if term.Equal(key, own.Key) && (own.Lone == nil || m.Same(own.Lone, other.Lone)) {
		key = row.Key
	}
	switch {
	case loneIndex != nil && !m.Same(loneIndex, own.Lone) && !m.Same(loneIndex, other.Lone):
		return nil
	case other.Lone == nil:
		if own.Lone != nil && !r.IsCertain() {
			return nil
		}
		return key
	case own.Lone != nil:
		if key != row.Key {
			return nil
		}
		return key
	case loneIndex != nil || r.Wraps:
		// Every position comes round to the one instance.
		return shape.Choose(other.Lone, term.String(addr.SharedKey), key)
	default:
		return nil
	}
}

// checksBounds reports a comparison of the position with the length of another list, which may be shorter.
func checksBounds(m *loop.Module, t *term.Term) bool {
	if !t.IsComparison() || t.Name == "==" || t.Name == "!=" || !slices.Contains(t.Args, row.Position) {
		return false
	}
	return slices.ContainsFunc(t.Args, func(side *term.Term) bool { return m.Resolve(side).ArgumentOf("length") != nil })
}

// isOwnIndex reports index(LIST, element) of the instance's own list, which is its position.
func (t *treatment) isOwnIndex(part *term.Term) bool {
	rows := t.d.Rows
	if part.Function() != "index" || len(part.Args) != 2 || !t.module.Same(part.Args[0], rows.Term) {
		return false
	}
	// The index of a secret is a secret, and a number from a table would change that.
	if t.module.Any(rows.Term, func(list cty.Value) bool { return list.HasMarkDeep(addr.Sensitive) }) {
		return false
	}
	read := t.reads[part.Args[1]]
	return part.Args[1] == row.Element || read != nil && t.ownElement(read, rows.List, row.Element) == row.Element
}

// isArithmetic reports a number that is computed from the position and from what all instances share.
func isArithmetic(t *term.Term) bool {
	computes := t.Is(term.OpBinary) && !t.IsComparison() && t.Name != "&&" && t.Name != "||"
	return computes && !slices.ContainsFunc(t.Args, func(arg *term.Term) bool { return arg != row.Position && !arg.IsShared() && !isArithmetic(arg) }) ||
		t.IsShared() && slices.Contains([]string{"ceil", "floor", "length"}, t.Function())
}

// computesWithPosition reports a term that does more with the position than read a list at it.
func (t *treatment) computesWithPosition(value *term.Term) bool {
	return value.Replace(func(part *term.Term) *term.Term {
		if read := t.reads[part]; read != nil && read.Index == row.Position {
			return term.Null()
		}
		return nil
	}).Holds(row.Position)
}

// readsOwnLength reports a term that changes when an element is added to the loop's own list.
func (t *treatment) readsOwnLength(part *term.Term) bool {
	return t.module.Canonical(part).Has(t.isOwnLength)
}

func (t *treatment) isOwnLength(part *term.Term) bool {
	list := part.ArgumentOf("length")
	return list != nil && t.d.Rows.Made == nil && (t.module.Same(list, t.d.Rows.Written) || t.module.SameLength(list, t.d.Count))
}
