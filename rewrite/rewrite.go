package rewrite

import (
	"cmp"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/emit"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Module is a module together with its instances.
type Module struct {
	*flow.Module
	// Scopes holds every instance of the module in every deployment.
	Scopes []*eval.Scope
	// Selected reports that its own blocks are to be converted. Any module may be edited for the sake of one that it calls.
	Selected bool
	// Open reports that it is converted for callers whose values are unknown.
	Open bool
}

// Analysis is the loops of some modules that call one another. It can be decided several times.
type Analysis struct{ program *loop.Program }

// Analyse finds what can shift. keys holds the keys that the user chose, for which a block is taken even if it has keys already.
func Analyse(modules []Module, keys map[*source.Block]key.Choice) Analysis {
	known := make([]*facts.Module, len(modules))
	for i, m := range modules {
		known[i] = &facts.Module{Module: m.Module, Scopes: m.Scopes, Selected: m.Selected, Open: m.Open}
	}
	return Analysis{loop.Analyse(facts.NewProgram(known...), func(block *source.Block) bool { return keys[block].IsSet() })}
}

// MayConvert returns the modules that have a loop which may get keys, at far less cost than deciding.
// It leaves out toggles, excluded blocks, and numbers that have no list beside them.
func (a Analysis) MayConvert(policy decide.Policy) []string {
	mayConvert := func(l *loop.Loop) bool {
		if _, excluded := policy.Excluded[l.Block]; excluded || l.Count.IsToggle() {
			return false
		}
		hasList := l.ForEach != nil || len(l.Count.Measured)+len(l.Reads) > 0
		return hasList || policy.Numbered || policy.Keys[l.Block].IsSet()
	}
	var dirs []string
	for _, m := range a.program.Modules {
		if slices.ContainsFunc(m.Loops, mayConvert) {
			dirs = append(dirs, m.Dir)
		}
	}
	return dirs
}

// BlockID names a block across modules.
type BlockID struct {
	Dir   string
	Block addr.Block
}

// Result is what was decided.
type Result struct {
	// Blocks holds each loop of the selected modules, by module and then in source order.
	Blocks []*Outcome

	decisions *decide.Decisions
}

// Outcome is what becomes of one block.
type Outcome struct {
	ID    BlockID
	Block *source.Block
	// Ignored marks a block that cannot shift, or that the user has ruled out.
	Ignored bool
	// Reason has a code unless the block is converted.
	Reason addr.Finding
	// Key is the key's fields, joined by commas, or its expression; Why says why it was chosen.
	Key, Why string
	// Explained is Key for those who see only the module's inputs.
	Explained string
	// OtherKeys holds the others that would have worked, best first.
	OtherKeys []string
	Notes     []addr.Finding
	// RestsOn holds the terms that decide the keys and their order. For a block that is left it holds the lists of its count.
	RestsOn []*term.Term
	// Size is the number of instances wherever its guards hold, and Lists the user's lists that have an element for each.
	Size  *term.Term
	Lists []*term.Term
	// Repaired marks a for_each that the engine rejected. It never applied, so it has no old keys.
	Repaired bool
	// Pinned reports that it reads a table, which should hold the positions that the state shows.
	Pinned bool
	// Picks reports a table of what it picks from another list, which only the instances' attributes can confirm.
	Picks bool
	// Rekeyings has an entry for each of the module's scopes in which the keys are known.
	// Only an Open module, or an example that does not plan, may lack one.
	Rekeyings map[*eval.Scope]decide.Rekeying
}

// Converted reports whether the block is rewritten.
func (o *Outcome) Converted() bool { return o.Reason.Code == "" }

// Decide says which blocks convert, and by which keys.
func (a Analysis) Decide(policy decide.Policy) *Result {
	policy.Positions = cmp.Or(policy.Positions, decide.Pin)
	result := &Result{decisions: decide.Decide(a.program, policy)}
	for _, m := range a.program.Modules {
		for _, l := range m.Loops {
			if d := result.decisions.Of(l); d != nil {
				result.Blocks = append(result.Blocks, outcome(d))
			}
		}
	}
	return result
}

// FromState reports that the policy's stored instances have changed a table.
func (r *Result) FromState() bool { return r.decisions.FromState }

// Emit returns the edits that carry the decisions out.
func (r *Result) Emit(options emit.Options) emit.Output { return emit.Emit(r.decisions, options) }

func outcome(d *decide.Decision) *Outcome {
	o := &Outcome{
		ID: BlockID{d.Module.Dir, d.Block.Addr}, Block: d.Block, Ignored: d.Ignored, Reason: d.Reason, Notes: d.Notes,
		RestsOn: d.RestsOn, Rekeyings: d.Rekeyings, Pinned: len(d.Tables) > 0, Size: d.Count.Size, Lists: d.Count.Measured,
	}
	if !d.Converted() {
		return o
	}
	o.Repaired, o.Key, o.Why = d.IsBroken(), d.Rows.Chosen.Label(d.Rows.List), why(d)
	o.Lists, o.Picks = d.Rows.Origins(), slices.ContainsFunc(d.Tables, func(table decide.Table) bool { return !table.Numbers })
	// The map that carries the keys has no name until it is printed.
	if d.Rows.Carried {
		o.Key = facts.Describe(d.Rows.Written)
	}
	o.Explained = explained(d, o.Key)
	for _, other := range d.Rows.Others {
		if other.Works() && len(other.Fields) > 0 {
			o.OtherKeys = append(o.OtherKeys, other.Label(d.Rows.List))
		}
	}
	return o
}

// explained says what a key is made of, in terms of the inputs that callers set.
func explained(d *decide.Decision, label string) string {
	rows := d.Rows
	var inputs []string
	for _, name := range d.Module.Within(rows.Origins()...) {
		if name.Is(term.OpVariable) && d.Module.HoldsElements(name, rows.Origins()...) {
			inputs = append(inputs, name.String())
		}
	}
	switch fields := words.KeyOf(rows.Chosen.Fields); {
	case len(inputs) == 0 || rows.Made != nil || rows.Chosen.Described != "" && !rows.Carried:
		return label
	case rows.Carried || rows.Map != nil:
		return "The keys of " + sets.Enumerate(inputs)
	case rows.Key == row.Element && !d.Module.OnlyFromInputs(rows.Written):
		return "The elements of " + facts.Describe(rows.Written) + ", which is made from " + sets.Enumerate(inputs)
	case rows.Key == row.Element:
		return "The elements of " + sets.Enumerate(inputs)
	case fields == "":
		return label
	case rows.Key.Holds(row.Position):
		return fields + " in " + sets.Enumerate(inputs) + ", or the position where that is missing"
	default:
		return fields + " in " + sets.Enumerate(inputs)
	}
}

// why says why the key was chosen, and what the user must now mind.
func why(d *decide.Decision) string {
	text := d.Rows.Chosen.Why
	if d.Rows.Lone != nil {
		text += ` Where one instance stands for all, its key is "shared".`
	}
	if d.Rows.Limit.Function() == "min" && len(d.Count.Measured) == 0 {
		text += " The number no longer makes more instances than the list has elements."
	}
	var lists []string
	for _, r := range d.InStep {
		name := facts.Describe(r.List)
		if block, _ := d.Module.Instances(r.List); block != nil {
			name = "the list behind " + block.Addr.String()
		} else if !r.List.IsReference() {
			continue
		}
		if !slices.Contains(lists, name) {
			lists = append(lists, name)
		}
	}
	if len(lists) > 0 {
		text += " Edit " + sets.Enumerate(lists) + " in step with it."
	}
	return text
}
