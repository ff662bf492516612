package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite"
)

// inputs is what the addresses of a block's instances can depend on, in its module and in each caller.
// It comes from the source and not the values, because a call that is off in every known deployment may be on in another.
type inputs struct {
	// variables holds the names that were reached in each module, in the order met.
	variables       map[string][]string
	workspace, data bool
	// fixed reports that the module's own code decides the keys, whoever calls it and however often.
	fixed bool
	// name is the same for blocks whose keys the same inputs of a deployment can change.
	name string
}

// at returns an input of a module that the addresses depend on, or "".
func (in *inputs) at(dir string) string {
	switch {
	case len(in.variables[dir]) > 0:
		return "var." + in.variables[dir][0]
	case in.workspace:
		return "the workspace"
	default:
		return ""
	}
}

func (in *inputs) reads(dir, variable string) bool {
	return slices.Contains(in.variables[dir], variable)
}

func (in *inputs) add(origins *flow.Origins) {
	for _, reference := range origins.References {
		switch dir := reference.Module.Dir; {
		case reference.Is(term.OpVariable) && !reference.Below && !in.reads(dir, reference.Name):
			in.variables[dir] = append(in.variables[dir], reference.Name)
		case reference.Is(term.OpBuiltin):
			in.workspace = in.workspace || reference.Name == "terraform.workspace" || reference.Name == "tofu.workspace"
		case reference.Is(term.OpBlock):
			in.data = in.data || reference.Block.Mode == addr.Data
		}
	}
}

// traceInputs follows the keys of a block, and those of the calls above it, back to where they come from.
func traceInputs(s *survey, outcome *rewrite.Outcome) *inputs {
	module := s.graph.Module(outcome.ID.Dir)
	repetition := module.Term(outcome.Block.Repetition().Expr)
	in := &inputs{variables: map[string][]string{}}
	in.add(module.Trace(append(slices.Clip(outcome.RestsOn), outcome.Size)...))
	in.fixed = in.at(module.Dir) == "" && !in.data
	// A guard only takes instances away, and a move from an instance that does not
	// exist is ignored. So it matters only where it is off, and no moves are made.
	if !coversLists(s.scopes[module.Dir], outcome) {
		in.add(module.Trace(repetition))
	}

	for _, dir := range s.lineage(module.Dir) {
		for _, call := range s.graph.Module(dir).Callers {
			if repetition := call.Repetition(); repetition != nil {
				in.add(call.In.Trace(call.In.Term(repetition.Expr)))
			}
		}
	}

	var names []string
	for dir, variables := range in.variables {
		if sets.Has(s.roots, dir) {
			names = append(names, dir+" "+strings.Join(slices.Sorted(slices.Values(variables)), " "))
		}
	}
	if in.data {
		names = append(names, module.Dir)
	}
	in.name = fmt.Sprint(sets.Sorted(names), in.workspace)
	return in
}

// coversLists reports whether, wherever the block is evaluated, it has an instance for each element.
func coversLists(scopes []*eval.Scope, outcome *rewrite.Outcome) bool {
	for _, s := range scopes {
		instances := len(s.Expand(outcome.Block).Instances)
		for _, list := range outcome.Lists {
			value, err := s.Eval(list.Expr(), eval.Instance{})
			if err != nil || !eval.IsCollection(value) || eval.Len(value) > instances {
				return false
			}
		}
	}
	return len(outcome.Lists) > 0 && len(scopes) > 0
}
