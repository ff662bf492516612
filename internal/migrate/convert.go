package migrate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/deploy"
	"github.com/tfeach/tfeach/internal/readme"
	"github.com/tfeach/tfeach/internal/report"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/rewrite"
)

// Convert works out the conversion of the selected modules. It writes nothing:
// the patch is in the report's Changes.
func Convert(ctx context.Context, opts Options) (*report.Report, error) {
	r, err := newRun(ctx, opts, repeats)
	if err != nil {
		return nil, err
	}
	return convert(r, (*rewrite.Result).Emit)
}

func convert(r *run, spell speller) (*report.Report, error) {
	opts := r.opts
	rep, parts, err := eachComponent(r, "Converting", func(s *survey) (part, error) {
		a, err := settle(s, spell, true)
		if err != nil {
			return part{}, err
		}
		p := part{rep: a.describe(), interfaces: a.interfaces()}
		p.rep.Changes, p.shared = a.protection.files(s, p.rep.Changes)
		for _, dir := range a.edited.touched() {
			p.rep.Notes = append(p.rep.Notes, oldSyntaxNotes(r, s.code.load(dir))...)
		}
		if opts.Verify && len(p.rep.Changes) > 0 {
			p.toVerify = a.placed.deployments
		}
		// The trials come last, when the rest of the attempt can be collected.
		noteShifts(a, p.rep)
		return p, nil
	})
	if err != nil {
		return nil, err
	}
	shared, interfaces := map[string][]addr.Block{}, map[string]*readme.Module{}
	var toVerify []changed
	for _, p := range parts {
		toVerify = append(toVerify, p.toVerify...)
		maps.Copy(interfaces, p.interfaces)
		for dir, resources := range p.shared {
			shared[dir] = append(shared[dir], resources...)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(shared)) {
		rep.Changes = append(rep.Changes, overrideFiles(r.tree.Load(dir), shared[dir])...)
	}
	rep.Changes = append(rep.Changes, r.readmeChanges(interfaces)...)
	if rep.Changes, err = unignoreOverrides(r, rep.Changes); err != nil {
		return nil, err
	}
	if r.noteOutsideGit(rep); opts.Verify {
		rep.Verdicts, err = r.verifyChanges(toVerify, rep)
	}
	return rep, err
}

// Check reports the blocks that can shift, and the traps that no conversion
// fixes. It starts no engine, so of the states it reads only local files.
func Check(ctx context.Context, opts Options) (*report.Report, error) {
	r, err := newRun(ctx, opts, func(m *source.Module) bool { return repeats(m) || slices.ContainsFunc(m.Blocks, hasDynamicRules) })
	if err != nil {
		return nil, err
	}
	r.offline = true
	rep, _, err := eachComponent(r, "Checking", func(s *survey) (part, error) {
		// Only a patch needs the self-check.
		a, err := settle(s, (*rewrite.Result).Emit, false)
		if err != nil {
			return part{}, err
		}
		rep := a.describe()
		rep.Changes, rep.Scripts, rep.Moves = nil, nil, nil
		checkShifts(s, rep)
		noteTraps(s, rep)
		return part{rep: rep}, nil
	})
	return rep, err
}

func repeats(m *source.Module) bool { return len(repeated(m)) > 0 }

// part is all that is kept of a component. Its syntax trees and values are many times the size of the source.
type part struct {
	rep *report.Report
	// shared holds the resources to protect in modules that belong to no component, and so may be asked for by several.
	shared     map[string][]addr.Block
	toVerify   []changed
	interfaces map[string]*readme.Module
}

// eachComponent surveys all components in parallel, does the work on each, and merges their reports.
func eachComponent(r *run, stage string, work func(*survey) (part, error)) (*report.Report, []part, error) {
	if err := r.selection.validate(); err != nil {
		return nil, nil, err
	}
	all := components(r.tree)
	var done atomic.Int64
	total := 0
	for _, c := range all {
		total += len(c.dirs)
	}
	parts, failures := make([]part, len(all)), make([]error, len(all))
	each := inParallel
	// A component that waits for a backend uses no core.
	if r.access() == deploy.Engines && r.tree.HasRemoteState() {
		each = deploy.InParallel
	}
	each(len(all), func(i int) {
		if r.ctx.Err() != nil {
			return
		}
		// One shared module can make a whole tree one component, so each reports its steps.
		counted := 0
		reached := func(step, steps int) {
			if more := len(all[i].dirs)*step/steps - counted; more > 0 {
				counted += more
				r.progress(stage, int(done.Add(int64(more))), total)
			}
		}
		parts[i], failures[i] = work(newSurvey(r, all[i], reached))
		reached(1, 1)
	})
	if err := cmp.Or(r.ctx.Err(), r.finder.CheckWorkspace(), cmp.Or(failures...)); err != nil {
		return nil, nil, err
	}
	rep := r.newReport()
	r.reportBroken(rep)
	for _, p := range parts {
		merge(rep, p.rep)
	}
	r.noteMissing(rep)
	rep.Costs = report.WorstCosts(rep.Costs)
	sortReport(rep)
	return rep, parts, nil
}
