package migrate

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/report"
	"github.com/tfeach/tfeach/rewrite"
)

// component is a set of modules that are converted together, because they call
// one another or share a file. No two components edit the same file.
type component struct {
	*run
	// dirs holds the modules that may be edited, and roots those of them that have deployments. Both are sorted.
	dirs, roots []string
	workspace

	rep report.Report
	// changed holds the deployments for --verify to plan.
	changed []*deployment
	err     error
}

// workspace is what a component needs only while it is worked on.
type workspace struct {
	before      *modules
	evaluations []*evaluation
	// scopes holds the instances of each module, in all the evaluations.
	scopes map[string][]*eval.Scope
	// broken maps a module to itself, or to a caller, if that has an error.
	broken map[string]string
	vetoes map[rewrite.BlockID]addr.Finding
	// bases holds, for each block, the expressions that rewrite has said its keys rest on.
	bases     map[rewrite.BlockID][]expression
	callSites map[string][]callSite
}

// evaluation is one deployment of the source as it is.
type evaluation struct {
	*deployment
	root *eval.Scope
	// standIn marks a module that is evaluated as a root for the sake of callers out of sight.
	standIn bool
	// added reports that it is not one of the tree's deployments.
	added bool
}

// components groups the selected modules that repeat a block with their
// callers. A module that repeats nothing, such as one that makes tags, does not
// tie its callers together.
func (r *run) components() []*component {
	interesting := func(dirs []string) []string {
		return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !r.tree.Interesting(dir) })
	}
	above := closure(interesting(r.tree.Selected()), r.tree.Callers)
	below := closure(above, r.tree.Callees)
	owned := setOf(slices.Concat(above, closure(interesting(below), func(dir string) []string {
		return slices.DeleteFunc(slices.Clone(r.tree.Callers(dir)), func(caller string) bool { return !contains(below, caller) })
	})))
	neighbours := func(dir string) []string {
		return slices.DeleteFunc(slices.Concat(r.tree.Callers(dir), r.tree.Callees(dir), r.tree.Sharers(dir)), func(other string) bool { return !owned[other] })
	}
	var components []*component
	taken := map[string]bool{}
	for _, start := range above {
		if taken[start] {
			continue
		}
		c := &component{run: r, dirs: closure([]string{start}, neighbours)}
		for _, dir := range c.dirs {
			taken[dir] = true
			if contains(above, dir) && slices.Contains(r.tree.Roots(dir), dir) {
				c.roots = append(c.roots, dir)
			}
		}
		components = append(components, c)
	}
	return components
}

// closure returns the starts and all that next leads to, sorted.
func closure(starts []string, next func(string) []string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func contains(sorted []string, item string) bool {
	_, found := slices.BinarySearch(sorted, item)
	return found
}

// lineage returns a module and all that may call it.
func (r *run) lineage(dir string) []string { return closure([]string{dir}, r.tree.Callers) }

// load finds the deployments and evaluates them. It starts a program to read a
// state only for a root that, judged without that state, has something to convert.
func (c *component) load(plan planFunc) {
	c.before, c.broken, c.bases = c.newModules(), map[string]string{}, map[rewrite.BlockID][]expression{}
	for _, dir := range c.dirs {
		if c.tree.Diags(dir).HasErrors() {
			c.markBroken(dir)
		}
	}
	quiet := &run{ctx: c.ctx, opts: c.opts, tree: c.tree, offline: true}
	c.evaluate(func(string) *run { return quiet })
	if !c.startsPrograms() || !slices.ContainsFunc(c.evaluations, func(e *evaluation) bool { return e.origin == "not read" }) {
		return
	}
	input := c.input()
	input.Veto = func(rewrite.BlockID, []expression) (addr.Finding, bool) { return addr.Finding{}, false }
	needed := c.rootsWithWork(plan(input))
	c.evaluate(func(root string) *run {
		if needed[root] {
			return c.run
		}
		return quiet
	})
	for _, e := range c.evaluations {
		if e.origin == "not read" && e.unavailable == "" {
			e.unavailable = "The state of " + deploymentName(c.rel(e.Dir), e.Workspace) + " was not read, since it seemed to have nothing to convert."
		}
	}
}

func (c *component) rootsWithWork(result *rewrite.Result) map[string]bool {
	var dirs []string
	for _, outcome := range result.Blocks {
		if !outcome.Ignored {
			dirs = append(dirs, outcome.ID.Dir)
		}
	}
	return setOf(closure(dirs, c.tree.Callers))
}

func (c *component) markBroken(dir string) {
	for _, below := range closure([]string{dir}, c.tree.Callees) {
		if c.broken[below] == "" || below == dir {
			c.broken[below] = dir
		}
	}
}

// evaluate makes the scopes of every deployment. reader gives the run that reads a root's states.
func (c *component) evaluate(reader func(root string) *run) {
	c.evaluations, c.scopes, c.rep.Errors = nil, map[string][]*eval.Scope{}, nil
	for _, dir := range c.dirs {
		if c.tree.Diags(dir).HasErrors() {
			continue
		}
		module, published := c.before.load(dir), c.tree.Published(dir) != ""
		if !contains(c.roots, dir) {
			// Moves that no input affects go in the published module itself, where every caller gets them.
			if published && !c.opts.Library && c.opts.Moves != StateMv {
				d := &deployment{Deployment: config.Deployment{Root: dir, Dir: dir, Workspace: "default"}}
				c.add(module, &evaluation{deployment: d, standIn: true, added: true})
			}
			continue
		}
		ds, diags := reader(dir).deploymentsOf(module)
		if c.rep.Errors = c.rep.Errors.Extend(diags); diags.HasErrors() {
			c.markBroken(dir)
		}
		for _, d := range ds {
			unused := d.StateFile == "" && !d.Remote && !d.Listed && d.state == nil
			c.add(module, &evaluation{deployment: d, standIn: unused && (published || c.opts.Library && c.tree.Bare(dir))})
		}
	}
}

func (c *component) add(module *config.Module, e *evaluation) {
	e.root = eval.NewRoot(module, &e.Deployment, c.env(e.deployment, c.before))
	c.evaluations = append(c.evaluations, e)
	eachScope(e.root, func(s *eval.Scope) { c.scopes[s.Module.Dir] = append(c.scopes[s.Module.Dir], s) })
}

// env evaluates a version of the source as on an empty state, where data sources are still read.
func (c *component) env(d *deployment, source *modules) eval.Env {
	callee := source.callee(d.Dir)
	env := eval.Env{Private: c.tree.Private}
	env.Callee = func(path addr.Module, caller *config.Module, call *config.Block) *config.Module {
		if module := callee(path, caller, call); module != nil && !module.Diags.HasErrors() {
			return module
		}
		return nil
	}
	if !d.state.Empty() {
		env.Stored = func(instance addr.Instance) (cty.Value, bool) {
			if instance.Block.Mode != addr.Data {
				return cty.NilVal, false
			}
			return d.state.Object(instance)
		}
	}
	return env
}

// eachScope visits a module instance and then those below it.
func eachScope(s *eval.Scope, visit func(*eval.Scope)) {
	visit(s)
	for _, block := range s.Module.Blocks {
		if block.Addr.Mode == addr.Call {
			for _, child := range s.Children(block) {
				eachScope(child, visit)
			}
		}
	}
}

// deployed returns the deployments that an engine can plan.
func (c *component) deployed() []*deployment {
	var ds []*deployment
	for _, e := range c.evaluations {
		if !e.standIn {
			ds = append(ds, e.deployment)
		}
	}
	return ds
}

func (c *component) input() rewrite.Input {
	in := rewrite.Input{
		Options: rewrite.Options{Library: c.opts.Library, Numbered: c.opts.Numbered, Positions: c.opts.Positions, PublishValues: c.opts.PublishValues},
		Keys:    map[rewrite.BlockID][]string{},
		Veto:    c.veto,
		Excluded: func(id rewrite.BlockID) (addr.Finding, bool) {
			return c.excluded(c.before.load(id.Dir), c.block(id))
		},
	}
	for _, dir := range c.dirs {
		if c.tree.Diags(dir).HasErrors() {
			continue
		}
		module := c.before.load(dir)
		unseen := c.opts.Library && slices.ContainsFunc(c.lineage(dir), func(above string) bool { return c.tree.Published(above) != "" || c.tree.Bare(above) })
		in.Modules = append(in.Modules, &rewrite.Module{Module: module, Scopes: c.scopes[dir], Selected: c.selected(dir), Unseen: unseen})
		for _, block := range module.Blocks {
			if fields := c.chosenKey(module, block); fields != nil {
				in.Keys[rewrite.BlockID{Dir: dir, Block: block.Addr}] = fields
			}
		}
	}
	return in
}

func (c *component) block(id rewrite.BlockID) *config.Block {
	return c.before.load(id.Dir).Block(id.Block)
}
