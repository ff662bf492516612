package trial

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
)

// Trial is one module instance, before and after each kind of edit to one list.
// The scopes evaluate on demand. One is nil if the edit removes the module instance.
// So is DropLast if it would be DropFirst.
type Trial struct {
	// Lists holds the list and those that run in parallel with it, which are edited in step.
	Lists []*List
	// Before is what to compare the others with. It has made-up values where the real ones would not do.
	Before                       *eval.Scope
	DropFirst, DropLast, Prepend *eval.Scope
	// MadeUp reports that Before is not the scope as it was given.
	MadeUp bool
}

// Trials makes trials, and keeps them for the next block that has the same list.
// The zero value is ready to use. It is not safe for concurrent use.
type Trials struct {
	surveys  map[*eval.Scope]*survey
	samplers map[*source.Module]*sampler
}

// Edits returns a trial for each list that decides the number or the length that
// one of the expressions gives, such as a count or the list that it measures. A list
// of one element is first given two more. If the scope shows no such list, because
// values are unknown, a list is empty or a toggle is off, the trials are those of MadeUp.
func (t *Trials) Edits(scope *eval.Scope, exprs ...hclsyntax.Expression) []Trial {
	if trials := t.survey(scope).trials(scope.Path, exprs); len(trials) > 0 {
		return trials
	}
	return t.MadeUp(scope, exprs...)
}

// MadeUp returns the trials of the scope's module as a root with made-up inputs, with
// each toggle that the expressions read both ways. They are the same for each of its scopes.
func (t *Trials) MadeUp(scope *eval.Scope, exprs ...hclsyntax.Expression) []Trial {
	var trials []Trial
	for _, root := range t.sampler(scope).rootsFor(exprs) {
		trials = append(trials, t.survey(root).trials(nil, exprs)...)
	}
	for i := range trials {
		trials[i].MadeUp = true
	}
	return trials
}

func (t *Trials) survey(scope *eval.Scope) *survey {
	if t.surveys == nil {
		t.surveys = map[*eval.Scope]*survey{}
	}
	root := scope.Root()
	if t.surveys[root] == nil {
		t.surveys[root] = newSurvey(root)
	}
	return t.surveys[root]
}

func (t *Trials) sampler(scope *eval.Scope) *sampler {
	if t.samplers == nil {
		t.samplers = map[*source.Module]*sampler{}
	}
	if t.samplers[scope.Module] == nil {
		t.samplers[scope.Module] = newSampler(scope.Module, scope.Alone())
	}
	return t.samplers[scope.Module]
}

func (s *survey) trials(path addr.Module, exprs []hclsyntax.Expression) []Trial {
	scope := s.marked.At(path)
	if scope == nil {
		return nil
	}
	var marks []cty.ValueMarks
	for _, expr := range exprs {
		if value, err := scope.Eval(expr, eval.Instance{}); err == nil {
			marks = append(marks, value.Marks())
		}
	}
	var trials []Trial
	for _, list := range behind(cty.True.WithMarks(marks...).Marks()) {
		base := edit{list: list, padded: list.shortest == 1}
		first, last, ok := s.ends(base, s.try(base, path), exprs)
		if !ok {
			continue
		}
		prepend := first
		prepend.kind = Prepend
		trial := Trial{Lists: *list.parallel, Before: s.try(base, path), MadeUp: base.padded}
		trial.DropFirst, trial.DropLast, trial.Prepend = s.try(first, path), s.try(last, path), s.try(prepend, path)
		// Where only one element can go, there is no other end to compare with.
		if first.skip+last.skip+1 == list.longest && !base.padded {
			trial.DropLast = nil
		}
		trials = append(trials, trial)
	}
	return trials
}

// maxSkip is how far from its ends a list is searched for an element that passes a filter.
const maxSkip = 8

// ends returns the edits that drop the first and the last element that count
// towards the size of one of the expressions. It reports false if none does.
func (s *survey) ends(base edit, before *eval.Scope, exprs []hclsyntax.Expression) (first, last edit, ok bool) {
	if before == nil {
		return first, last, false
	}
	search := func(kind Kind) (edit, bool) {
		e := base
		for e.kind = kind; e.skip < min(maxSkip, base.list.longest); e.skip++ {
			if s.resizes(e, before, exprs) {
				return e, true
			}
		}
		e.skip = 0
		return e, false
	}
	// A record of settings is a map too. It is only a list if one more entry counts.
	if base.list.isMap {
		if _, grows := search(Prepend); !grows {
			return first, last, false
		}
	}
	if first, ok = search(DropFirst); ok {
		last, _ = search(DropLast)
	}
	return first, last, ok
}

func (s *survey) resizes(e edit, before *eval.Scope, exprs []hclsyntax.Expression) bool {
	agree := func(a, b int) bool { return a == b || a < 0 || b < 0 }
	return !slices.EqualFunc(sizes(before, exprs), sizes(s.try(e, before.Path), exprs), agree)
}

// sizes returns the number or length that each expression gives, or -1.
func sizes(scope *eval.Scope, exprs []hclsyntax.Expression) []int {
	sizes := slices.Repeat([]int{-1}, len(exprs))
	if scope == nil {
		return sizes
	}
	for i, expr := range exprs {
		value, _ := scope.Eval(expr, eval.Instance{})
		if number, ok := eval.AsInt(value); ok {
			sizes[i] = number
		} else if eval.IsCollection(value) {
			sizes[i] = eval.Len(value)
		}
	}
	return sizes
}
