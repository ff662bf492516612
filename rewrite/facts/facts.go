// Package facts answers questions about the terms of a module: what they
// evaluate to, what their declared types promise, and which list they follow.
//
// The values of an Open module's known callers prove nothing about other
// callers. The answers here allow for that, so that no other stage has to.
package facts

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/internal/trial"
	"github.com/tfeach/tfeach/rewrite/row"
)

// Program is the modules that are converted together.
type Program struct {
	Modules []*Module

	byDir  map[string]*Module
	trials trial.Trials
}

// Module is a module together with its instances.
type Module struct {
	*flow.Module
	// Scopes holds every instance of the module in every deployment.
	Scopes []*eval.Scope
	// Selected reports that its own blocks are to be converted.
	Selected bool
	// Open reports that it is converted for callers whose values are unknown.
	Open    bool
	Program *Program

	deployed bool
	values   term.Map[map[*eval.Scope]cty.Value]
}

// NewProgram ties modules together.
func NewProgram(modules ...*Module) *Program {
	p := &Program{Modules: modules, byDir: make(map[string]*Module, len(modules))}
	for _, m := range modules {
		m.Program, p.byDir[m.Dir] = p, m
		m.deployed = slices.ContainsFunc(m.Scopes, func(scope *eval.Scope) bool { return !IsSample(scope) })
	}
	return p
}

// Module returns the module in a folder, or nil if it is not part of the program.
func (p *Program) Module(dir string) *Module { return p.byDir[dir] }

// Called returns the module that a block calls, or nil if it is not part of the program.
func (m *Module) Called(call *source.Block) *Module {
	if callee := m.Callee(call); callee != nil {
		return m.Program.Module(callee.Dir)
	}
	return nil
}

// HasAllCallers reports that every module that calls this one is part of the program, and so can be edited.
func (m *Module) HasAllCallers() bool {
	return !slices.ContainsFunc(m.Callers, func(call flow.Call) bool { return m.Program.Module(call.In.Dir) == nil || call.Parts[0].File.JSON })
}

// IsSample reports a scope of an example or a test, which has no state.
func IsSample(scope *eval.Scope) bool { return scope.Deployment() != nil && scope.Deployment().Sample }

// IsExample reports a module that only shows or tests others, and is not itself for callers.
func (m *Module) IsExample() bool { return !m.Open && !m.deployed }

// MayLack reports that the keys need not be known in a scope: no state depends
// on them there, or the user has said that callers make their own moves.
func (m *Module) MayLack(scope *eval.Scope) bool { return m.Open || m.deployed && IsSample(scope) }

// Value evaluates a term outside any block. It gives cty.NilVal where that fails.
func (m *Module) Value(scope *eval.Scope, t *term.Term) cty.Value {
	known := m.values.Once(t, func() map[*eval.Scope]cty.Value { return map[*eval.Scope]cty.Value{} })
	value, ok := known[scope]
	if !ok {
		value = At(scope, t, cty.NilVal, 0)
		known[scope] = value
	}
	return value
}

var elementName, positionName = row.Element.Binder.Symbol(), row.Position.Binder.Symbol()

// At evaluates a term for one row of a list. It gives cty.NilVal where that fails.
func At(scope *eval.Scope, t *term.Term, element cty.Value, position int) cty.Value {
	if t == row.Element {
		return element
	}
	var at eval.Instance
	if element != cty.NilVal {
		at = at.With(elementName, element).With(positionName, cty.NumberIntVal(int64(position)))
	}
	value, err := scope.Eval(t.Expr(), at)
	if err != nil {
		return cty.NilVal
	}
	return value
}

// Any reports whether a term's value passes a test in some scope where it has one.
func (m *Module) Any(t *term.Term, test func(cty.Value) bool) bool {
	return slices.ContainsFunc(m.Scopes, func(scope *eval.Scope) bool {
		value := m.Value(scope, t)
		return value != cty.NilVal && test(value)
	})
}

// Always reports that a term's value passes a test for every caller there is.
func (m *Module) Always(t *term.Term, test func(cty.Value) bool) bool {
	return !m.IsOpenTo(t) && !m.Any(t, func(value cty.Value) bool { return !test(value) })
}

// IsOpenTo reports that unknown callers may give a term other values than those at hand. They cannot change a constant.
func (m *Module) IsOpenTo(t *term.Term) bool {
	if !m.Open {
		return false
	}
	return len(m.Scopes) == 0 || slices.ContainsFunc(m.Within(t), func(name *term.Term) bool { return !name.Is(term.OpLocal) })
}

// ReadsInput reports that some terms read one of the module's inputs, directly or through locals.
func (m *Module) ReadsInput(terms ...*term.Term) bool {
	return slices.ContainsFunc(m.Within(terms...), func(name *term.Term) bool { return name.Is(term.OpVariable) })
}

// UntilApply reports a value that is, as a whole, unknown on an empty state.
func UntilApply(value cty.Value) bool {
	symbol, ok := eval.SymbolOf(value)
	return ok && symbol.Cause == eval.UntilApply
}

// IsTrue reports a condition that is known to hold.
func IsTrue(value cty.Value) bool {
	truth, known := eval.AsBool(value)
	return known && truth
}

// IsFalse reports a condition that is known not to hold.
func IsFalse(value cty.Value) bool {
	truth, known := eval.AsBool(value)
	return known && !truth
}

// Describe is how a message refers to a list. The text of any but a reference can hold values, which a message must not.
func Describe(list *term.Term) string {
	if list.IsReference() {
		return list.String()
	}
	return "the list"
}

// Description returns the description in a variable or output block, or "" if that is not a plain string.
func (m *Module) Description(declared *source.Part) string {
	if declared == nil || declared.Syntax.Body.Attributes["description"] == nil {
		return ""
	}
	text, _ := m.Term(declared.Syntax.Body.Attributes["description"].Expr).AsString()
	return text
}
