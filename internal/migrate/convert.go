package migrate

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"golang.org/x/sync/errgroup"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/report"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/rewrite"
)

// planFunc decides the edits. It is rewrite.Plan, except in tests of the self-check.
type planFunc func(rewrite.Input) *rewrite.Result

// Convert works out the conversion of the selected modules. It writes nothing:
// the patch is in the report's Changes.
func Convert(ctx context.Context, opts Options) (*report.Report, error) {
	return convertWith(ctx, opts, rewrite.Plan)
}

func convertWith(ctx context.Context, opts Options, plan planFunc) (*report.Report, error) {
	r, err := newRun(ctx, opts, repeats)
	if err != nil {
		return nil, err
	}
	var verified []*deployment
	rep, components, err := r.eachComponent("Converting", func(c *component) {
		c.convert(plan, true)
		if opts.Verify && len(c.rep.Changes) > 0 {
			c.changed = c.deployed()
		}
	})
	if err != nil || !opts.Verify {
		return rep, err
	}
	for _, c := range components {
		verified = append(verified, c.changed...)
	}
	rep.Verdicts, err = r.verifyChanges(verified, rep.Changes)
	return rep, err
}

// Check reports the blocks that can shift, and the traps that no conversion
// fixes. It starts no program, so of the states it reads only local files.
func Check(ctx context.Context, opts Options) (*report.Report, error) {
	r, err := newRun(ctx, opts, func(m *config.Module) bool { return repeats(m) || slices.ContainsFunc(m.Blocks, hasDynamicRules) })
	if err != nil {
		return nil, err
	}
	r.offline = true
	rep, _, err := r.eachComponent("Checking", func(c *component) {
		c.convert(rewrite.Plan, false)
		c.noteTraps()
	})
	if err != nil {
		return nil, err
	}
	rep.Changes, rep.Scripts, rep.Moves = nil, nil, nil
	return rep, nil
}

func repeats(m *config.Module) bool { return len(repeated(m)) > 0 }

// eachComponent does the work on all components in parallel, and merges their reports.
func (r *run) eachComponent(stage string, work func(*component)) (*report.Report, []*component, error) {
	if err := r.checkSelectors(); err != nil {
		return nil, nil, err
	}
	components := r.components()
	var done atomic.Int64
	total := 0
	for _, c := range components {
		total += len(c.dirs)
	}
	inParallel(len(components), func(i int) {
		c, counted := components[i], 0
		// One shared module can make a whole tree one component, so each reports its steps.
		c.reached = func(step, steps int) {
			if more := len(c.dirs)*step/steps - counted; more > 0 {
				counted += more
				r.progress(stage, int(done.Add(int64(more))), total)
			}
		}
		if r.ctx.Err() == nil {
			work(c)
			c.reached(1, 1)
			// Syntax trees and values are many times the size of the source.
			c.workspace = workspace{}
		}
	})
	if err := cmp.Or(r.ctx.Err(), r.checkWorkspace()); err != nil {
		return nil, nil, err
	}
	rep := r.newReport()
	r.reportBroken(rep)
	for _, c := range components {
		if c.err != nil {
			return nil, nil, c.err
		}
		rep.Blocks = append(rep.Blocks, c.rep.Blocks...)
		rep.Deployments = append(rep.Deployments, c.rep.Deployments...)
		rep.Moves = append(rep.Moves, c.rep.Moves...)
		rep.Notes = append(rep.Notes, c.rep.Notes...)
		rep.Changes = append(rep.Changes, c.rep.Changes...)
		rep.Scripts = append(rep.Scripts, c.rep.Scripts...)
		rep.Errors = append(rep.Errors, c.rep.Errors...)
		rep.Destroys += c.rep.Destroys
	}
	r.noteMissing(rep)
	sortReport(rep)
	return rep, components, nil
}

// inParallel calls do with each number below n, on as many goroutines as there are cores.
func inParallel(n int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
}

func (r *run) newReport() *report.Report {
	return &report.Report{Base: r.tree.Base, Modules: len(r.tree.Selected()), Sources: map[string][]byte{}}
}

// reportBroken adds the diagnostics of the selected modules and of their callers.
func (r *run) reportBroken(rep *report.Report) {
	dirs := sets.Reachable(r.tree.Selected(), r.tree.Callers)
	// This parses the modules that had nothing to convert.
	inParallel(len(dirs), func(i int) { _ = r.tree.Diags(dirs[i]) })
	for _, dir := range dirs {
		diags := r.tree.Diags(dir)
		if len(diags) == 0 {
			continue
		}
		rep.Errors = append(rep.Errors, diags...)
		module := r.tree.Load(dir)
		for _, diag := range diags {
			if diag.Subject == nil {
				continue
			}
			if file := module.File(diag.Subject.Filename); file != nil && file.Src != nil && !file.JSON {
				rep.Sources[file.Path] = file.Src
			}
		}
	}
}

// mergeTwins lists a block once, however many modules include its file by a link.
// It takes the outcome that says most. The blocks are sorted by place.
func mergeTwins(blocks []report.Block) []report.Block {
	weight := func(b report.Block) int {
		if b.Status == report.Left && b.Reason.Code != addr.SharedFile {
			return 3
		}
		return slices.Index([]report.Status{report.Ignored, report.Converted, report.Left}, b.Status)
	}
	type place struct {
		file    string
		line    int
		address addr.Block
	}
	var merged []report.Block
	listed := map[place]int{}
	for _, b := range blocks {
		at := place{b.File, b.Line, b.Address}
		i, twin := listed[at]
		if !twin {
			listed[at], merged = len(merged), append(merged, b)
			continue
		}
		if weight(b) > weight(merged[i]) {
			merged[i], b = b, merged[i]
		}
		for _, note := range b.Notes {
			if !slices.Contains(merged[i].Notes, note) {
				merged[i].Notes = append(merged[i].Notes, note)
			}
		}
	}
	return merged
}

func sortReport(rep *report.Report) {
	slices.SortStableFunc(rep.Blocks, func(a, b report.Block) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	rep.Blocks = mergeTwins(rep.Blocks)
	slices.SortStableFunc(rep.Notes, func(a, b report.Note) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Code, b.Code), strings.Compare(a.Message, b.Message))
	})
	rep.Notes = slices.Compact(rep.Notes)
	slices.SortStableFunc(rep.Deployments, func(a, b report.Deployment) int { return strings.Compare(a.Root, b.Root) })
	slices.SortStableFunc(rep.Moves, func(a, b report.Move) int { return strings.Compare(a.Root, b.Root) })
	slices.Sort(rep.Scripts)
	// Roots may share a variable file, and with it a mistake.
	seen := map[string]bool{}
	rep.Errors = slices.DeleteFunc(rep.Errors, func(diag *hcl.Diagnostic) bool {
		repeat := seen[diag.Error()]
		seen[diag.Error()] = true
		return repeat
	})
}
