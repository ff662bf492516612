package migrate

import (
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/moves"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/rewrite/decide"
)

// placed is the moves of an attempt, and the patch that holds them.
type placed struct {
	// results is parallel to the survey's evaluations.
	results []*moves.Result
	changes []patch.Change
	scripts []string
	// own holds the blocks whose moves go in their own module.
	own map[moves.BlockID]moves.Rekeying
	// deployments holds those that an engine can plan.
	deployments []changed
}

// placeMoves matches every deployment to its state, and adds the moves to the edits.
func (a *attempt) placeMoves() {
	s := a.survey
	opts := s.run.moveOptions()
	opts.Inputs = func(id moves.BlockID) string { return a.inputs[rewrite.BlockID(id)].name }
	opts.Pinned = map[string][]string{}
	for dir, tables := range a.edited.Tables {
		for _, table := range tables {
			opts.Pinned[dir] = append(opts.Pinned[dir], table.String())
		}
	}
	var p placed
	for i, e := range s.evaluations {
		d := s.run.toMatch(a.edited.valuesOf(e.Deployment), a.edited.code)
		d.Rekeyed = a.rekeyed(i)
		p.results = append(p.results, moves.Match(d, opts))
	}
	p.own = a.ownMoves(p.results)
	opts.Own = p.own
	a.raiseVersions(p.own)
	files := moves.Place(p.results, a.edited.changes(), opts)
	p.changes, p.scripts = files.Changes, s.run.relAll(files.Scripts)

	for i, result := range p.results {
		for id, reason := range result.Left {
			a.leave(rewrite.BlockID(id), reason)
		}
		d := changed{Deployment: s.evaluations[i].Deployment}
		if !opts.Style.UsesBlocks() && len(result.Moves) > 0 {
			d.scripted = result.AsBlocks()
		}
		if !s.evaluations[i].standIn {
			p.deployments = append(p.deployments, d)
		}
	}
	a.placed = p
}

// rekeyed gives the matcher the keys of one deployment, where they come from its own values.
func (a *attempt) rekeyed(deployment int) func(addr.Module, moves.BlockID) (moves.Rekeying, bool) {
	return func(path addr.Module, id moves.BlockID) (moves.Rekeying, bool) {
		outcome := a.converted[id.Dir][id.Block]
		if outcome == nil || a.survey.evaluations[deployment].lacksValues(a.inputs[outcome.ID]) {
			return moves.Rekeying{}, false
		}
		keys, ok := outcome.Rekeyings[a.check.Before(deployment, path)]
		return moves.Rekeying(keys), ok
	}
}

// ownMoves returns the blocks that have the same moves for every caller of their module. Those
// go in the module, where they reach even the callers and the module instances that nobody has seen.
func (a *attempt) ownMoves(results []*moves.Result) map[moves.BlockID]moves.Rekeying {
	r := a.survey.run
	own := map[moves.BlockID]moves.Rekeying{}
	for _, outcome := range a.result.Blocks {
		dir := outcome.ID.Dir
		called := len(r.tree.Callers(dir)) > 0 || r.tree.Published(dir) != ""
		if !called || !r.opts.Moves.UsesBlocks() || !hasMoves(outcome) || !a.inputs[outcome.ID].fixed {
			continue
		}
		if keys, ok := oneRekeying(outcome); ok {
			own[moves.BlockID(outcome.ID)] = moves.Rekeying(keys)
		}
	}

	// Only moves that some deployment makes are placed. A state that disagrees shows an edit
	// of the list, which each caller may or may not have applied.
	agreed := map[moves.BlockID]bool{}
	for _, result := range results {
		for _, block := range result.Blocks {
			if keys, ok := own[block.ID]; ok && agrees(keys, block.Instances) {
				agreed[block.ID] = true
			} else {
				delete(own, block.ID)
			}
		}
	}
	maps.DeleteFunc(own, func(id moves.BlockID, _ moves.Rekeying) bool { return !agreed[id] })
	return own
}

// hasMoves reports whether a block is converted, and may have instances in a state.
func hasMoves(outcome *rewrite.Outcome) bool {
	return outcome.Converted() && outcome.ID.Block.HasState() && !outcome.Repaired
}

// oneRekeying returns the keys that a block has wherever it has any, if they are the same everywhere.
func oneRekeying(outcome *rewrite.Outcome) (found decide.Rekeying, ok bool) {
	for _, keys := range outcome.Rekeyings {
		switch {
		case len(keys.New) == 0:
		case !ok:
			found, ok = keys, true
		case !slices.Equal(keys.Old, found.Old) || !slices.Equal(keys.New, found.New):
			return found, false
		}
	}
	return found, ok
}

// agrees reports whether each stored instance gets the key of the element at its position.
func agrees(keys moves.Rekeying, stored []moves.Instance) bool {
	newKeys := make(map[addr.Key]addr.Key, len(keys.Old))
	for i, old := range keys.Old {
		newKeys[old] = keys.New[i]
	}
	return !slices.ContainsFunc(stored, func(instance moves.Instance) bool {
		return instance.Changed || instance.Key.IsNone() || instance.Key != newKeys[instance.Stored]
	})
}
