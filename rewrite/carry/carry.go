// Package carry gives keys to a list of values that are unknown until apply, from what they belong to.
//
//	subnet_ids = aws_subnet.private[*].id
//	policies   = ["arn:aws:iam::aws:policy/ReadOnly", aws_iam_policy.app.arn]
//
// become
//
//	subnet_ids = { for key, subnet in aws_subnet.private : key => subnet.id }
//	policies   = { ReadOnly = "arn:aws:iam::aws:policy/ReadOnly", app = aws_iam_policy.app.arn }
//
// It follows the list back through locals, concat, outputs and inputs. An
// output gets a keyed one beside it. An input becomes a map where nothing else
// needs the list, and otherwise a map goes beside it.
package carry

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// View is a list, seen with a key for each element.
type View struct {
	// Map is the elements by key, and Keys the keys in the list's order, both as the converted code has them.
	Map, Keys *term.Term
	// Known holds the keys in the list's order, in each scope where they are known.
	Known map[*eval.Scope][]addr.Key
	// By says what the keys are, as in "by_name". Private reports that git does not hold them.
	By      string
	Private bool
	// Fields names the parts of a key that is made of fields.
	Fields []string
	// Described says what the keys are, where neither By nor Fields does.
	Described string
	// Written reports elements that the user writes out. They are rewritten in place, so there are no Keys.
	Written bool
	// rebuilt reports a Map that repeats the user's own loop, and so should take its place.
	rebuilt bool
	// byID reports ids that are their own keys.
	byID bool
}

// IsSorted reports that the map has its values in the order of the list, in every scope.
func (v *View) IsSorted() bool {
	for _, keys := range v.Known {
		if !slices.IsSortedFunc(keys, addr.Key.Compare) {
			return false
		}
	}
	return true
}

// Carrier makes views.
type Carrier struct {
	Changes *change.Set
	// Converted returns the view of a converted block's instances, with no Map, and nil for any other block.
	Converted func(*facts.Module, *source.Block) *View

	shared map[name]*View
	busy   map[*term.Term]bool
}

// name is an input, a local or an output that has a view.
type name struct {
	module *facts.Module
	kind   change.Kind
	name   string
}

// Readers reports the arguments that will read the view in place of the list.
type Readers func(*flow.Argument) bool

// Nobody stands for no readers: the list itself stays as it is.
func Nobody(*flow.Argument) bool { return false }

// View returns the view of a list, or nil if its elements cannot all be named.
func (c *Carrier) View(m *facts.Module, list *term.Term, readers Readers) *View {
	if c.busy == nil {
		c.busy, c.shared = map[*term.Term]bool{}, map[name]*View{}
	}
	// An output can be passed back to its own module.
	if c.busy[list] {
		return nil
	}
	c.busy[list] = true
	defer delete(c.busy, list)

	v := c.build(m, list, readers)
	if v == nil {
		return nil
	}
	for _, keys := range v.Known {
		if len(slices.Compact(slices.SortedFunc(slices.Values(keys), addr.Key.Compare))) < len(keys) {
			return nil
		}
	}
	return v
}

func (c *Carrier) build(m *facts.Module, list *term.Term, readers Readers) *View {
	if call, output := m.OutputOf(list); call != nil {
		return c.output(m, call, output)
	}
	if projections := m.Projections(list); len(projections) > 1 && !list.Is(term.OpLocal) {
		return project(c.View(m, projections[1].Base, readers), projections[1])
	}
	switch {
	case list.Is(term.OpBlock):
		return c.instances(m, m.BlockOf(list))
	case list.ArgumentOf("values").Is(term.OpBlock):
		return keyedAlready(m, list.Args[0])
	case list.Is(term.OpLocal):
		return c.local(m, list, readers)
	case list.Is(term.OpVariable):
		return c.input(m, list, readers)
	case list.Is(term.OpTuple):
		return written(m, list)
	case list.Is(term.OpCond):
		return choose(m, list.Args[0], c.orKnown(m, list.Args[1], readers), c.orKnown(m, list.Args[2], readers))
	case list.Function() == "concat":
		return c.concat(m, list.Args, readers)
	default:
		if v := inOrder(m, list); v != nil {
			return v
		}
		return c.mapped(m, list, readers)
	}
}

// mapped returns the view of [for x in LIST : VALUE], which is the same loop over the map of LIST.
func (c *Carrier) mapped(m *facts.Module, list *term.Term, readers Readers) *View {
	f, ok := list.AsFor()
	// A counter would become the key, and a filter would drop some of the keys that are known.
	if !ok || f.Key != nil || f.Counter != nil || f.If != nil {
		return nil
	}
	base := c.View(m, f.In, readers)
	if base == nil {
		return nil
	}
	v := *base
	if inner, isLoop := base.Map.AsFor(); isLoop {
		inner.Value = f.Value.Substitute(f.Element.Term(), inner.Value)
		f = inner
	} else {
		f.Counter, f.In = &term.Binder{Name: "key"}, base.Map
		f.Key = f.Counter.Term()
	}
	v.Map, v.rebuilt = f.Term(), true
	return &v
}

// orKnown returns the view of a list that stands beside others. If its elements are known at plan time, they are their own keys.
func (c *Carrier) orKnown(m *facts.Module, list *term.Term, readers Readers) *View {
	known := keyedBy(m, list, row.Loop{Iterator: words.Iterator(words.NameOf(list)), In: list, Key: row.Element, Value: row.Element})
	// An empty list passes for one of keys, whatever it may come to hold.
	if element := m.ElementType(list); m.ListsComputed(list) || !element.IsPrimitiveType() && element != cty.DynamicPseudoType {
		known = nil
	}
	// A template that hands on its input has callers of its own, who can pass the map.
	if m.IsExample() && len(m.Callers) > 0 && list.Is(term.OpVariable) {
		return cmp.Or(c.View(m, list, readers), known)
	}
	// A list of the user's own making stays as it is, unless it is written where the map goes.
	if known != nil && !list.Is(term.OpTuple) && !m.Open && len(m.BlocksWithin(list)) == 0 {
		return known
	}
	// What unknown callers put into the list is no better as a key here than it was further in.
	if v := c.View(m, list, readers); v != nil || m.IsOpenTo(list) {
		return v
	}
	// What a module that tfeach cannot read gives may well be unknown until apply.
	if known != nil && len(known.Known) == 0 && len(m.BlocksWithin(list)) > 0 {
		return nil
	}
	return known
}

// keyedBy returns the view that a loop makes of a list, or nil if a key is not known at plan time.
func keyedBy(m *facts.Module, list *term.Term, l row.Loop) *View {
	v := &View{Map: l.Term(), Keys: row.Loop{Iterator: l.Iterator, In: l.In, Value: l.Key}.Term(), Known: map[*eval.Scope][]addr.Key{}}
	if l.Key == row.Element && m.IsList(l.In) {
		v.Keys = l.In
	}
	v.byID = l.In == list && l.Key == row.Element && m.HoldsIDs(list)
	if !list.IsShared() {
		return nil
	}
	for _, scope := range m.Scopes {
		keys := m.Value(scope, v.Keys)
		if symbol := eval.WorstSymbol(keys); symbol != nil && symbol.Cause == eval.UntilApply || keys.HasMarkDeep(addr.Sensitive) {
			return nil
		}
		if eval.IsSequence(keys) && !eval.HasSymbol(keys) {
			v.Known[scope], v.Private = []addr.Key{}, v.Private || keys.HasMarkDeep(addr.Private)
			for _, key := range eval.Values(keys) {
				text, _ := facts.Text(key)
				v.Known[scope] = append(v.Known[scope], addr.StringKey(text))
			}
		}
	}
	return v
}

// numbered keys a list by its positions. It is the last resort, for an example of a published module whose list nothing names.
func numbered(m *facts.Module, list *term.Term, input string) *View {
	key := term.Template(term.String(words.Element(input)+"_"), row.Position)
	l := row.Loop{Iterator: words.Iterator(input), In: list, Key: key, Value: row.Element}
	v := keyedBy(m, list, l)
	if v == nil {
		v = &View{Map: l.Term()}
	}
	v.Keys = nil
	return v
}

func (c *Carrier) instances(m *facts.Module, block *source.Block) *View {
	if block == nil {
		return nil
	}
	v := c.Converted(m, block)
	if v != nil {
		v.Map = row.Keyed(term.Block(block.Addr))
	}
	return v
}

// keyedAlready returns the view of values(BLOCK), for a block that has for_each.
func keyedAlready(m *facts.Module, block *term.Term) *View {
	v := keyedBy(m, block, row.Loop{In: term.Call("keys", block), Key: row.Element, Value: row.Element})
	if v != nil {
		v.Map, v.Keys = block, term.Call("keys", block)
	}
	return v
}

// inOrder returns the view of [for x in LIST : BLOCK[KEY].id], as an earlier conversion wrote it.
func inOrder(m *facts.Module, list *term.Term) *View {
	f, ok := list.AsFor()
	instance, _ := f.Value.Path()
	if !ok || m.Mapped(list) == nil || f.Counter != nil || !instance.Is(term.OpIndex) || !instance.Args[0].Is(term.OpBlock) {
		return nil
	}
	inRow := func(t *term.Term) *term.Term { return t.Substitute(f.Element.Term(), row.Element) }
	return keyedBy(m, list, row.Loop{Iterator: f.Element.Name, In: f.In, Key: inRow(instance.Args[1]), Value: inRow(f.Value), If: inRow(f.If)})
}

// project returns the view of a field of each element.
func project(base *View, p facts.Projection) *View {
	if base == nil || p.Each == row.Element {
		return base
	}
	noun := words.Iterator(words.NameOf(p.Base))
	if p.Base.Is(term.OpBlock) {
		noun = words.Iterator("", words.Noun(p.Base.Block), p.Base.Block.Name)
	}
	v := *base
	// In a loop over a map the counter is the key.
	key, element := &term.Binder{Name: cmp.Or(base.By, "key")}, &term.Binder{Name: noun}
	if key.Name == noun || !words.IsUsable(key.Name) {
		key.Name = "key"
	}
	v.Map = term.For{Counter: key, Element: element, In: base.Map, Key: key.Term(), Value: p.Of(element.Term())}.Term()
	return &v
}

func choose(m *facts.Module, condition *term.Term, yes, no *View) *View {
	if yes == nil || no == nil || !condition.IsShared() {
		return nil
	}
	v := combined(yes, no)
	if v.Map = shape.Choose(condition, yes.Map, no.Map); yes.Keys != nil && no.Keys != nil {
		v.Keys = shape.Choose(condition, yes.Keys, no.Keys)
	}
	for _, scope := range m.Scopes {
		truth, known := eval.AsBool(m.Value(scope, condition))
		taken := no
		if truth {
			taken = yes
		}
		if keys, ok := taken.Known[scope]; ok && known {
			v.Known[scope] = keys
		}
	}
	return v
}

func combined(parts ...*View) *View {
	v := &View{Known: map[*eval.Scope][]addr.Key{}, By: parts[0].By, Described: parts[0].meaning()}
	for _, part := range parts {
		v.Private, v.Written = v.Private || part.Private, v.Written || part.Written
	}
	return v
}

// concat merges the views of some lists. Two blocks can have the same keys, so these say which list they are from.
func (c *Carrier) concat(m *facts.Module, lists []*term.Term, readers Readers) *View {
	if len(lists) == 1 {
		return c.orKnown(m, lists[0], readers)
	}
	nameOf := func(list *term.Term) string {
		_, source := m.Instances(list)
		return words.NameOf(source.Base)
	}
	// Of workers and workers_on_spot, only the first is a list of workers.
	labelOf := func(list *term.Term) string {
		name := nameOf(list)
		if element := words.Element(name); words.Plural(element) == name || strings.HasSuffix(name, "_list") {
			return element
		}
		return strings.Join(words.Split(name), "_")
	}
	// Callers who key two inputs would each find their keys behind a label, and the numbers beside them could not go.
	if m.Open && len(slices.DeleteFunc(slices.Clone(lists), func(list *term.Term) bool { return m.VariableOf(list) == nil })) > 1 {
		return nil
	}
	parts := make([]*View, len(lists))
	for i, list := range lists {
		if parts[i] = c.orKnown(m, list, readers); parts[i] == nil {
			return nil
		}
	}
	// An id that is its own key cannot be the name of something that is written beside it.
	computed := slices.DeleteFunc(slices.Clone(parts), func(part *View) bool { return part.Written })
	mayCollide := len(computed) > 1 || len(computed) == 1 && !computed[0].byID
	var meanings []string
	for i, list := range lists {
		part := parts[i]
		if label := labelOf(list); !part.Written && mayCollide {
			if slices.ContainsFunc(lists[:i], func(other *term.Term) bool { return labelOf(other) == label }) {
				label += strconv.Itoa(i + 1)
			}
			part = labelled(part, label+":")
			meanings = append(meanings, "'"+label+":' and "+part.meaning())
		} else {
			meanings = append(meanings, part.meaning())
		}
		parts[i] = part
	}
	v := combined(parts...)
	v.Described = strings.Join(meanings, ", or by ")
	var maps, keys []*term.Term
	for _, part := range parts {
		maps, keys = append(maps, part.Map), append(keys, part.Keys)
	}
	if v.Map, v.By = term.Call("merge", maps...), ""; !slices.Contains(keys, nil) {
		v.Keys = term.Call("concat", keys...)
	}
	for _, scope := range m.Scopes {
		if !slices.ContainsFunc(parts, func(part *View) bool { _, known := part.Known[scope]; return !known }) {
			v.Known[scope] = []addr.Key{}
			for _, part := range parts {
				v.Known[scope] = append(v.Known[scope], part.Known[scope]...)
			}
		}
	}
	return v
}

func labelled(part *View, label string) *View {
	v := *part
	f, ok := part.Map.AsFor()
	if !ok {
		key, value := &term.Binder{Name: "key"}, &term.Binder{Name: "value"}
		f = term.For{Counter: key, Element: value, In: part.Map, Key: key.Term(), Value: value.Term()}
	}
	f.Key = term.Template(term.String(label), f.Key)
	if v.Map, v.Known = f.Term(), map[*eval.Scope][]addr.Key{}; part.Keys != nil {
		v.Keys = row.Loop{Iterator: "key", In: part.Keys, Value: term.Template(term.String(label), row.Element)}.Term()
	}
	for scope, keys := range part.Known {
		v.Known[scope] = make([]addr.Key, len(keys))
		for i, key := range keys {
			text, _ := key.Name()
			v.Known[scope][i] = addr.StringKey(label + text)
		}
	}
	return &v
}
