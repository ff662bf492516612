package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/hcltree"
)

// survey is a deployment, evaluated with a mark on each list.
type survey struct {
	// plain is the root as it was given, and marked the same with the marks.
	plain, marked *eval.Scope
	places        map[eval.Place]*List
	count         int
	// edited holds the root of each edit that has been tried.
	edited map[edit]*eval.Scope
}

// newSurvey evaluates each repeated block, since any of them may show that two lists run in parallel.
func newSurvey(root *eval.Scope) *survey {
	s := &survey{plain: root, places: map[eval.Place]*List{}, edited: map[edit]*eval.Scope{}}
	s.marked = root.Again(s)
	eval.EachScope(s.marked, func(scope *eval.Scope) {
		for _, block := range scope.Module.Blocks {
			if block.Repetition() == nil {
				continue
			}
			// Instances differ in their values, and seldom in the lists that they read.
			if instances := scope.Expand(block).Instances; len(instances) > 0 && len(listsIn(scope.Expand(block).Marks)) > 0 {
				scope.Arguments(block, instances[0])
				scope.Arguments(block, instances[len(instances)-1])
			}
		}
	})
	return s
}

// Enter marks a list and those nested in it.
func (s *survey) Enter(place eval.Place, value cty.Value) cty.Value {
	if !eval.IsCollection(value) || isSharedKey(value) {
		return value
	}
	// split(",", join(",", L)) is L again, and is edited there. A file is a list of its own, whatever its name is made from.
	if place.Expr != nil && len(innermost(value.Marks(), eval.Len(value))) > 0 && !hcltree.Calls(place.Expr, "file") {
		return value
	}
	if place.Expr != nil && onlyGathers(value) {
		return value
	}
	if s.places[place] == nil {
		s.places[place] = s.newList(&List{Place: place})
	}
	return s.mark(s.places[place], value, false)
}

// onlyGathers reports the brackets of flatten([var.a, var.b]). The user edits the lists inside them.
func onlyGathers(value cty.Value) bool {
	plain, _ := value.Unmark()
	return eval.IsSequence(plain) && !slices.ContainsFunc(entriesOf(plain), func(e entry) bool { return !eval.IsSequence(e.value) || !isMadeElsewhere(e.value) })
}

// isSharedKey reports ["shared"], which tfeach writes in place of a list, and to which nobody adds.
func isSharedKey(value cty.Value) bool {
	return value.RawEquals(cty.TupleVal([]cty.Value{cty.StringVal(addr.SharedKey)}))
}

func (s *survey) newList(list *List) *List {
	s.count++
	list.id, list.nested, list.parallel = s.count, map[step]*List{}, &[]*List{list}
	return list
}

func (s *survey) mark(list *List, value cty.Value, secret bool) cty.Value {
	length := eval.Len(value)
	if length == 0 {
		return value // It has no element to drop, or to model a new one on.
	}
	if list.longest == 0 {
		list.shortest, list.isMap = length, eval.IsMapping(value)
	}
	if length > list.longest {
		list.read(value)
	}
	list.shortest, list.longest = min(list.shortest, length), max(list.longest, length)
	secret = secret || isSecret(value)
	return replaceNested(value, func(to step, nested cty.Value) cty.Value {
		if isMadeElsewhere(nested) {
			return nested
		}
		if list.nested[to] == nil {
			list.nested[to] = s.newList(&List{Place: list.Place, parent: list, step: to, secret: secret})
		}
		return s.mark(list.nested[to], nested, secret)
	}).Mark(mark{list, length})
}

// read fills in texts and least.
func (l *List) read(value cty.Value) {
	plain, _ := value.Unmark()
	l.texts = map[string]bool{}
	var least string
	for i, entry := range entriesOf(plain) {
		text, _, _ := eval.AsString(entry.value)
		if l.isMap {
			text = entry.key
		}
		if l.texts[text] = text != ""; i == 0 || text < least {
			l.least, least = i, text
		}
	}
}

// isMadeElsewhere reports a value such as var.zones in { zones = var.zones }, which is edited at another place.
func isMadeElsewhere(value cty.Value) bool { return len(listsIn(value.Marks())) > 0 }

// Align joins the lists of the same length that are behind a list and behind the position that it is read at.
func (s *survey) Align(list, other cty.Value) {
	length := eval.Len(list)
	for _, a := range innermost(list.Marks(), length) {
		for _, b := range innermost(other.Marks(), length) {
			// A map's entries have no positions of their own to keep in step.
			if a.parallel == b.parallel || a.isMap || b.isMap || a.holds(b) || b.holds(a) {
				continue
			}
			joined := slices.SortedFunc(slices.Values(slices.Concat(*a.parallel, *b.parallel)), byID)
			for _, member := range joined {
				member.parallel = &joined
			}
		}
	}
}

// innermost returns the lists of one length that some marks name. A nested list
// bears the marks of those around it, which are left out.
func innermost(marks cty.ValueMarks, length int) []*List {
	var lists []*List
	for m := range marks {
		if m, ok := m.(mark); ok && m.length == length {
			lists = append(lists, m.list)
		}
	}
	return slices.DeleteFunc(slices.Clone(lists), func(list *List) bool { return slices.ContainsFunc(lists, list.holds) })
}

// maxLists is the most lists that are tried for one expression.
const maxLists = 24

// behind returns the leaders that are tried for one expression.
func behind(marks cty.ValueMarks) []*List {
	lists := leaders(marks)
	return lists[:min(len(lists), maxLists)]
}

// leaders returns the first of each set of parallel lists that some marks name.
func leaders(marks cty.ValueMarks) []*List {
	lists := listsIn(marks)
	for i, list := range lists {
		lists[i] = (*list.parallel)[0]
	}
	slices.SortFunc(lists, byID)
	return slices.Compact(lists)
}

// try returns the module instance at a path after an edit, or nil if the edit removes it.
func (s *survey) try(e edit, path addr.Module) *eval.Scope {
	if s.edited[e] == nil {
		s.edited[e] = s.plain.Again(e)
	}
	return s.edited[e].At(path)
}
