package migrate

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/sets"
)

// run is one command over one tree.
type run struct {
	ctx  context.Context
	opts Options
	tree *config.Tree
	// offline forbids starting a program: only local state files are read.
	offline bool
	calls   callPaths
	// workspaces maps a root to the workspaces that its remote backend listed.
	workspaces sync.Map
}

func newRun(ctx context.Context, opts Options, interesting func(*config.Module) bool) (*run, error) {
	r := &run{ctx: ctx, opts: opts}
	var err error
	r.tree, err = config.Open(ctx, config.Options{
		Paths:       opts.Paths,
		ExcludeDir:  opts.ExcludeDir,
		Vars:        opts.Vars,
		Workspace:   opts.Workspace,
		Tofu:        opts.Engine == "" || strings.Contains(filepath.Base(opts.Engine), "tofu"),
		Interesting: interesting,
		Progress:    func(done, total int) { r.progress("Reading", done, total) },
	})
	if err != nil {
		return nil, err
	}
	return r, r.tree.CheckVars()
}

func (r *run) progress(stage string, done, total int) {
	if r.opts.Progress != nil {
		r.opts.Progress(stage, done, total)
	}
}

// rel returns a path as the report and the patch give it.
func (r *run) rel(path string) string { return fspath.Relative(r.tree.Base, path) }

// modules is one version of the source. It hands out the same module for a
// folder each time, and is safe for concurrent use.
type modules struct {
	tree *config.Tree
	// base is the version that this one was rewritten from.
	base *modules

	mu     sync.Mutex
	loaded map[string]*config.Module
}

func (r *run) newModules() *modules {
	return &modules{tree: r.tree, loaded: map[string]*config.Module{}}
}

// with returns the version in which some modules are rewritten.
func (m *modules) with(rewritten map[string]*config.Module) *modules {
	return &modules{tree: m.tree, base: m, loaded: maps.Clone(rewritten)}
}

func (m *modules) load(dir string) *config.Module {
	m.mu.Lock()
	defer m.mu.Unlock()
	module, ok := m.loaded[dir]
	switch {
	case ok:
	case m.base != nil:
		module = m.base.load(dir)
	default:
		module = m.tree.Load(dir)
		m.loaded[dir] = module
	}
	return module
}

// loadAll parses modules in parallel, ahead of their use.
func (m *modules) loadAll(dirs []string) {
	parsed := make([]*config.Module, len(dirs))
	inParallel(len(dirs), func(i int) { parsed[i] = m.tree.Load(dirs[i]) })
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, dir := range dirs {
		m.loaded[dir] = cmp.Or(m.loaded[dir], parsed[i])
	}
}

// callee returns the evaluator's way to find modules, for the root in one folder.
func (m *modules) callee(root string) func(addr.Module, *config.Module, *config.Block) *config.Module {
	return func(path addr.Module, caller *config.Module, call *config.Block) *config.Module {
		dir, found := m.tree.Resolve(root, path, caller, call)
		if !found {
			return nil
		}
		return m.load(dir)
	}
}

// interesting returns those of the modules that the command has work in.
func (r *run) interesting(dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !r.tree.Interesting(dir) })
}

// lineage returns a module and all that may call it.
func (r *run) lineage(dir string) []string { return sets.Reachable([]string{dir}, r.tree.Callers) }
