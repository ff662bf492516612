package migrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/report"
	"github.com/tfeach/tfeach/rewrite"
)

// Moves plans the moves for code that has for_each while its state still has indexes.
func Moves(ctx context.Context, opts Options) (*report.Report, error) {
	if opts.NoState {
		return nil, errors.New("only the state shows which instances still have indexes, so moves cannot be used with --no-state")
	}
	// A call can lead to a for_each in a module from a registry or git.
	r, err := newRun(ctx, opts, func(module *config.Module) bool {
		return slices.ContainsFunc(module.Blocks, func(b *config.Block) bool { return b.ForEach != nil || b.Addr.Mode == addr.Call })
	})
	if err != nil {
		return nil, err
	}
	m := &mover{run: r, source: r.newModules(), rep: &report.Report{Base: r.tree.Base, Modules: len(r.tree.Selected())}, broken: map[string]bool{}}
	var roots []string
	for _, dir := range r.tree.Selected() {
		if m.sound(m.source.load(dir)) && r.tree.Interesting(dir) {
			roots = append(roots, r.tree.Roots(dir)...)
		}
	}
	roots = sortedSet(roots)
	for i, dir := range roots {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.planRoot(m.source.load(dir))
		r.progress("Matching", i+1, len(roots))
	}
	if err := cmp.Or(ctx.Err(), r.checkSelectors()); err != nil {
		return nil, err
	}
	m.withdrawObjected()
	m.rep.Changes, m.rep.Scripts, m.rep.Moves = r.renderMoves(m.plans, m.source, nil)
	slices.SortFunc(m.rep.Notes, func(a, b report.Note) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	m.rep.Notes = slices.Compact(m.rep.Notes)
	return m.rep, nil
}

// mover is one run of Moves.
type mover struct {
	*run
	source *modules
	rep    *report.Report
	plans  []*movePlan
	broken map[string]bool
}

// sound reports whether a module could be read, and records its errors once if not.
func (m *mover) sound(module *config.Module) bool {
	if module.Diags.HasErrors() && !m.broken[module.Dir] {
		m.broken[module.Dir], m.rep.Errors = true, m.rep.Errors.Extend(module.Diags)
	}
	return !m.broken[module.Dir]
}

func (m *mover) planRoot(root *config.Module) {
	if !m.sound(root) {
		return
	}
	ds, diags := m.deploymentsOf(root)
	if m.rep.Errors = m.rep.Errors.Extend(diags); diags.HasErrors() {
		return
	}
	// Moved blocks reach every deployment of the root, chosen or not.
	if !m.usesBlocks() && slices.ContainsFunc(ds, func(d *deployment) bool { return d.Chosen }) {
		ds = slices.DeleteFunc(ds, func(d *deployment) bool { return !d.Chosen })
	}
	var plans []*movePlan
	unread := map[string]bool{}
	for _, d := range ds {
		if d.unavailable != "" {
			unread[d.Dir] = true
			m.rep.Notes = append(m.rep.Notes, report.Note{File: m.rel(d.Dir), Finding: addr.Finding{Code: addr.StateUnavailable, Message: d.unavailable}})
		} else if d.state.Empty() {
			continue
		}
		m.rep.Deployments = append(m.rep.Deployments, m.describe(d))
		plan := m.planMoves(d, m.source, nil)
		if slices.ContainsFunc(plan.sites, func(at *site) bool { return !m.sound(at.module) }) {
			return
		}
		plans = append(plans, plan)
	}
	for _, plan := range plans {
		for id, finding := range plan.vetoes {
			m.note(id, finding)
		}
		for id, findings := range plan.notes {
			m.note(id, findings...)
		}
		for unread[plan.d.Dir] && m.usesBlocks() && len(plan.planned) > 0 {
			id := plan.planned[0].id()
			m.note(id, addr.Finding{Code: addr.StateUnavailable, Next: "Pass --moves state-mv or --apply to move only the states that were read.",
				Message: "Moved blocks would also reach a deployment whose state was not read."})
			m.withdraw(plan, id)
		}
	}
	m.plans = append(m.plans, plans...)
}

// withdrawObjected takes out the moves that cannot be written as moved blocks.
func (m *mover) withdrawObjected() {
	for again := true; again; {
		again = false
		for _, o := range m.objections(m.plans) {
			for _, plan := range m.plans {
				if plan.d.Dir == o.dir && m.withdraw(plan, o.id) {
					again = true
					if o.Code == addr.DeploymentsDisagree {
						o.Next = "Pass --moves state-mv or --apply, which move each state on its own."
					}
					m.note(o.id, o.Finding)
				}
			}
		}
	}
}

// withdraw drops the moves of a block, and of whatever is inside it. It reports whether there were any.
func (m *mover) withdraw(plan *movePlan, id rewrite.BlockID) bool {
	var planned []plannedMove
	var moves []addr.Move
	var left []string
	for i, move := range plan.planned {
		switch {
		case move.id() == id:
			left = append(left, plan.moves[i].From.String())
		case !plan.planner.within(move.site, id):
			planned, moves = append(planned, move), append(moves, plan.moves[i])
		}
	}
	if len(left) == 0 {
		return false
	}
	plan.planned, plan.moves = planned, moves
	m.note(id, plan.finding(addr.Unmatched, "", "No move was written for %s.", strings.Join(left, ", ")))
	return true
}

// within reports whether a module instance is made by a call, at any depth.
func (p *planner) within(at *site, call rewrite.BlockID) bool {
	for depth, step := range at.path {
		if call.Block == (addr.Block{Mode: addr.Call, Name: step.Name}) && p.locate(at.path[:depth]).module.Dir == call.Dir {
			return true
		}
	}
	return false
}

func (m *mover) note(id rewrite.BlockID, findings ...addr.Finding) {
	block := m.source.load(id.Dir).Block(id.Block)
	for _, finding := range findings {
		m.rep.Notes = append(m.rep.Notes, report.Note{File: m.rel(block.Parts[0].File.Path), Line: block.Line, Finding: finding})
	}
}
