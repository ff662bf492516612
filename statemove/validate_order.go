package statemove

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
)

// Statement is a moved block.
type Statement struct {
	// In is the path of the module that holds it, without keys: it applies in every instance.
	In addr.Module
	// Move is relative to that module.
	addr.Move
}

// whole reports whether the statement moves every instance of a block at once.
func (s Statement) whole() bool { return s.From.Key.IsNone() && s.To.Key.IsNone() }

// reindexes reports whether the statement only changes the keys of module instances.
func (s Statement) reindexes() bool {
	return s.From.Block.Mode == addr.Call && s.From.Block == s.To.Block && !s.whole() &&
		slices.Equal(s.From.Module.WithoutKeys(), s.To.Module.WithoutKeys())
}

// step is one block on the way to an endpoint, with one of its keys or with all.
type step struct {
	block addr.Block
	key   addr.Key
	all   bool
}

// endpoint is a side of a statement, as a pattern from the root.
type endpoint struct {
	steps []step
	whole bool
}

func stepsOf(address addr.Instance) []step {
	steps := make([]step, 0, len(address.Module)+1)
	for _, call := range address.Module {
		steps = append(steps, step{block: call.Call(), key: call.Key})
	}
	return append(steps, step{block: address.Block, key: address.Key})
}

func (s Statement) endpoint(address addr.Instance) endpoint {
	steps := stepsOf(Within(s.In, address))
	for i := range s.In {
		steps[i].all = true
	}
	steps[len(steps)-1].all = s.whole()
	return endpoint{steps, s.whole()}
}

// Within returns the address from the root of one that is relative to a module instance.
func Within(module addr.Module, address addr.Instance) addr.Instance {
	address.Module = slices.Concat(module, address.Module)
	return address
}

func (e endpoint) startsWith(other endpoint) bool {
	return len(other.steps) <= len(e.steps) && slices.EqualFunc(e.steps[:len(other.steps)], other.steps, func(a, b step) bool {
		return a.block == b.block && (a.all || b.all || a.key == b.key)
	})
}

func (e endpoint) chainsFrom(other endpoint) bool {
	isCall := e.steps[len(e.steps)-1].block.Mode == addr.Call
	return len(e.steps) == len(other.steps) && e.startsWith(other) && (isCall || e.whole == other.whole)
}

func (e endpoint) nestedIn(other endpoint) bool {
	return e.startsWith(other) && (len(e.steps) > len(other.steps) || other.whole && !e.whole)
}

// endpointTree finds the statements that have an endpoint at or above another endpoint.
type endpointTree struct {
	statements []int
	children   map[addr.Block]map[step]*endpointTree
}

func (t *endpointTree) add(steps []step, statement int) {
	for _, s := range steps {
		if t.children == nil {
			t.children = map[addr.Block]map[step]*endpointTree{}
		}
		if t.children[s.block] == nil {
			t.children[s.block] = map[step]*endpointTree{}
		}
		if t.children[s.block][s] == nil {
			t.children[s.block][s] = &endpointTree{}
		}
		t = t.children[s.block][s]
	}
	t.statements = append(t.statements, statement)
}

func (t *endpointTree) along(steps []step, found []int) []int {
	if t == nil {
		return found
	}
	if found = append(found, t.statements...); len(steps) == 0 {
		return found
	}
	first, children := steps[0], t.children[steps[0].block]
	if !first.all {
		return children[first].along(steps[1:], children[step{block: first.block, all: true}].along(steps[1:], found))
	}
	for _, child := range children {
		found = child.along(steps[1:], found)
	}
	return found
}

// dependencies returns, for each statement, those that the engine carries out before it.
func dependencies(statements []Statement) [][]int {
	from, to := make([]endpoint, len(statements)), make([]endpoint, len(statements))
	var tree endpointTree
	for i, s := range statements {
		from[i], to[i] = s.endpoint(s.From), s.endpoint(s.To)
		tree.add(from[i].steps, i)
		tree.add(to[i].steps, i)
	}
	follows := func(a, b int) bool {
		nested := from[a].nestedIn(to[b]) || to[a].nestedIn(to[b]) || from[b].nestedIn(from[a]) || to[b].nestedIn(from[a])
		// A module's own statements apply under both keys of a re-indexed call, so they go after it.
		return a != b && (from[a].chainsFrom(to[b]) || nested && (len(statements[a].In) >= len(statements[b].In) || !statements[a].reindexes()))
	}
	before := make([][]int, len(statements))
	for a := range statements {
		for _, b := range tree.along(to[a].steps, tree.along(from[a].steps, nil)) {
			if follows(a, b) {
				before[a] = append(before[a], b)
			}
			if follows(b, a) {
				before[b] = append(before[b], a)
			}
		}
	}
	return before
}

// executionOrder returns the order in which the engine carries out statements, and the cycles among them.
func executionOrder(statements []Statement) (order []int, cycles [][]int) {
	before := dependencies(statements)
	const done = -1
	// depth is one more than a statement's place on the stack while it is there.
	depth := make([]int, len(statements))
	var stack []int
	var visit func(int)
	visit = func(i int) {
		if depth[i] > 0 {
			cycles = append(cycles, slices.Clone(stack[depth[i]-1:]))
		}
		if depth[i] != 0 {
			return
		}
		stack = append(stack, i)
		depth[i] = len(stack)
		slices.Sort(before[i])
		for _, earlier := range slices.Compact(before[i]) {
			visit(earlier)
		}
		stack, depth[i], order = stack[:len(stack)-1], done, append(order, i)
	}
	for i := range statements {
		visit(i)
	}
	return order, cycles
}
