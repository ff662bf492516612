package emit

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// form is what each.value holds. Where several are right, the first is the tidiest.
type form uint8

const (
	// keyOnly needs nothing beyond each.key.
	keyOnly form = iota
	// element is toset(L), a map as it is, or { for e in L : KEY => e }.
	element
	// record is { for i, e in L : KEY => { zone = Z[i] } }, with index = i if the position is read too.
	record
	// position is the general lowering: { for i, e in L : KEY => { index = i } }.
	position
	// own is a value that the user's own for_each had.
	own
)

// indexField names the position, which a bare each.value would not.
const indexField = "index"

// block is a converted loop on its way to text.
type block struct {
	*decide.Decision
	m    *module
	form form
	// fields holds the names and values of a record, in turn.
	fields []*term.Term
	// aliases holds reads that need no field, each with the read that has the same value.
	aliases [][2]*term.Term
	// checked reports that another block with the same keys fails on a duplicate, so that this one need not.
	checked bool
	// isUsersSet reports that the user's own for_each of another block takes the list as a set.
	isUsersSet bool
}

// spellBlocks gives each converted block its for_each and its body.
func (m *module) spellBlocks() {
	m.nameCuts()
	blocks := make([]*block, len(m.converted))
	// A block that needs only keys takes the form of another with the same keys, so that one local serves both.
	var richest term.Map[*form]
	var checked term.Map[bool]
	for i, d := range m.converted {
		blocks[i] = &block{Decision: d, m: m}
		blocks[i].form = blocks[i].needs()
		if shared := richest.Once(guardedKeys(d), func() *form { return new(form) }); blocks[i].form != record && blocks[i].form != own {
			*shared = max(*shared, blocks[i].form)
		}
		if (blocks[i].form == record || blocks[i].form == position) && d.Filter() == nil {
			checked.Once(guardedKeys(d), func() bool { return true })
		}
	}
	var usersSets term.Map[bool]
	for _, other := range m.Blocks {
		if other.ForEach != nil {
			if list := m.Canonical(m.Term(other.ForEach.Expr)).ArgumentOf("toset"); list != nil {
				usersSets.Once(list, func() bool { return true })
			}
		}
	}
	for _, b := range blocks {
		b.checked, _ = checked.Get(guardedKeys(b.Decision))
		b.isUsersSet, _ = usersSets.Get(m.Canonical(b.Rows.Term))
		if shared, _ := richest.Get(guardedKeys(b.Decision)); b.form == keyOnly && !b.isSet() {
			b.form = *shared
		}
		if b.isSet() {
			m.sets.Once(guardedKeys(b.Decision), func() bool { return true })
		}
	}
	for i, forEach := range m.forEaches(blocks) {
		for _, argument := range m.ArgumentsOf(blocks[i].Block) {
			if body := blocks[i].Bodies[argument]; body != nil {
				m.terms[argument] = blocks[i].spell(body)
			} else if argument.Place == flow.Repetition && forEach != nil {
				if m.terms[argument] = forEach; !forEach.IsReference() {
					m.comments[argument] = blocks[i].whyNoSet()
				}
			}
		}
	}
}

// item returns the term for what each.value holds in the element form: a map's value, or else the element.
func (b *block) item() *term.Term {
	if b.Rows.Map != nil {
		return b.Rows.Map.Index(row.Element)
	}
	return row.Element
}

func (b *block) bodies() *term.Term {
	var bodies []*term.Term
	for _, site := range b.Body {
		bodies = append(bodies, b.Bodies[site.Argument])
	}
	return term.Tuple(bodies...)
}

// needs returns the least that each.value must hold.
func (b *block) needs() form {
	if b.ForEach.KeepsValue() {
		return own
	}
	bodies := b.bodies()
	readsItem := bodies.Holds(b.item()) && (b.Rows.Map != nil || !b.Rows.KeyIsElement())
	if readsItem && !b.isItemKey() {
		b.addField(b.item(), b.itemName())
	}
	for _, r := range b.Live {
		if b.fitsRecord(r) {
			b.addRead(r)
			bodies = bodies.Substitute(r.Term, term.Null())
		}
	}
	switch {
	case bodies.Holds(row.Position) && readsItem && len(b.fields) == 2 && b.Rows.Map == nil && b.Rows.Key != row.Element && b.hasKeyList():
		// index() finds the position, so each.value can stay the element.
		return element
	case bodies.Holds(row.Position) && !b.isWorthRecord():
		return position
	case bodies.Holds(row.Position):
		b.addField(row.Position, indexField, "position")
		return record
	case b.bodies().Holds(row.Position):
		return record
	case readsItem:
		return element
	default:
		return keyOnly
	}
}

// hasKeyList reports a local with the keys in order, that is short enough to search for each instance.
func (b *block) hasKeyList() bool {
	return b.m.sharesKeys(b.Decision) && b.MostInstances() <= manyInstances
}

// isItemKey reports that each.key can stand for the element, where each.value holds something else.
func (b *block) isItemKey() bool {
	rows := b.Rows
	return rows.Map == nil && (rows.KeyIsElement() || rows.Key == row.Element && rows.Chosen.SeemsString && rows.Lone == nil)
}

// isWorthRecord reports that a block which needs its position has fields to put beside it, in a for_each that stays plain.
// Blocks over a list of keys that tfeach puts together do better to share one map of positions.
func (b *block) isWorthRecord() bool {
	if len(b.fields) == 0 || b.Rows.Made != nil && b.Rows.Made.Name == "" || b.Rows.Lone != nil {
		return false
	}
	// A conditional would give the records one type.
	return len(b.Count.Guards) == 0 || b.isUniform() || b.canFilter(b.Count.Guards)
}

func (b *block) itemName() string {
	name := b.Rows.Iterator
	if b.Rows.Map != nil {
		name = words.Iterator("", words.NameOf(b.Rows.Written))
	}
	// each.value.value says nothing.
	if name == "value" {
		return "item"
	}
	return name
}

// iterator names the element in the for_each. A name that fits another list's field as well would mislead.
func (b *block) iterator() string {
	if b.form == record && b.Rows.Key == row.Element {
		if field := b.value().Entry(b.Rows.Iterator); field != nil && field != row.Element {
			return "key"
		}
	}
	return b.Rows.Iterator
}

// fitsRecord reports that a read of a parallel list can move into for_each:
// it cannot fail there unless it did before, and no conditional converts its values.
func (b *block) fitsRecord(r *loop.Read) bool {
	simple := r.Index == row.Position && r.List.IsShared() && r.IsCertain() && words.NameOf(r.List) != ""
	plain := b.m.IsPlain(r.List) || len(b.Count.Guards) == 0 && b.Rows.Lone == nil
	// Under -refresh-only a list of ids lacks the instances that are not yet applied, even one that a caller passes.
	ofInstances := len(b.m.BlocksWithin(r.List)) > 0 || b.m.Any(r.List, isFromBlock)
	// An override can replace the argument that made the read certain.
	return simple && len(b.Block.Parts) == 1 && !ofInstances && plain
}

// isFromBlock reports a value that waits for a resource, a data source or a module, and not only for a root's variable.
func isFromBlock(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if symbol, ok := eval.SymbolOf(part); ok && symbol.Origin.IsBlock() {
			return true
		}
	}
	return false
}

// addRead puts an element of a parallel list in the record.
func (b *block) addRead(r *loop.Read) {
	// Where L[i] must succeed, element(L, i) is the same.
	for _, other := range b.Live {
		if r.Wraps && !other.Wraps && b.m.Same(other.List, r.List) && b.fitsRecord(other) {
			b.addRead(other)
			b.aliases = append(b.aliases, [2]*term.Term{r.Term, other.Term})
			return
		}
	}
	list := words.NameOf(r.List)
	names := []string{words.Field(list, r.Feeds), words.Element(list)}
	// A field that has the name of the iterator would read as if it were the key.
	if names[0] == b.Rows.Iterator {
		names = names[1:]
	}
	b.addField(r.Term, names...)
}

// addField puts a value in the record, once, under the first of some names that is free, or else the last with a number.
// The engine takes an object with two fields of one name, and drops the first.
func (b *block) addField(value *term.Term, names ...string) {
	taken := map[string]bool{}
	for field := range slices.Chunk(b.fields, 2) {
		if term.Equal(field[1], value) {
			return
		}
		name, _ := field[0].AsString()
		taken[name] = true
	}
	name, last := names[0], names[len(names)-1]
	for n := 1; taken[name]; n++ {
		if n < len(names) {
			name = names[n]
		} else {
			name = last + strconv.Itoa(n-len(names)+2)
		}
	}
	b.fields = append(b.fields, term.String(name), value)
}

// value returns what the for_each gives each key.
func (b *block) value() *term.Term {
	switch b.form {
	case own:
		return b.ForEach.Value
	case position:
		return term.Object(term.String(indexField), row.Position)
	case record:
		return term.Object(b.fields...)
	default:
		return b.item()
	}
}

// spell puts each.key and each.value in place of the placeholders in a body.
func (b *block) spell(body *term.Term) *term.Term {
	for _, alias := range b.aliases {
		body = body.Substitute(alias[0], alias[1])
	}
	return body.Replace(func(part *term.Term) *term.Term {
		for i := 1; b.form == record && i < len(b.fields); i += 2 {
			if name, _ := b.fields[i-1].AsString(); term.Equal(part, b.fields[i]) {
				return term.EachValue.Attr(name)
			}
		}
		switch {
		case part == row.Key:
			return term.EachKey
		case part == row.Position:
			return b.livePosition()
		case term.Equal(part, b.item()) && b.form <= element && b.isItemValue():
			return term.EachValue
		case part != row.Element:
			return nil
		case b.Rows.KeyIsElement() || b.isItemKey():
			return term.EachKey
		case b.Rows.Numbered:
			return term.EachValue
		default:
			return b.m.listOf(b.Decision).Term.Index(b.livePosition())
		}
	})
}

// isItemValue reports that each.value is the item although the block needs only keys.
func (b *block) isItemValue() bool { return b.form == element || b.Rows.Map == nil }

func (b *block) livePosition() *term.Term {
	if b.form == position {
		return term.EachValue.Attr(indexField)
	}
	return term.Call("index", b.m.keysOf(b.Decision), term.EachKey)
}
