package emit

import (
	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// One form is right for every list, guard and value:
//
//	locals { keys = GUARD ? [for i, e in LIST : KEY] : [] }
//	for_each = { for i, key in local.keys : key => VALUE at LIST[i] }
//
// The conditional holds only strings, so it converts nothing, and it protects a
// list that is null. Each other form here is tidier, under a condition that makes the two equal.

// manyInstances is where the form of the code starts to decide what the user's own plans cost. The
// engine evaluates for_each again for each instance, sorting a set each time, and keys() for each element.
const manyInstances = 100

// forEaches returns the for_each of each block. What several would repeat goes into a local.
func (m *module) forEaches(blocks []*block) []*term.Term {
	var unguarded, users term.Map[*int]
	count := func(in *term.Map[*int], t *term.Term) { *in.Once(t, func() *int { return new(int) })++ }
	for _, b := range blocks {
		if !b.isChained() && len(m.listOf(b.Decision).guards) == 0 {
			count(&unguarded, b.forEach())
		}
	}
	terms := make([]*term.Term, len(blocks))
	for i, b := range blocks {
		if b.isChained() {
			// A local that holds the block keeps the old keys, for its other readers.
			if !m.Term(b.Block.ForEach.Expr).Is(term.OpBlock) {
				terms[i] = row.Keyed(term.Block(b.ForEach.Leader.Block.Addr))
			}
			continue
		}
		terms[i] = b.forEach()
		// The map is evaluated without a guard anyway, for another block.
		list := m.listOf(b.Decision)
		if core := b.loop(list, nil); len(list.guards) > 0 && b.Rows.Lone == nil && b.isUniform() {
			if _, shared := unguarded.Get(core); shared {
				count(&users, core)
				terms[i] = list.guards.Around(b.shared(core), term.Object())
			}
		}
		count(&users, terms[i])
	}
	for i, b := range blocks {
		if t := terms[i]; !b.isChained() {
			n, _ := users.Get(t)
			loops := t.Has(func(part *term.Term) bool { return part.Is(term.OpFor) })
			// The numbers come before the ordered keys that repeat them, since they are what a user edits.
			first := b.Rows.Numbered && m.isOrdered(b.Decision)
			if *n > 1 && (loops || t.Size() > longTerm) || loops && b.MostInstances() > manyInstances || first {
				terms[i] = b.shared(t)
			} else if b.ForEach == nil && t.Has(hasLongKey) {
				terms[i] = m.local(b.Decision, change.Definition{Name: m.blockNoun(b.Decision) + "_by_" + b.Rows.By(), Value: t})
			}
		}
	}
	return terms
}

// longTerm is the number of parts from which a for_each is worth a name, if several blocks have it.
const longTerm = 8

// hasLongKey reports a for expression whose key takes several lines, which would bury the arguments of a block.
func hasLongKey(t *term.Term) bool {
	f, ok := t.AsFor()
	return ok && f.Key != nil && f.Key.Size() > 2*longTerm
}

// isChained reports a for_each that is another block, which stays as it is.
func (b *block) isChained() bool { return b.ForEach != nil && b.ForEach.Chained }

func (b *block) shared(forEach *term.Term) *term.Term {
	noun, own, suffix := b.m.noun(b.Decision), b.m.blockNoun(b.Decision), "_map"
	switch {
	case forEach.Function() == "toset":
		suffix = "_set"
	case b.Rows.Numbered:
		suffix = "_numbers"
	case b.form == position:
		suffix = "_positions"
	case b.Rows.By() != words.Last(noun) && b.Rows.Key != row.Element:
		noun, suffix = words.Plural(noun), "_by_"+b.Rows.By()
	}
	return b.m.local(b.Decision, change.Definition{Name: noun + suffix, OtherName: own + suffix, Comment: b.whyNoSet(), Value: forEach})
}

// whyNoSet returns the comment for a map of strings to themselves, which looks like a long way to write toset.
func (b *block) whyNoSet() string {
	if b.form > element || !b.isItemKey() || b.hasNoRepeat() || b.ForEach != nil {
		return ""
	}
	return "Not toset, which would silently drop a repeated element."
}

func (b *block) forEach() *term.Term {
	rows, list := b.Rows, b.m.listOf(b.Decision)
	switch {
	case b.form == own && b.ForEach.Leader != nil:
		return b.overLeader()
	case b.isSet():
		return term.Call("toset", b.members(list))
	case rows.Map != nil && rows.Limit == nil && rows.Lone == nil && b.form <= element:
		return b.wholeMap(list.guards)
	case b.m.sharesKeys(b.Decision):
		return b.overKeys(list)
	case rows.Lone != nil:
		return b.lone(list)
	case len(list.guards) == 0:
		return b.loop(list, nil)
	case b.canFilter(list.guards):
		return b.loop(list, list.guards.All())
	case b.isUniform():
		return list.guards.Around(b.loop(list, nil), term.Object())
	default:
		return b.overKeys(list)
	}
}

// isSet reports that toset is right. It would drop a repeated element without a word, so the element must name its instance.
func (b *block) isSet() bool {
	rows := b.Rows
	if b.form > element || rows.Map != nil || b.Filter() != nil || b.MostInstances() > manyInstances {
		return false
	}
	// OpenTofu rejects the empty set of no type that a guard can make of a computed list.
	typed := len(b.Count.Guards) == 0 || !b.m.Resolve(rows.Term).Is(term.OpCall) || b.m.ElementType(rows.Term).IsPrimitiveType()
	// A caller who passes numbers for names gets the engine's error.
	text := rows.Chosen.IsString || rows.Chosen.SeemsString
	return typed && b.hasNoRepeat() && rows.Key == row.Element && text && (rows.Lone == nil || b.form == keyOnly)
}

// hasNoRepeat reports that a repeated element is the same instance, cannot occur, or fails in another block.
func (b *block) hasNoRepeat() bool {
	return b.Rows.Chosen.Names || b.checked || b.isUsersSet || b.m.IsDistinct(b.Rows.Term)
}

func (b *block) members(list spelled) *term.Term {
	if b.m.sharesKeys(b.Decision) {
		return b.m.keysOf(b.Decision)
	}
	keys := shape.Keyed{List: list.List, Key: row.Element}.Keys()
	// A set needs no detour through a list. But tfeach moves takes toset(L) alone to have had the order of L.
	if inner := keys.ArgumentOf("tolist"); inner != nil && len(list.guards) == 0 {
		if keys = inner; inner.Function() == "toset" {
			keys = term.Call("sort", inner.Args[0])
		}
	}
	return list.guards.Around(keys, term.Tuple())
}

func (b *block) wholeMap(guards shape.Guards) *term.Term {
	whole := b.Rows.Map
	key, value := &term.Binder{Name: "key"}, &term.Binder{Name: words.Iterator(words.NameOf(b.Rows.Written), "value")}
	switch {
	case len(guards) == 0 || b.Rows.Carried && b.m.IsPlain(b.Rows.Written) || b.m.IsUniform(whole):
		return guards.Around(whole, term.Object())
	case b.canFilter(guards):
		return term.For{Counter: key, Element: value, In: whole, Key: key.Term(), Value: value.Term(), If: guards.All()}.Term()
	default:
		return row.Loop{Iterator: "key", In: guards.Around(b.Rows.Term, term.Tuple()), Key: row.Element, Value: b.item()}.Term()
	}
}

func (b *block) loop(list spelled, guard *term.Term) *term.Term {
	l := row.Loop{Iterator: b.iterator(), In: list.Elements(), Key: b.Rows.Key, Value: b.value(), If: b.Filter()}
	if guard != nil {
		l.If = guard
	}
	if b.Rows.Numbered {
		l.Value = row.Element
	}
	// Only a position needs a set to be a list. But tfeach moves takes toset(L) alone to have had the order of L.
	if set := l.In.ArgumentOf("tolist"); set != nil && b.m.Resolve(set).Function() != "toset" && !term.Tuple(l.Key, l.Value, l.If).Holds(row.Position) {
		l.In = set
	}
	return fused(l).Term()
}

// fused returns one loop in place of a loop over a for expression that builds objects.
func fused(l row.Loop) row.Loop {
	inner, ok := l.In.AsFor()
	if !ok || inner.Key != nil || inner.Counter != nil || l.If != nil || l.Value != row.Element || l.Key.Holds(row.Position) {
		return l
	}
	inRow := func(t *term.Term) *term.Term { return t.Substitute(inner.Element.Term(), row.Element) }
	value := inRow(inner.Value)
	key := l.Key.Replace(func(part *term.Term) *term.Term {
		if part.Is(term.OpAttr) && part.Args[0] == row.Element {
			return value.Entry(part.Name)
		}
		if part == row.Element {
			return value
		}
		return nil
	})
	if key.Size() > longTerm {
		return l
	}
	return row.Loop{Iterator: inner.Element.Name, In: inner.In, Key: key, Value: value, If: inRow(inner.If)}
}

// canFilter reports that the guards can be the if of a for expression, which does not protect the list itself.
func (b *block) canFilter(guards shape.Guards) bool {
	// A user's own for_each keeps its conditional, and nested guards would need one inside the if.
	if b.ForEach != nil || len(guards) != 1 && !guards.AreEager() {
		return false
	}
	// A conditional would convert the elements of an untyped list.
	return b.m.needsNoGuard(b.Decision) || !b.isUniform() && b.m.isOptionalRecords(b.Decision)
}

// isUniform reports that a conditional around the map would leave its values as they are.
func (b *block) isUniform() bool {
	switch {
	case b.form == position || b.ForEach != nil || b.Rows.Numbered || b.Rows.Made != nil && b.Rows.Made.Name == "":
		return true
	case !b.value().Holds(row.Element):
		return true
	case b.Rows.Map != nil:
		return b.m.IsUniform(b.Rows.Map)
	case b.Rows.Key == row.Element && b.m.IsOpenTo(b.Rows.Term):
		// What can be a key is a string or a number. Only a caller who mixes the two gets strings for both.
		return true
	default:
		return b.m.IsUniform(b.Rows.Term)
	}
}

func (b *block) lone(list spelled) *term.Term {
	if b.form == keyOnly || !b.isUniform() {
		return b.overKeys(list)
	}
	one := term.Object(term.String(addr.SharedKey), row.At(b.value(), list.Term.Index(term.Int(0)), term.Int(0)))
	return list.guards.Around(shape.Choose(b.Rows.Lone, one, b.loop(list, nil)), term.Object())
}

// overKeys is the general form.
func (b *block) overKeys(list spelled) *term.Term {
	value := row.At(b.value(), list.Term.Index(row.Position), row.Position)
	if b.form == keyOnly || b.isItemKey() {
		value = b.value()
	}
	iterator := "key"
	if b.Rows.Key == row.Element {
		iterator = b.iterator()
	}
	if b.form == keyOnly {
		value = row.Element
	}
	return row.Loop{Iterator: iterator, In: b.m.keysOf(b.Decision), Key: row.Element, Value: value}.Term()
}

// overLeader keeps a loop over another block's instances, which now have the keys.
func (b *block) overLeader() *term.Term {
	f := b.ForEach
	key, element := &term.Binder{Name: "key"}, &term.Binder{Name: f.Iterator}
	loop := term.For{
		Counter: key, Element: element, In: row.Keyed(term.Block(f.Leader.Block.Addr)), Key: key.Term(),
		Value: f.Value.Substitute(row.Element, element.Term()), If: f.Filter.Substitute(row.Element, element.Term()),
	}
	return f.Guards.Around(loop.Term(), term.Object())
}
