package emit

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/facts"
)

// survey is what the terms of a draft read.
type survey struct {
	draft *draft
	// definitions holds those that are read, each after the ones that it reads.
	definitions []*change.Definition
	// ordered counts the places that read each loop's instances as a list.
	ordered map[*decide.Decision]int
	// gone holds the arguments that are deleted: locals that nothing reads any more, and what callers passed for retired inputs.
	gone map[*flow.Argument]bool
	// retired names, for each separate number that nothing reads any more, the list that it counted.
	retired map[*module]map[string]string

	// touched holds the modules in which something changes, and read the names that something reads in them.
	touched []*module
	locals  map[*module]map[string]*flow.Argument
	read    map[replacement]bool
	// users holds, for each definition, the first argument of its module that leads to it, if one does.
	users map[*change.Definition]*flow.Argument
}

func (d *draft) survey() *survey {
	s := &survey{draft: d, gone: map[*flow.Argument]bool{}, retired: map[*module]map[string]string{}}
	// A retired input takes its arguments with it, and those may have been all that read a caller's local or input.
	for s.mark(); s.retire(); {
		s.mark()
	}
	slices.SortFunc(s.definitions, change.Compare)
	for _, m := range s.touched {
		for name, argument := range s.locals[m] {
			s.gone[argument] = !s.read[replacement{m.Dir, name, term.OpLocal}]
		}
	}
	return s
}

func (s *survey) mark() {
	s.definitions, s.touched, s.ordered = nil, nil, map[*decide.Decision]int{}
	s.locals, s.read, s.users = map[*module]map[string]*flow.Argument{}, map[replacement]bool{}, map[*change.Definition]*flow.Argument{}
	s.draft.each(func(m *module) {
		if len(m.terms) > 0 {
			s.touch(m)
		}
	})
	for _, output := range s.draft.Exports {
		s.visitDefinition(s.draft.Changes.Of(output), nil)
	}
	s.draft.each(func(m *module) {
		for _, call := range m.Callers {
			if len(s.retired[m]) > 0 {
				s.touch(s.draft.modules[call.In.Dir])
			}
		}
	})
}

// touch marks all that a module's arguments read.
func (s *survey) touch(m *module) {
	if s.locals[m] != nil {
		return
	}
	s.touched, s.locals[m] = append(s.touched, m), map[string]*flow.Argument{}
	for _, argument := range m.Arguments() {
		if argument.Defines() != nil && s.isDisposable(m, argument) {
			s.locals[m][argument.Attr.Name] = argument
		}
	}
	for _, argument := range m.Arguments() {
		if local := argument.Defines(); local == nil || s.locals[m][local.Name] != argument {
			s.visitArgument(m, argument)
		}
	}
}

// isDisposable reports a local that goes once nothing reads it. One that nothing read before is the
// user's business, and so is a list that they write out.
func (s *survey) isDisposable(m *module, a *flow.Argument) bool {
	writtenOut := a.Term().Is(term.OpTuple) || a.Term().Is(term.OpObject)
	only := m.Locals[a.Attr.Name] == a.Attr && !a.File.Override && !a.File.JSON && !a.File.Inactive
	return only && !writtenOut && len(m.Readers(a.Defines())) > 0
}

func (s *survey) visitArgument(m *module, a *flow.Argument) {
	if !s.gone[a] && s.draft.replacing(m, a) == nil {
		s.visit(m, m.termOf(a), a)
	}
}

// replacing returns the new term of a local or of a call's argument that becomes a map, or nil.
func (d *draft) replacing(m *module, a *flow.Argument) *term.Term {
	if local := a.Defines(); local != nil {
		if placeholder := d.replaced[replacement{m.Dir, local.Name, term.OpLocal}]; placeholder != nil {
			return d.valueOf(m.Dir, d.Changes.Of(placeholder).Value)
		}
	}
	callee := m.Callee(a.Owner)
	if callee == nil || len(a.Path) > 1 {
		return nil
	}
	if placeholder := d.replaced[replacement{callee.Dir, a.Attr.Name, term.OpVariable}]; placeholder != nil {
		for _, argument := range d.Changes.Of(placeholder).Arguments {
			if argument.Call.Block == a.Owner {
				return d.valueOf(m.Dir, argument.Value)
			}
		}
	}
	return nil
}

func (s *survey) visit(m *module, t *term.Term, user *flow.Argument) {
	for part := range t.All() {
		if definition := s.draft.Changes.Of(part); definition != nil {
			s.visitDefinition(definition, user)
		}
		name := replacement{m.Dir, part.Name, part.Op}
		if (part.Is(term.OpLocal) || part.Is(term.OpVariable)) && !s.read[name] {
			if s.read[name] = true; part.Is(term.OpLocal) && s.locals[m][part.Name] != nil {
				s.visitArgument(m, s.locals[m][part.Name])
			}
		}
	}
}

func (s *survey) visitDefinition(d *change.Definition, user *flow.Argument) {
	m := s.draft.modules[d.Module.Dir]
	if listed := m.lists[d]; listed != nil {
		s.ordered[listed]++
	}
	if _, seen := s.users[d]; seen {
		return
	}
	if user != nil && (user.Module.Dir != m.Dir || user.File.Test || user.File.Override) {
		user = nil
	}
	s.users[d] = user
	if s.touch(m); d.Replaces {
		s.read[replacementOf(d)] = true
	}
	s.visit(m, s.draft.valueOf(m.Dir, d.Value), user)
	for _, argument := range d.Arguments {
		caller := s.draft.modules[argument.Call.In.Dir]
		s.touch(caller)
		s.visit(caller, s.draft.valueOf(caller.Dir, argument.Value), caller.ArgumentsOf(argument.Call.Block)[0])
	}
	s.definitions = append(s.definitions, d)
}

// retire finds the inputs that only said how long a list was, and reports whether there are new ones.
func (s *survey) retire() (found bool) {
	for _, m := range s.touched {
		for _, d := range m.converted {
			if d.Rows.Carried {
				found = s.retireNumber(m, d.Count.Number(), d.Rows.Written) || found
			}
		}
	}
	return found
}

// retireNumber retires the input that counts a list, or else those of the callers that only handed it on.
func (s *survey) retireNumber(m *module, size, counted *term.Term) (found bool) {
	number, list := m.VariableOf(size), m.VariableOf(counted)
	if number == nil || list == nil || !s.canRetire(m, number.Name) {
		return false
	}
	if s.retired[m][number.Name] != "" {
		for _, call := range m.Callers {
			found = s.retireNumber(s.draft.modules[call.In.Dir], call.Passes(number.Name), call.Passes(list.Name)) || found
		}
		return found
	}
	if s.retired[m] == nil {
		s.retired[m] = map[string]string{}
	}
	s.retired[m][number.Name] = list.Name
	for _, call := range m.Callers {
		for _, argument := range call.In.ArgumentsOf(call.Block) {
			s.gone[argument] = s.gone[argument] || slices.Equal(argument.Path, []string{number.Name})
		}
	}
	return true
}

func (s *survey) canRetire(m *module, input string) bool {
	declared := m.Declaration(input)
	if declared == nil || declared.File.JSON || s.read[replacement{m.Dir, input, term.OpVariable}] {
		return false
	}
	// Variable files and JSON callers would go on setting it.
	maySet := func(scope *eval.Scope) bool {
		if scope.Parent != nil || m.Open {
			return false
		}
		return !facts.IsSample(scope) || scope.Deployment().Values[input].Value != cty.NilVal
	}
	return !slices.ContainsFunc(m.Scopes, maySet) && m.HasAllCallers()
}
