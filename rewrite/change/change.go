// Package change holds the locals, inputs and outputs that a conversion adds or redefines.
//
// A definition has no name until it is printed. Terms refer to it through a
// placeholder, and one that no printed term refers to is never written. So a
// candidate that is given up leaves nothing behind.
package change

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
)

// Kind is what a definition declares.
type Kind uint8

// The kinds of definition.
const (
	Local Kind = iota
	Input
	Output
)

// Definition is a local, an input or an output.
type Definition struct {
	Kind   Kind
	Module *facts.Module
	// Name is the name that it would like, and OtherName, if it has one, is for where that is in use.
	Name, OtherName string
	// Comment is a local's comment, or the description of an input or output.
	Comment string
	// Value is an input's default.
	Value, Type *term.Term
	// Beside is the name of the variable, local or output that it belongs next to, or "".
	Beside string
	// Replaces reports that it is Beside itself, which was a list and is now a map.
	Replaces bool

	// Arguments and Settings give an input its values.
	Arguments []Argument
	Settings  []Setting

	serial int
}

// Compare orders definitions as they were made, which puts each after those that it reads.
func Compare(a, b *Definition) int { return a.serial - b.serial }

// Argument is what one call passes for an input.
type Argument struct {
	Call  flow.Call
	Value *term.Term
}

// Setting is what one variable file sets an input to.
type Setting struct {
	File  string
	Value *term.Term
}

// Set holds definitions by their placeholders. The zero Set is empty.
type Set struct {
	byBinder map[*term.Binder]*Definition
	// shared holds the placeholders that AddOnce has given out in each module, by all that makes their definitions the same.
	shared map[*facts.Module]*term.Map[*term.Term]
}

// Add returns the placeholder for a definition. That of an output stands for its name, as in call[placeholder].
func (s *Set) Add(d *Definition) *term.Term {
	if s.byBinder == nil {
		s.byBinder = map[*term.Binder]*Definition{}
	}
	binder := &term.Binder{Name: d.Name}
	s.byBinder[binder], d.serial = d, len(s.byBinder)
	return binder.Term()
}

// AddOnce is Add for an input that serves as well as an earlier one with the same meaning, name and values.
func (s *Set) AddOnce(d *Definition, meaning *term.Term) *term.Term {
	identity := []*term.Term{meaning, term.String(d.Name), term.String(d.Beside), d.Type, d.Value}
	for _, argument := range d.Arguments {
		identity = append(identity, term.String(argument.Call.In.Dir), term.Block(argument.Call.Addr), argument.Value)
	}
	for _, setting := range d.Settings {
		identity = append(identity, term.String(setting.File), setting.Value)
	}
	if s.shared == nil {
		s.shared = map[*facts.Module]*term.Map[*term.Term]{}
	}
	s.shared[d.Module] = cmp.Or(s.shared[d.Module], &term.Map[*term.Term]{})
	return s.shared[d.Module].Once(term.Tuple(identity...), func() *term.Term { return s.Add(d) })
}

// Of returns the definition that a term is the placeholder of, or nil.
func (s *Set) Of(t *term.Term) *Definition {
	if !t.Is(term.OpBound) {
		return nil
	}
	return s.byBinder[t.Binder]
}

// Reached returns the placeholder and the definition of all that some terms read, directly or through other definitions.
func (s *Set) Reached(terms ...*term.Term) iter.Seq2[*term.Term, *Definition] {
	return func(yield func(*term.Term, *Definition) bool) {
		seen := map[*Definition]bool{}
		for queue := slices.Clip(terms); len(queue) > 0; queue = queue[1:] {
			for part := range queue[0].All() {
				d := s.Of(part)
				if d == nil || seen[d] {
					continue
				}
				if seen[d] = true; !yield(part, d) {
					return
				}
				queue = append(queue, d.Value)
				for _, argument := range d.Arguments {
					queue = append(queue, argument.Value)
				}
			}
		}
	}
}
