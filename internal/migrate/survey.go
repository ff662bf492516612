package migrate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/deploy"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/key"
)

// survey is a component as it is before any edit, evaluated in each of its deployments.
type survey struct {
	run *run
	// dirs and roots are those of the component.
	dirs, roots []string
	// reached is told how far the work has come.
	reached func(step, steps int)

	code        *modules
	graph       *flow.Graph
	evaluations []*evaluation
	byRoot      map[string][]*evaluation
	// scopes holds the instances of each module, in all the evaluations.
	scopes map[string][]*eval.Scope
	// broken says, in a sentence, what error in a module or above it keeps it from being converted.
	broken map[string]string
	errors hcl.Diagnostics
	// lineages and awaiting hold the answers of lineage and awaitsUpgrade so far.
	lineages map[string][]string
	awaiting map[string]bool
}

// evaluation is one deployment of the source as it is.
type evaluation struct {
	*deploy.Deployment
	root *eval.Scope
	// scopes holds the instances of each module.
	scopes map[string][]*eval.Scope
	// standIn marks a module that is evaluated as a root for the sake of callers in other repositories.
	standIn bool
	// added reports that it is not one of the tree's deployments.
	added bool
}

// newSurvey finds the deployments and evaluates them. It starts an engine to read a
// state only for a root that, judged without that state, has something to convert.
func newSurvey(r *run, c component, reached func(step, steps int)) *survey {
	s := &survey{
		run: r, dirs: c.dirs, roots: c.roots, reached: reached,
		code: newModules(r.tree), broken: map[string]string{}, lineages: map[string][]string{}, awaiting: map[string]bool{},
	}
	// A module that repeats nothing is no part of the component, and may still give a list.
	s.graph = flow.New(s.code.loadAll(sets.Reachable(c.dirs, r.tree.Callees)), r.localCallee)
	for _, dir := range c.dirs {
		if r.tree.Diags(dir).HasErrors() {
			s.markBroken(dir, "The module in "+r.tree.Describe(dir)+" may call this one, and has an error.")
		}
	}

	s.evaluate(nil)
	deferred := func(e *evaluation) bool { return e.State.Status == deploy.Deferred }
	if r.access() == deploy.FilesOnly || !slices.ContainsFunc(s.evaluations, deferred) {
		return s
	}
	policy := s.policy()
	s.evaluate(sets.Of(sets.Reachable(s.analyse(policy).MayConvert(policy), r.tree.Callers)))
	for _, e := range s.evaluations {
		if deferred(e) {
			e.State.Cause = errors.New("it seemed to have nothing to convert")
		}
	}
	return s
}

func (s *survey) markBroken(dir, why string) {
	for _, below := range sets.Reachable([]string{dir}, s.run.tree.Callees) {
		s.broken[below] = cmp.Or(s.broken[below], why)
	}
}

// evaluate makes the scopes of every deployment. Only the roots in withEngine have an engine read their states.
func (s *survey) evaluate(withEngine map[string]bool) {
	tree, opts := s.run.tree, s.run.opts
	s.evaluations, s.byRoot, s.scopes, s.errors = nil, map[string][]*evaluation{}, map[string][]*eval.Scope{}, nil
	found, problems := make([][]*deploy.Deployment, len(s.dirs)), make([]hcl.Diagnostics, len(s.dirs))
	deploy.InParallel(len(s.dirs), func(i int) {
		dir, access := s.dirs[i], deploy.FilesOnly
		if withEngine[dir] {
			access = deploy.Engines
		}
		if sets.Has(s.roots, dir) && !tree.Diags(dir).HasErrors() {
			found[i], problems[i] = s.run.finder.Of(s.run.ctx, s.code.load(dir), access)
		}
	})
	for i, dir := range s.dirs {
		if tree.Diags(dir).HasErrors() {
			continue
		}
		if s.errors = s.errors.Extend(problems[i]); problems[i].HasErrors() {
			s.markBroken(dir, "The values or the state of the root in "+tree.Describe(dir)+" cannot be read.")
		}
		published := tree.Published(dir) != ""
		// With no other module to mean, --library says that this one's defaults are nobody's values.
		library := opts.Library && tree.Bare(dir) && len(tree.Selected()) == 1
		for _, d := range found[i] {
			s.add(&evaluation{Deployment: d, standIn: !d.InUse() && (published || library)})
		}
		// Moves that no input affects go in the published module itself, where every caller gets them.
		if published && !sets.Has(s.roots, dir) && !opts.Library && opts.Moves.UsesBlocks() {
			d := &deploy.Deployment{Root: dir, Dir: dir, Workspace: deploy.DefaultWorkspace, State: deploy.State{Local: true}}
			s.add(&evaluation{Deployment: d, standIn: true, added: true})
		}
	}
}

func (s *survey) add(e *evaluation) {
	e.root, e.scopes = eval.NewRoot(s.code.load(e.Root), e.Deployment, s.run.env(e.Deployment, s.code)), map[string][]*eval.Scope{}
	s.evaluations, s.byRoot[e.Root] = append(s.evaluations, e), append(s.byRoot[e.Root], e)
	eval.EachScope(e.root, func(scope *eval.Scope) {
		dir := scope.Module.Dir
		s.scopes[dir], e.scopes[dir] = append(s.scopes[dir], scope), append(e.scopes[dir], scope)
	})
}

// analyse finds the loops of the component, as it is evaluated now.
func (s *survey) analyse(policy decide.Policy) rewrite.Analysis {
	var modules []rewrite.Module
	for _, dir := range s.sound() {
		modules = append(modules, rewrite.Module{Module: s.graph.Module(dir), Scopes: s.scopes[dir], Selected: s.run.selection.hasModule(dir), Open: s.open(dir)})
	}
	return rewrite.Analyse(modules, policy.Keys)
}

// sound returns the modules that have no error.
func (s *survey) sound() []string {
	return slices.DeleteFunc(slices.Clone(s.dirs), func(dir string) bool { return s.run.tree.Diags(dir).HasErrors() })
}

// policy returns what the user asks of the rewrite.
func (s *survey) policy() decide.Policy {
	opts, selection := s.run.opts, s.run.selection
	policy := decide.Policy{
		Numbered: opts.Numbered, Positions: opts.Positions, PublishValues: opts.PublishValues,
		Keys: map[*source.Block]key.Choice{}, Excluded: map[*source.Block]addr.Finding{}, Leave: map[*source.Block]addr.Finding{},
	}
	for _, dir := range s.sound() {
		module := s.code.load(dir)
		for _, block := range module.Blocks {
			if block.Repetition() == nil {
				continue
			}
			if choice := selection.chosenKey(module, block); choice.IsSet() {
				policy.Keys[block] = choice
			}
			if reason, excluded := selection.excluded(module, block); excluded {
				policy.Excluded[block] = reason
			}
		}
	}
	return policy
}

// open reports whether a module is converted for callers that tfeach cannot see.
func (s *survey) open(dir string) bool {
	tree := s.run.tree
	// No other repository calls an example or a test.
	if !s.run.opts.Library || tree.Sample(dir) {
		return false
	}
	return len(tree.Callers(dir)) > 0 || tree.Published(dir) != "" || tree.Bare(dir)
}

// awaitsUpgrade reports a module that needs terraform 0.12upgrade before --library can make a release of it.
func (s *survey) awaitsUpgrade(dir string) bool {
	if _, known := s.awaiting[dir]; !known {
		s.awaiting[dir] = s.run.opts.Library && s.code.load(dir).NeedsOldUpgrade()
	}
	return s.awaiting[dir]
}

// lineage returns a module and all that may call it.
func (s *survey) lineage(dir string) []string {
	if s.lineages[dir] == nil {
		s.lineages[dir] = s.run.lineage(dir)
	}
	return s.lineages[dir]
}

// reaching returns the evaluations whose root is, or may call, a module.
func (s *survey) reaching(dir string) []*evaluation {
	var found []*evaluation
	for _, root := range s.lineage(dir) {
		found = append(found, s.byRoot[root]...)
	}
	return found
}

// lacksValues reports whether it is evaluated with other values than its own, and a block's addresses depend on them.
func (e *evaluation) lacksValues(in *inputs) bool {
	return (e.standIn || e.Unreadable != nil) && in.at(e.Root) != ""
}
