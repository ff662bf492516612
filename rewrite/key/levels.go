package key

import (
	"slices"
	"strconv"

	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// A product, or a list that is flattened from nested loops, takes a part of its key from each level:
//
//	setproduct(var.envs, var.apps)
//	flatten([for team in var.teams : [for user in team.users : { team = team.name, user = user }]])
//
// With one environment today the app alone is unique, and is not once there is a second.

// definition returns what a list is made by, through a guard and what keeps its elements.
func (r *record) definition() *term.Term {
	list := r.Module.Expanded(r.List.Written)
	for {
		inner, _ := facts.OrEmpty(list)
		if slices.Contains([]string{"flatten", "tolist"}, inner.Function()) {
			inner = inner.Args[0]
		}
		if inner == list {
			return list
		}
		list = inner
	}
}

// nestedLoops returns the for expressions that make a list, outermost first.
func nestedLoops(list *term.Term) (loops []term.For) {
	for f, ok := list.AsFor(); ok && f.Key == nil; f, ok = list.AsFor() {
		if loops, list = append(loops, f), f.Value; list.ArgumentOf("flatten") != nil {
			list = list.Args[0]
		}
	}
	return loops
}

func reads(t *term.Term, f term.For) bool { return t.Reads(f.Element) || t.Reads(f.Counter) }

// repeats reports a list with a loop in it that gives the same elements on each turn, and whose turns have no number.
func (r *record) repeats() bool {
	loops := nestedLoops(r.definition())
	if r.turn != nil {
		loops = loops[:len(loops)-1]
	}
	return slices.ContainsFunc(loops, func(f term.For) bool { return !reads(f.Value, f) })
}

// turnOf returns the number of each copy that [for n in range(N) : ELEMENT] makes, as the innermost loop. It returns nil for any other loop.
func (r *record) turnOf(innermost term.For) *field {
	copies := innermost.In.ArgumentOf("range")
	// An element that is a list would be flattened into more than one.
	isOne := innermost.Value.Is(term.OpObject) || r.whole != nil && !innermost.Value.Is(term.OpTuple)
	if copies == nil || !copies.IsShared() || innermost.If != nil || reads(innermost.Value, innermost) || !isOne {
		return nil
	}
	return &field{Meaning: words.Meaning{Role: words.Qualifying}, column: r.column("", term.Binary(row.Position, "%", copies))}
}

func (r *record) findLevels() {
	list := r.definition()
	if list.Function() == "setproduct" {
		for i := range list.Args {
			r.addLevel(func(f *field) bool { return f == r.whole || f.path[0] == strconv.Itoa(i) })
		}
	}
	loops := nestedLoops(list)
	if len(loops) < 2 {
		return
	}
	innermost := loops[len(loops)-1]
	// People put brackets around the one element, for flatten to take off.
	if innermost.Value.Is(term.OpTuple) && len(innermost.Value.Args) == 1 {
		innermost.Value = innermost.Value.Args[0]
	}
	if r.turn = r.turnOf(innermost); r.turn != nil {
		loops = loops[:len(loops)-1]
	}
	for _, level := range loops {
		r.addLevel(func(f *field) bool { return f == r.whole || reads(valueOf(innermost.Value, f.path[0]), level) })
	}
	if r.turn != nil {
		r.levels = append(r.levels, []*field{r.turn})
	}
}

func (r *record) addLevel(tells func(*field) bool) {
	level := slices.DeleteFunc(r.usable(), func(f *field) bool { return !tells(f) || f.list })
	// A row of a table may be no more than a list of cells, of which the first names it.
	for _, cells := range r.fields {
		if len(level) == 0 && cells.list && tells(cells) {
			first := r.field(append(slices.Clip(cells.path), "0")...)
			if r.addColumn(first); r.objection(first).Works() {
				level = append(level, first)
			}
		}
	}
	r.levels = append(r.levels, level)
}

// valueOf returns what gives a field of an object, or of a merge of objects, its value. It returns nil if nothing does.
func valueOf(object *term.Term, field string) *term.Term {
	if object.Function() == "merge" {
		for _, part := range slices.Backward(object.Args) {
			if value := valueOf(part, field); value != nil {
				return value
			}
		}
	}
	if !object.Is(term.OpObject) {
		return object
	}
	return object.Entry(field)
}

// withLevels adds the best field of each level that has no part in a key yet, and puts outer levels first.
func (r *record) withLevels(fields []*field) []*field {
	for _, level := range r.levels {
		if len(level) > 0 && !slices.ContainsFunc(fields, func(f *field) bool { return slices.Contains(level, f) }) {
			fields = append(slices.Clip(fields), level[0])
		}
	}
	depth := func(f *field) int {
		return slices.IndexFunc(r.levels, func(level []*field) bool { return slices.Contains(level, f) })
	}
	return slices.SortedStableFunc(slices.Values(fields), func(a, b *field) int { return depth(a) - depth(b) })
}
