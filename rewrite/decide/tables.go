package decide

import (
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/pin"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Table is a table that a block reads by its key.
type Table struct {
	*term.Term
	// Numbers tells a table of numbers from one of picks.
	Numbers bool
}

// pinned describes what a table is to hold.
type pinned struct {
	prefix, holds string
	numbers       bool
	// ofInstances reports that it holds the keys of another block's instances.
	ofInstances bool
	// from is the list that it picks from, or nil.
	from *term.Term
	// value computes an entry from the live position. It is nil where the module cannot.
	value *term.Term
	// line returns the entry for a position among so many instances, or nil if that is not known.
	line func(scope *eval.Scope, position, count int) *term.Term
	// applied, if set, returns the entry that an instance has in the state, given its position there.
	applied func(scope *eval.Scope, one key.Row, position int) *term.Term
}

// pin returns the lookup of the instance's key in a table. It returns nil if there can be no table.
func (t *treatment) pin(at loop.Site, p pinned) *term.Term {
	rows, m := t.d.Rows, t.module
	if t.picksOwnKey(p) {
		if p.ofInstances && !m.Open {
			t.d.RestsOn = append(t.d.RestsOn, p.from)
			return row.Key
		}
		// Keys that travel in a map have lost their positions.
		if !rows.Carried || rows.Map == nil {
			return nil
		}
	}
	// A caller that passes no table needs the live positions to fall back on.
	if m.Open && p.value == nil {
		return nil
	}
	identity := m.Canonical(term.Tuple(rows.Elements(), rows.Key, p.from, p.value))
	table := t.modules[m].tables.Once(identity, func() *term.Term { return t.place(at, p) })
	switch {
	case rows.Chosen.Private && !t.PublishValues:
		t.reason = privateKeys(rows)
	case table != nil:
		if entry := (Table{table, p.numbers}); !slices.Contains(t.d.Tables, entry) {
			t.d.Tables = append(t.d.Tables, entry)
		}
		if p.from != nil {
			t.d.RestsOn = append(t.d.RestsOn, p.from)
		}
		return table.Index(row.Key)
	case !at.IsCosmetic():
		t.reason = finding(addr.DeploymentsDisagree, "The position is data in %s, and no one table beside the list fits every instance of the module.", at.Label()).
			WithFix(addr.FixLive)
	}
	return nil
}

// picksOwnKey reports a table that would map each key to itself. The list that it picks from is then
// the block's own by another way, so it needs none.
func (t *treatment) picksOwnKey(p pinned) bool {
	most := 0
	for scope, rows := range t.d.Rows.Chosen.Rows {
		for _, one := range rows {
			name, _ := one.Key.Name()
			if p.numbers || !term.Equal(p.line(scope, one.Position, len(rows)), term.String(name)) {
				return false
			}
		}
		most = max(most, len(rows))
	}
	return most > 1
}

func (t *treatment) place(at loop.Site, p pinned) *term.Term {
	rows := t.d.Rows
	table := pin.Table{
		Lists: rows.Origins(), Noun: words.Element(words.NameOf(rows.Origins()[0])), Prefix: p.prefix, Holds: p.holds, Lines: map[*eval.Scope][]pin.Line{},
		Type: term.Call("map", term.Builtin("string")), Fields: rows.Chosen.Fields,
	}
	if table.Noun == "" {
		table.Noun = rows.Iterator
	}
	if rows.IsPlain() && t.filter() == nil && t.module.VariableOf(rows.Term) != nil {
		table.Key = rows.Key
	}
	// The lines are for combinations, and not for the elements of one list.
	if table.OfBlock = rows.Made != nil; table.OfBlock {
		table.Noun = words.OfBlock(t.lead().Block.Addr, false)
	}
	// A block is often named after its list.
	if strings.Contains(table.Prefix, table.Noun) {
		table.Prefix = ""
	}
	if table.Numbers = p.numbers; p.numbers {
		table.Type = term.Call("map", term.Builtin("number"))
	}
	if !at.IsCosmetic() {
		table.Feeds = at.Label()
	}
	// Such a table is for one block, and another block's may have the same list and argument.
	if p.prefix != "" && table.Feeds != "" {
		table.Feeds += " of " + t.d.Block.Addr.String()
	}
	// A port's number is the port.
	if p.numbers && words.IsPort(table.Noun) {
		table.Holds = "offsets"
	}
	// Other callers have other elements to pick from, and other instances.
	if p.from != nil && (t.module.VariableOf(p.from) != nil || t.module.Open && p.ofInstances) {
		table.Lists = append(table.Lists, p.from)
	}
	if p.value != nil {
		table.Live = row.Loop{Iterator: rows.Iterator, In: rows.Elements(), Key: rows.Key, Value: p.value, If: t.filter()}.Term()
		// The local is evaluated where the blocks are switched off too.
		if guards := t.d.Count.Guards; len(guards) > 0 && !t.module.CanIterate(rows.Elements(), guards.All()) || p.from != nil {
			table.Live = term.Call("try", table.Live, term.Object())
		}
	}
	for scope, known := range rows.Chosen.Rows {
		lines, ok := t.lines(p, scope, known)
		if !ok && !t.d.isOff(scope) && !t.module.MayLack(scope) {
			return nil
		}
		table.Lines[scope] = lines
	}
	return pin.Place(&t.Changes, t.module.Module, table)
}
