package emit

import (
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// A reference to a converted block reads its instances in their old order:
//
//	aws_instance.web[*].id
//	[for name in var.names : aws_instance.web[name].id if contains(keys(aws_instance.web), name)]
//
// values() would sort them by key. The filter lets plan -refresh-only and
// -target work while an element is not yet applied.
const (
	orderComment = "In list order. The filter keeps -target and -refresh-only working."
	keysComment  = "The keys in list order, which a map would lose."
)

// spelled is a loop's list as the converted code has it, and the guards that must still stand around it.
type spelled struct {
	*shape.List
	guards shape.Guards
}

// listOf gives a list that tfeach puts together its local.
func (m *module) listOf(d *decide.Decision) spelled {
	rows, guards := d.Rows, d.Count.Guards
	// Where the number is 0, the list may be no list at all.
	if rows.Limit != nil && !m.isTotal(d) && (len(guards) == 0 || m.countsNone(d)) {
		guards = append(slices.Clip(guards), shape.Guard{Term: term.Binary(d.Count.Size, ">", term.Int(0))})
	}
	list, value := *rows.List, rows.Term
	if cut, ok := m.cuts.Get(rows.Elements()); ok && rows.Limit != nil {
		list.Term, list.Limit = cut, nil
		return spelled{&list, guards}
	}
	if rows.Made == nil {
		if value.Is(term.OpFor) && !value.IsWritten() && len(guards) == 0 {
			list.Term = m.local(d, change.Definition{Name: m.noun(d) + "_list", OtherName: m.blockNoun(d) + "_list", Value: value})
		}
		return spelled{&list, guards}
	}
	// The local is evaluated where the guards are off too, and could fail there.
	if len(guards) > 0 && !m.needsNoGuard(d) {
		if value, _ = rows.Made.Join(rows.Parts, guards); rows.Limit == nil && rows.Lone == nil {
			guards = nil
		}
	}
	local := change.Definition{Name: rows.Made.Name, OtherName: m.blockNoun(d) + "_" + words.Last(rows.Made.Name), Value: value}
	if local.Name == "" {
		local.Name, local.OtherName = m.madeNoun(d)+"_keys", m.blockNoun(d)+"_keys"
	}
	list.Term = m.local(d, local)
	return spelled{&list, guards}
}

// nameCuts gives a local to each list that is cut to a computed length, where more than its for_each reads it.
func (m *module) nameCuts() {
	for _, d := range m.converted {
		rows := d.Rows
		if rows.Limit == nil || rows.Limit.IsReference() || rows.Made != nil || rows.Map != nil || !m.isReadAgain(d) {
			continue
		}
		// The local is evaluated where the guards are off too.
		if len(m.listOf(d).guards) > 0 {
			continue
		}
		m.cuts.Once(rows.Elements(), func() *term.Term {
			cut := rows.List
			if count := m.Term(d.Block.Repetition().Expr); count.Is(term.OpLocal) && m.Same(count, rows.Limit) {
				cut = cut.CutTo(count)
			}
			owner := words.Singular(words.OfBlock(d.Block.Addr, false))
			if strings.Contains(owner, rows.Iterator) {
				owner = "used"
			}
			return m.local(d, change.Definition{Name: owner + "_" + words.Plural(rows.Iterator), Value: cut.Elements()})
		})
	}
}

// isReadAgain reports that an ordered list or a table of positions loops over the elements of a block too.
func (m *module) isReadAgain(d *decide.Decision) bool {
	isTable := func(part *term.Term) bool {
		definition := m.draft.Changes.Of(part)
		return definition != nil && definition.Value.Holds(d.Rows.Elements())
	}
	return m.isOrdered(d) || (&block{Decision: d}).bodies().Has(isTable)
}

// withCuts returns a term with its local in place of each list inside it that is cut, flattened or joined.
func (m *module) withCuts(t *term.Term) *term.Term {
	return t.MapArgs(func(arg *term.Term) *term.Term {
		if arg.Function() == "slice" {
			if cut, ok := m.cuts.Get(arg); ok {
				return cut
			}
		}
		if arg.Function() == "flatten" || arg.Function() == "concat" {
			if local, ok := m.locals.Get(arg); ok {
				return local
			}
		}
		return m.withCuts(arg)
	})
}

// countsNone reports a scope in which a loop's guards hold and its number is 0.
func (m *module) countsNone(d *decide.Decision) bool {
	return m.Any(d.Count.Guards.Around(term.Binary(d.Count.Size, "==", term.Int(0)), term.Bool(false)), facts.IsTrue)
}

// isTotal reports that the keys can be computed in every scope, whatever the guards say.
func (m *module) isTotal(d *decide.Decision) bool {
	rows := d.Rows
	if rows.Limit != nil && m.HasNullDefault(rows.Written) {
		return false
	}
	return !slices.ContainsFunc(m.Scopes, func(scope *eval.Scope) bool {
		_, known := rows.Chosen.Rows[scope]
		waiting := rows.Chosen.Unknown[scope]
		return !known && (waiting == nil || waiting.Cause == eval.UntilApply || !m.MayLack(scope))
	})
}

// needsNoGuard reports that a loop's list can be iterated whatever its guards say.
func (m *module) needsNoGuard(d *decide.Decision) bool {
	guards := d.Count.Guards
	if len(guards) == 0 {
		return d.Rows.Limit == nil || m.isTotal(d)
	}
	measuredAnyway := d.Rows.Measured && d.Rows.Made != nil
	return m.isTotal(d) && d.Rows.Limit == nil && (guards.AreEager() || measuredAnyway || m.CanIterate(d.Rows.Term, guards.All()))
}

// isSimple reports that an ordered list can read the user's list directly, and spell the key itself.
func (m *module) isSimple(d *decide.Decision) bool {
	start, _ := d.Rows.Key.Path()
	short := start == row.Element && d.Rows.Lone == nil && d.MostInstances() <= manyInstances
	return short && (len(m.listOf(d).guards) == 0 || m.needsNoGuard(d) || m.isOptionalRecords(d))
}

// isOptionalRecords reports a published module's list of objects that callers leave at its default when they
// have no use for it, so that it can be iterated without its guard. One who passes null instead gets an error.
// A local that builds such a list from inputs is evaluated whatever the guard says, and is never null.
func (m *module) isOptionalRecords(d *decide.Decision) bool {
	list := d.Rows.Term
	input, made := m.VariableOf(list), m.Resolve(list)
	optional := input != nil && !input.Required() && !m.HasNullDefault(list)
	built := list.Is(term.OpLocal) && (made.Is(term.OpFor) || made.Function() == "flatten") && len(m.BlocksWithin(list)) == 0
	if !m.Open || d.Rows.Key == row.Element || !optional && !built {
		return false
	}
	// A guard that reads the list may be there to protect it.
	return m.isTotal(d) && !m.Canonical(d.Count.Guards.All()).Holds(m.Canonical(list))
}

// sharesKeys reports that a local holds the ordered keys anyway, so that the for_each need not repeat them or their guards.
func (m *module) sharesKeys(d *decide.Decision) bool {
	if d.ForEach != nil || d.Rows.Numbered || !m.isOrdered(d) || m.isSimple(d) || m.isSorted(d) {
		return false
	}
	return m.draft.Changes.Of(m.keysOf(d)) != nil
}

// isOrdered reports that something reads in order the instances of this loop, or of another with the same keys.
func (m *module) isOrdered(d *decide.Decision) bool {
	_, ordered := m.orderedKeys.Get(guardedKeys(d))
	return ordered
}

func guardedKeys(d *decide.Decision) *term.Term {
	return d.Count.Guards.Around(d.Rows.Keys(), term.Tuple())
}

// isSorted reports that the order of the list is that of the keys, for any input.
func (m *module) isSorted(d *decide.Decision) bool {
	rows := d.Rows
	return rows.Lone == nil && (rows.Map != nil || rows.Key == row.Element && rows.Made == nil && m.IsSorted(rows.Term))
}

// keysOf returns a short term for the keys in order, as strings. It is empty where the guards are off.
func (m *module) keysOf(d *decide.Decision) *term.Term {
	list, keyed := m.listOf(d), d.Rows.Keyed
	keyed.List, keyed.Key = list.List, m.textKey(d)
	local := change.Definition{Value: list.guards.Around(keyed.Keys(), term.Tuple())}
	if local.Value.IsReference() {
		return local.Value
	}
	if local.Name, local.OtherName = m.keysName(d); d.Rows.Key != row.Element && m.isOrdered(d) {
		local.Comment = keysComment
	}
	return m.local(d, local)
}

func instances(d *decide.Decision) *term.Term { return row.Keyed(term.Block(d.Block.Addr)) }

func isPresent(d *decide.Decision, key *term.Term) *term.Term {
	return term.Call("contains", term.Call("keys", instances(d)), key)
}

// textKey returns the key of a row as a string.
func (m *module) textKey(d *decide.Decision) *term.Term {
	if _, isSet := m.sets.Get(guardedKeys(d)); isSet || d.Rows.Chosen.IsString {
		return d.Rows.Key
	}
	return term.Call("tostring", d.Rows.Key)
}

// orderedList returns the instances in their old order, with each, which is made of term.Item, read from every one.
// It is filtered unless all are sure to be there.
func (m *module) orderedList(d *decide.Decision, each *term.Term, complete bool) *term.Term {
	rows := d.Rows
	l, key, text := row.Loop{Iterator: "key"}, row.Element, row.Element
	if rows.Key == row.Element {
		l.Iterator = rows.Iterator
	}
	if m.isSimple(d) {
		l.Iterator, l.In, key, text = rows.Iterator, m.listOf(d).Elements(), rows.Key, m.textKey(d)
	} else {
		l.In = m.keysOf(d)
	}
	switch l.Value = each.Substitute(term.Item, instances(d).Index(key)); {
	case complete:
	case d.MostInstances() > manyInstances:
		l.In = term.Call("matchkeys", l.In, l.In, term.Call("keys", instances(d)))
	default:
		l.If = isPresent(d, text)
	}
	return l.Term()
}

// listLocal returns the local that holds the instances in their old order.
func (m *module) listLocal(d *decide.Decision) *term.Term {
	value, comment := term.Call("values", instances(d)), ""
	if !m.isSorted(d) {
		value, comment = m.orderedList(d, term.Item, false), orderComment
	}
	if wasList(d) {
		value = term.Call("tolist", value)
	}
	if m.isSorted(d) {
		return value
	}
	name, other := m.listName(d)
	local := m.local(d, change.Definition{Name: name, OtherName: other, Comment: comment, Value: value})
	m.lists[m.draft.Changes.Of(local)] = d
	return local
}

// wasList reports that Terraform gave the instances as a list, and not as a tuple.
func wasList(d *decide.Decision) bool {
	return d.Block.Addr.Mode == addr.Call && d.ForEach == nil && slices.ContainsFunc(d.Module.Scopes, func(scope *eval.Scope) bool {
		return hasTypedOutputs(scope.Callee(d.Block))
	})
}

func hasTypedOutputs(m *source.Module) bool { return m != nil && m.HasTypedOutputs() }

// byOldKey returns the local that holds the instances of a for_each under the keys that they had.
func (m *module) byOldKey(d *decide.Decision) *term.Term {
	rows, list := d.Rows, m.listOf(d)
	l := row.Loop{Iterator: rows.Iterator, In: list.Elements(), Key: d.ForEach.Old, Value: instances(d).Index(rows.Key), If: isPresent(d, m.textKey(d))}
	// An element that the filter drops need have no key.
	if filter := d.Filter(); filter != nil && d.ForEach.Leader == nil {
		l.If = term.Cond(filter, l.If, term.Bool(false))
	}
	suffix := "_by_position"
	if d.ForEach.Keyed {
		suffix = "_by_old_key"
	}
	return m.local(d, change.Definition{Name: m.blockNoun(d) + suffix, Value: list.guards.Around(l.Term(), term.Object())})
}

// keptOrder reports that values() of a block keyed by position was in list order: "10" sorts before "2".
func keptOrder(d *decide.Decision) bool {
	if d.Module.Open || d.ForEach.Old != row.Position {
		return false
	}
	for _, rekeying := range d.Rekeyings {
		if !slices.IsSortedFunc(rekeying.Old, addr.Key.Compare) {
			return false
		}
	}
	return true
}
