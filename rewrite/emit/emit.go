// Package emit turns decisions into edits. It is the only stage that makes
// text, and it decides nothing but how to spell what was decided.
//
// It first gives every argument that changes its new term (form.go,
// reference.go), then keeps the definitions that those terms read and drops the
// locals that they no longer do (live.go), and last prints (print.go).
package emit

import (
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/loop"
)

// Options says what the engine can take.
type Options struct {
	// Preconditions reports the modules that may have the check that tells the user which line a table lacks. With nil, none may.
	Preconditions func(dir string) bool
}

// Output is the converted code.
type Output struct {
	// Edits apply to each file's Src.
	Edits map[*source.File][]patch.Edit
	// Settings are for variable files.
	Settings []Setting
	// Interfaces holds, by folder, how a module's inputs change.
	Interfaces map[string]*Interface
	// Tables holds, by folder, the references to pinned tables, such as var.zone_numbers.
	Tables map[string][]*term.Term
}

// Interface is what the callers of a module must change.
type Interface struct {
	// Maps holds the inputs that were lists and are now maps.
	Maps []string
	// Lengths names, for a number that is gone, the list whose length it was.
	Lengths map[string]string
	// Added holds the new inputs, all of which have a default.
	Added []string
	// Outputs names, for an output that is a list, the new one beside it.
	Outputs map[string]string
}

// draft is the program with its new terms, before anything has a name.
type draft struct {
	*decide.Decisions
	modules map[string]*module
	// ordered holds the loops whose instances something reads as a list, with the number of places that do.
	ordered map[*decide.Decision]int
	// replaced holds the placeholder of each input and local that becomes a map.
	replaced map[replacement]*term.Term
	// values holds the new term of each definition's value and of its arguments.
	values map[*term.Term]*term.Term
}

type replacement struct {
	dir, name string
	op        term.Op
}

// module is one module of a draft.
type module struct {
	*loop.Module
	draft *draft
	// converted is in source order.
	converted []*decide.Decision
	// terms holds the new term of each argument that changes.
	terms map[*flow.Argument]*term.Term
	// locals holds the placeholder of each local that this stage adds, by its value.
	locals term.Map[*term.Term]
	// cuts holds the local that stands for the first elements of a list, by their term.
	cuts term.Map[*term.Term]
	// orderedKeys holds the keys of the loops whose order is read.
	orderedKeys term.Map[bool]
	// lists holds the loop behind each local that is an ordered list.
	lists map[*change.Definition]*decide.Decision
	// anchors holds the block that each of those locals is first needed for.
	anchors map[*change.Definition]*decide.Decision
	// comments holds what is said above an argument whose new form has a reason that does not show.
	comments map[*flow.Argument]string
	// sets holds the keys that some block gives to toset, which takes only strings.
	sets term.Map[bool]
}

// Emit returns the edits for the converted loops.
func Emit(decisions *decide.Decisions, options Options) Output {
	// The form of a block depends on whether its order is read, which shows only once dead locals are known. So it drafts twice.
	first := newDraft(decisions, nil)
	second := newDraft(decisions, first.survey().ordered)
	return newPrinter(second.survey(), options).print()
}

func newDraft(decisions *decide.Decisions, ordered map[*decide.Decision]int) *draft {
	d := &draft{Decisions: decisions, modules: map[string]*module{}, ordered: ordered, replaced: map[replacement]*term.Term{}, values: map[*term.Term]*term.Term{}}
	for _, analysed := range decisions.Program.Modules {
		m := &module{
			Module: analysed, draft: d, terms: map[*flow.Argument]*term.Term{}, comments: map[*flow.Argument]string{},
			lists: map[*change.Definition]*decide.Decision{}, anchors: map[*change.Definition]*decide.Decision{},
		}
		d.modules[m.Dir] = m
		for _, l := range m.Loops {
			if decision := decisions.Of(l); decision.Converted() {
				m.converted = append(m.converted, decision)
			}
		}
	}
	for decision := range ordered {
		d.modules[decision.Module.Dir].orderedKeys.Once(guardedKeys(decision), func() bool { return true })
	}
	d.each((*module).spellBlocks)
	d.each((*module).findReplacements)
	d.each((*module).spellReferences)
	return d
}

// each does one step for every module, since a step in one can add to another.
func (d *draft) each(step func(*module)) {
	for _, m := range d.Program.Modules {
		step(d.modules[m.Dir])
	}
}

// local returns the placeholder of a local with a value, which it defines if the module has none yet.
func (m *module) local(d *decide.Decision, local change.Definition) *term.Term {
	return m.locals.Once(local.Value, func() *term.Term {
		local.Module = m.Module.Module
		m.anchors[&local] = d
		return m.draft.Changes.Add(&local)
	})
}

// termOf returns an argument's term as the draft has it so far.
func (m *module) termOf(a *flow.Argument) *term.Term {
	if t, ok := m.terms[a]; ok {
		return t
	}
	return a.Term()
}
