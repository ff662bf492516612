package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/check"
	"github.com/tfeach/tfeach/internal/deploy"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/emit"
)

// attempt is one rewrite of a component, on its way through the checks.
type attempt struct {
	survey   *survey
	analysis rewrite.Analysis
	policy   decide.Policy
	spell    speller
	result   *rewrite.Result
	// converted holds the outcomes that change code, by module and block.
	converted map[string]map[addr.Block]*rewrite.Outcome
	// inputs holds those of each block that is not ignored.
	inputs map[rewrite.BlockID]*inputs

	// Each step fills in one of these. They stay empty where nothing is converted.
	edited     edited
	check      *check.Check
	placed     placed
	protection protection

	// left holds the blocks that the next attempt must leave.
	left map[rewrite.BlockID]addr.Finding
}

// speller makes the edits for some decisions. It is Emit, except in tests of the self-check.
type speller func(*rewrite.Result, emit.Options) emit.Output

// settle rewrites a component again and again, until every converted block passes
// every step. The blocks to leave are all that one attempt tells the next.
func settle(s *survey, spell speller, selfCheck bool) (*attempt, error) {
	policy := s.policy()
	analysis := s.analyse(policy)
	for s.run.ctx.Err() == nil {
		a := &attempt{
			survey: s, analysis: analysis, policy: policy, spell: spell,
			inputs: map[rewrite.BlockID]*inputs{}, left: map[rewrite.BlockID]addr.Finding{},
		}
		a.decide()
		a.leaveForOutsideReasons()
		steps := []func(){a.applyEdits, a.checkEdits, a.prepareCheck}
		if selfCheck {
			steps = append(steps, a.selfCheck)
		}
		steps = append(steps, a.placeMoves, a.pinFromState, a.decideProtection)
		for i, step := range steps {
			if len(a.converted) > 0 && len(a.left) == 0 {
				s.reached(i+2, len(steps)+2)
				step()
			}
		}
		if len(a.left) == 0 {
			return a, nil
		}
		known := len(policy.Leave)
		for id, reason := range a.left {
			policy.Leave[s.code.load(id.Dir).Block(id.Block)] = reason
		}
		if len(policy.Leave) == known {
			return nil, fmt.Errorf("a block in %s failed its checks and was converted again; this is a bug in tfeach", s.run.rel(s.dirs[0]))
		}
	}
	return nil, s.run.ctx.Err()
}

func (a *attempt) decide() {
	a.result, a.converted = a.analysis.Decide(a.policy), map[string]map[addr.Block]*rewrite.Outcome{}
	for _, outcome := range a.result.Blocks {
		if outcome.Converted() {
			if a.converted[outcome.ID.Dir] == nil {
				a.converted[outcome.ID.Dir] = map[addr.Block]*rewrite.Outcome{}
			}
			a.converted[outcome.ID.Dir][outcome.ID.Block] = outcome
		}
	}
}

// leaveForOutsideReasons applies the reasons that lie outside a block's own code. For a block
// that is left anyway such a reason comes first, since the other may only follow from it.
func (a *attempt) leaveForOutsideReasons() {
	for _, outcome := range a.result.Blocks {
		if outcome.Ignored {
			continue
		}
		a.inputs[outcome.ID] = traceInputs(a.survey, outcome)
		if _, left := a.policy.Leave[outcome.Block]; left {
			continue
		}
		switch reason := a.surroundings(outcome).reasonToLeave(); {
		case reason.Code == "", outcome.Reason.Code == addr.JSONSyntax:
		case outcome.Converted():
			a.leave(outcome.ID, reason)
		default:
			outcome.Reason = reason
		}
	}
}

func (a *attempt) surroundings(outcome *rewrite.Outcome) surroundings {
	return surroundings{a.survey, a.survey.run.tree, outcome.ID.Dir, outcome.Block, a.inputs[outcome.ID]}
}

// leave records the first reason to leave a block.
func (a *attempt) leave(id rewrite.BlockID, reason addr.Finding) {
	a.left[id] = cmp.Or(a.left[id], reason)
}

// leaveAny leaves the suspects, which are blocks of the module in dir. With none
// it leaves every converted block of that module or, failing that, of the component.
func (a *attempt) leaveAny(dir string, suspects []addr.Block, reason addr.Finding) {
	if len(suspects) == 0 {
		suspects = slices.Collect(maps.Keys(a.converted[dir]))
	}
	if len(suspects) == 0 {
		for other := range a.converted {
			a.leaveAny(other, nil, reason)
		}
	}
	for _, block := range suspects {
		a.leave(rewrite.BlockID{Dir: dir, Block: block}, reason)
	}
}

// prepareCheck hands the rewrite to the self-check, whose deployments are the evaluations.
func (a *attempt) prepareCheck() {
	s := a.survey
	var modules []*check.Module
	for dir, rewritten := range a.edited.modules {
		module := &check.Module{Old: s.code.load(dir), New: rewritten, Converted: map[addr.Block]check.Conversion{}}
		for address, outcome := range a.converted[dir] {
			keys := make(map[*eval.Scope]check.Keys, len(outcome.Rekeyings))
			for scope, rekeying := range outcome.Rekeyings {
				keys[scope] = check.Keys(rekeying)
			}
			module.Converted[address] = check.Conversion{Repaired: outcome.Repaired, Keys: keys}
		}
		if s.open(dir) {
			module.Open = &check.Open{Env: s.run.env(&deploy.Deployment{Dir: dir}, s.code), Maps: map[string]string{}}
			if changed := a.edited.Interfaces[dir]; changed != nil {
				module.Open.Lengths = changed.Lengths
				for _, input := range changed.Maps {
					module.Open.Maps[input] = input
				}
			}
		}
		modules = append(modules, module)
	}
	var deployments []check.Deployment
	for _, e := range s.evaluations {
		deployments = append(deployments, check.Deployment{Before: e.root, Env: s.run.env(e.Deployment, s.code), Values: a.edited.values[e.Deployment]})
	}
	a.check = check.New(modules, deployments)
}

func (a *attempt) selfCheck() {
	for id, reason := range a.check.Compare() {
		a.leave(rewrite.BlockID(id), reason)
	}
}
