package statemove

import (
	"github.com/tfeach/tfeach/internal/addr"
)

// Fault is a way in which the engine rejects moved blocks.
type Fault uint8

// The faults of moved blocks.
const (
	// Ambiguous statements give one source two destinations, or one destination two sources.
	Ambiguous Fault = iota
	// StillDeclared statements move an instance that the configuration still has.
	StillDeclared
	// Cyclic statements have no order to be carried out in.
	Cyclic
)

// Conflict is a fault, with the positions of the statements that make it.
type Conflict struct {
	Fault      Fault
	Statements []int
}

// Validate returns the conflicts that would fail a plan. It takes the module
// instances of the configuration, the root included, and a test for whether the
// configuration declares an instance of a block.
func Validate(statements []Statement, modules []addr.Module, declared func(addr.Instance) bool) []Conflict {
	instances := map[string][]addr.Module{}
	for _, module := range modules {
		calls := module.WithoutKeys().String()
		instances[calls] = append(instances[calls], module)
	}
	type side struct {
		address            string
		whole, destination bool
	}
	type claim struct {
		other     string
		statement int
	}
	var conflicts []Conflict
	claims := map[side]claim{}
	stake := func(at side, c claim) {
		if earlier, ok := claims[at]; !ok {
			claims[at] = c
		} else if earlier.other != c.other {
			conflicts = append(conflicts, Conflict{Ambiguous, []int{earlier.statement, c.statement}})
		}
	}
	for i, s := range statements {
		for _, module := range instances[s.In.String()] {
			from := Within(module, s.From)
			if !s.whole() && declared(from) {
				conflicts = append(conflicts, Conflict{StillDeclared, []int{i}})
			}
			source, destination := from.String(), Within(module, s.To).String()
			stake(side{source, s.whole(), false}, claim{destination, i})
			stake(side{destination, s.whole(), true}, claim{source, i})
		}
	}
	_, cycles := executionOrder(statements)
	for _, cycle := range cycles {
		conflicts = append(conflicts, Conflict{Cyclic, cycle})
	}
	return conflicts
}
