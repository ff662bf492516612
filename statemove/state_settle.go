package statemove

import (
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
)

// Settle returns the state as the engine sees it once the statements have been
// carried out, and the moves of single instances that this takes, in order.
// Like the engine, it skips a move whose destination is taken, and makes no
// move at all if the statements form a cycle.
func (s *State) Settle(statements []Statement) (*State, []addr.Move) {
	if s.Empty() || len(statements) == 0 {
		return s, nil
	}
	order, cycles := executionOrder(statements)
	if len(cycles) > 0 {
		return s, nil
	}
	root := &node{}
	for _, o := range s.objects {
		root.instances(o.address, true)[o.address.Key] = &node{object: o}
	}
	var made []addr.Move
	for _, i := range order {
		statement := statements[i]
		root.visit(nil, statement.In, func(path addr.Module, module *node) {
			for _, move := range module.carryOut(statement) {
				made = append(made, addr.Move{From: Within(path, move.From), To: Within(path, move.To)})
			}
		})
	}
	if len(made) == 0 {
		return s, nil
	}
	places := map[*object]addr.Instance{}
	root.locate(nil, places)
	settled := &State{Lineage: s.Lineage, Serial: s.Serial, variables: s.variables}
	for _, o := range s.objects {
		settled.add(&object{places[o], o.deposed, o.attributes})
	}
	return settled, made
}

// node is a resource instance or a module instance, in a tree where a move is one relink.
type node struct {
	object   *object
	children map[addr.Block]map[addr.Key]*node
}

// instances returns the instances of the block at an address relative to n.
func (n *node) instances(address addr.Instance, create bool) map[addr.Key]*node {
	var found map[addr.Key]*node
	for i, s := range stepsOf(address) {
		if n.children[s.block] == nil && create {
			if n.children == nil {
				n.children = map[addr.Block]map[addr.Key]*node{}
			}
			n.children[s.block] = map[addr.Key]*node{}
		}
		if found = n.children[s.block]; i == len(address.Module) {
			break
		}
		if found[s.key] == nil && !create {
			return nil
		}
		if found[s.key] == nil {
			found[s.key] = &node{}
		}
		n = found[s.key]
	}
	return found
}

// visit calls do for each instance of the module at the end of a path of calls.
func (n *node) visit(path, calls addr.Module, do func(addr.Module, *node)) {
	if len(calls) == 0 {
		do(path, n)
		return
	}
	instances := n.children[calls[0].Call()]
	for _, key := range slices.SortedFunc(maps.Keys(instances), addr.Key.Compare) {
		instances[key].visit(path.Child(calls[0].Name, key), calls[1:], do)
	}
}

func (n *node) carryOut(statement Statement) []addr.Move {
	sources := n.instances(statement.From, false)
	moves := []addr.Move{statement.Move}
	if statement.whole() {
		if statement.To.Block.Mode != addr.Call && len(n.instances(statement.To, false)) > 0 {
			return nil
		}
		moves = nil
		for _, key := range slices.SortedFunc(maps.Keys(sources), addr.Key.Compare) {
			moves = append(moves, addr.Move{From: statement.From.WithKey(key), To: statement.To.WithKey(key)})
		}
	}
	var made []addr.Move
	for _, move := range moves {
		moving := sources[move.From.Key]
		if !moving.occupied() || n.instances(move.To, false)[move.To.Key].occupied() {
			continue
		}
		delete(sources, move.From.Key)
		n.instances(move.To, true)[move.To.Key] = moving
		made = append(made, move)
	}
	return made
}

func (n *node) occupied() bool {
	if n == nil {
		return false
	}
	for _, instances := range n.children {
		for _, child := range instances {
			if child.occupied() {
				return true
			}
		}
	}
	return n.object != nil
}

func (n *node) locate(path addr.Module, places map[*object]addr.Instance) {
	for block, instances := range n.children {
		for key, child := range instances {
			if child.object != nil {
				places[child.object] = addr.Instance{Module: path, Block: block, Key: key}
			} else {
				child.locate(path.Child(block.Name, key), places)
			}
		}
	}
}
