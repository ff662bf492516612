package trial

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
)

// Samples returns environments in which a module, or a rewrite of it, can be
// evaluated as a root with no deployment. Its required variables, its empty lists
// and the lists that it takes from data sources are made up. Its toggles are at
// their defaults in the first, and then all on and all off. Only Callee is needed in env.
func Samples(module *source.Module, env eval.Env) []eval.Env {
	s := newSampler(module, env)
	var envs []eval.Env
	for _, flipped := range s.settings(nil) {
		envs = append(envs, s.with(flipped))
	}
	return envs
}

// sampler makes up the values of one module.
type sampler struct {
	module *source.Module
	env    eval.Env
	// probed is the module with no input known, which shows how it uses each.
	probed *eval.Scope
	// toggles holds the setting that each has unless it is flipped.
	toggles map[string]bool
	roots   map[string]*eval.Scope
}

// input marks what is made from a variable.
type input string

func newSampler(module *source.Module, env eval.Env) *sampler {
	s := &sampler{module: module, env: env, toggles: map[string]bool{}, roots: map[string]*eval.Scope{}}
	variables, data := s.probe()
	s.env.Inputs = map[string]cty.Value{}
	for name, variable := range module.Variables {
		if on, ok := toggle(variable, variables[name]); ok {
			s.toggles[name], s.env.Inputs[name] = on, cty.BoolVal(on)
		} else if ty, ok := lacking(variable, variables[name]); ok {
			s.env.Inputs[name] = makeUp(ty, variables[name], name, len(sampleOrder))
		}
	}
	s.env.Stored = func(instance addr.Instance) (cty.Value, bool) {
		if usage := data[instance.Block]; usage != nil && len(instance.Module) == 0 && hasList(usage) {
			return makeUp(cty.DynamicPseudoType, usage, instance.Block.Name, len(sampleOrder)), true
		}
		return cty.NilVal, false
	}
	return s
}

// probe evaluates the whole module on symbols, and returns what it does with each variable and data source.
func (s *sampler) probe() (map[string]*eval.Usage, map[addr.Block]*eval.Usage) {
	variables, data := map[string]*eval.Usage{}, map[addr.Block]*eval.Usage{}
	env, read := s.env, map[addr.Block]cty.Value{}
	env.Inputs = map[string]cty.Value{}
	for name := range s.module.Variables {
		env.Inputs[name], variables[name] = eval.Probe(eval.Origin{Variable: name})
		env.Inputs[name] = env.Inputs[name].Mark(input(name))
	}
	for _, block := range s.module.Blocks {
		// The instances of a repeated one would each need values of their own.
		if block.Addr.Mode == addr.Data && block.Repetition() == nil {
			read[block.Addr], data[block.Addr] = eval.Probe(eval.Origin{Block: block.Addr})
		}
	}
	env.Stored = func(instance addr.Instance) (cty.Value, bool) {
		value, ok := read[instance.Block]
		return value, ok && len(instance.Module) == 0
	}
	s.probed = eval.NewRoot(s.module, nil, env)
	eval.EachScope(s.probed, func(scope *eval.Scope) {
		for _, block := range scope.Module.Blocks {
			scope.Expand(block)
			scope.Arguments(block, scope.Typical(block))
		}
		for name := range scope.Module.Outputs {
			_, _ = scope.Output(name, hcl.Range{}) // Only what it reads matters.
		}
	})
	return variables, data
}

// toggle returns the setting of a variable that is a toggle. One with no default is on.
func toggle(variable *source.Variable, usage *eval.Usage) (on, ok bool) {
	if on, ok := eval.AsBool(variable.Default); ok && (variable.Type == cty.Bool || variable.Default.Type() == cty.Bool || guessType(usage) == cty.Bool) {
		return on, true
	}
	untyped := variable.Type == cty.DynamicPseudoType && variable.Default == cty.NilVal
	return true, variable.Type == cty.Bool || untyped && guessType(usage) == cty.Bool
}

// lacking returns the type of a variable whose default is missing, or gives no instances.
func lacking(variable *source.Variable, usage *eval.Usage) (cty.Type, bool) {
	switch given := variable.Default; {
	case given == cty.NilVal:
		return variable.Type, true
	case given.IsNull():
		return variable.Type, hasList(usage)
	case given.RawEquals(cty.StringVal("")):
		return cty.String, usage.Operations[splitting]
	case !eval.IsCollection(given) || eval.Len(given) > 0:
		return cty.NilType, false
	case variable.Type != cty.DynamicPseudoType:
		return variable.Type, eval.IsSequence(given) || hasList(usage)
	case eval.IsSequence(given):
		return cty.List(cty.DynamicPseudoType), true
	default:
		return cty.Map(cty.DynamicPseudoType), hasList(usage)
	}
}

// settings returns sets of toggles to flip: none, those that are off, those that are on, and each of some others alone.
func (s *sampler) settings(alone []string) [][]string {
	settings := make([][]string, 3)
	for _, name := range slices.Sorted(maps.Keys(s.toggles)) {
		if s.toggles[name] {
			settings[2] = append(settings[2], name)
		} else {
			settings[1] = append(settings[1], name)
		}
	}
	for _, name := range alone {
		settings = append(settings, []string{name})
	}
	slices.SortFunc(settings, slices.Compare)
	return slices.CompactFunc(settings, slices.Equal)
}

func (s *sampler) with(flipped []string) eval.Env {
	env := s.env
	env.Inputs = maps.Clone(env.Inputs)
	for _, name := range flipped {
		env.Inputs[name] = cty.BoolVal(!s.toggles[name])
	}
	return env
}

// rootsFor returns the module under each setting of its toggles that matters to some expressions.
func (s *sampler) rootsFor(exprs []hclsyntax.Expression) []*eval.Scope {
	var read []string
	for _, expr := range exprs {
		value, err := s.probed.Eval(expr, eval.Instance{})
		for name := range s.toggles {
			if err == nil && value.HasMarkDeep(input(name)) {
				read = append(read, name)
			}
		}
	}
	var roots []*eval.Scope
	for _, flipped := range s.settings(read) {
		setting := strings.Join(flipped, " ")
		if s.roots[setting] == nil {
			s.roots[setting] = eval.NewRoot(s.module, nil, s.with(flipped))
		}
		roots = append(roots, s.roots[setting])
	}
	return roots
}
