package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
)

// shapeKind is how a number is made.
type shapeKind uint8

const (
	// number has no list behind it.
	number shapeKind = iota
	// fixed is a constant.
	fixed
	// length is the length of a list.
	length
	greatest
	least
	sum
	product
	// either is a conditional with two results other than 0.
	either
	// computed is any other arithmetic on a length.
	computed
)

// shape is a count, read through locals: 0 unless all its guards hold, and otherwise what its kind says.
type shape struct {
	kind   shapeKind
	guards []guard
	// size is the number without its guards.
	size code
	// value is a fixed number.
	value int
	// list is what a length measures.
	list expression
	// condition chooses between the two parts of an either.
	condition code
	parts     []*shape
}

// guard is one condition for a block to have any instances.
type guard struct {
	code
	// eager reports that the list was evaluated even where the guard is false.
	eager bool
}

// shapeOf reads a count expression.
func (u *unit) shapeOf(expr expression) *shape {
	if known, ok := u.shapes[expr]; ok {
		return known
	}
	// A cycle ends here.
	u.shapes[expr] = &shape{size: u.code(expr)}
	s := *u.readShape(unwrap(expr))
	if len(s.guards) == 0 && !s.inherited(u, expr) {
		s.size = u.code(expr)
	}
	u.shapes[expr] = &s
	return &s
}

// inherited reports that expr measures another block, whose own size says the same without reading it.
func (s *shape) inherited(u *unit, expr expression) bool {
	if list := argumentOf(u.resolve(expr), "length"); list != nil {
		block, _ := u.instancesOf(list)
		return block != nil && block.Count != nil
	}
	return false
}

func (u *unit) readShape(expr expression) *shape {
	if value, ok := constantInt(expr); ok {
		return &shape{kind: fixed, value: value, size: u.code(expr)}
	}
	if local, ok := u.Locals[nameUnder(expr, "local")]; ok {
		return u.shapeOf(local.Expr)
	}
	if e, ok := expr.(*hclsyntax.ConditionalExpr); ok {
		return u.conditionalShape(e)
	}
	if left, right := binaryOf(expr, hclsyntax.OpMultiply); left != nil {
		return u.productShape(expr, u.shapeOf(left), u.shapeOf(right))
	}
	if left, right := binaryOf(expr, hclsyntax.OpAdd); left != nil {
		return u.combined(sum, expr, u.shapeOf(left), u.shapeOf(right))
	}
	if s := u.callShape(expr); s != nil {
		return s
	}
	return u.combined(computed, expr, u.shapesOf(operands(expr))...)
}

func (u *unit) shapesOf(exprs []expression) []*shape {
	shapes := make([]*shape, len(exprs))
	for i, expr := range exprs {
		shapes[i] = u.shapeOf(expr)
	}
	return shapes
}

func (u *unit) callShape(expr expression) *shape {
	switch name, args := callOf(expr); name {
	case "length":
		return u.lengthShape(args[0], u.code(expr))
	case "tonumber":
		return u.shapeOf(args[0])
	case "max":
		return u.combined(greatest, expr, u.shapesOf(args)...)
	case "min", "signum":
		parts := u.shapesOf(args)
		if name == "signum" || slices.ContainsFunc(parts, (*shape).isToggle) {
			return one.under(guard{code: parse(u.code(expr).text + " > 0")})
		}
		return u.combined(least, expr, parts...)
	case "try":
		if fallback, ok := constantInt(args[len(args)-1]); ok && fallback == 0 && len(args) == 2 {
			return u.shapeOf(args[0]).under(guard{code: parse("can(" + u.code(args[0]).text + ")")})
		}
	}
	return nil
}

var one = &shape{kind: fixed, value: 1, size: parse("1")}

// lengthShape returns the shape of a list's length. A list of a counted block's instances has that block's shape.
func (u *unit) lengthShape(list expression, size code) *shape {
	if block, _ := u.instancesOf(list); block != nil && block.Count != nil {
		return u.shapeOf(block.Count.Expr)
	} else if block != nil && block.ForEach != nil {
		if l := u.positionalLoop(block.ForEach.Expr); l != nil && l.filter == nil && l.key == nil && u.isList(l.list) {
			return &shape{kind: length, list: l.list, size: size, guards: l.guards}
		}
	}
	if inner, guards := u.orEmpty(u.resolve(list)); len(guards) > 0 && (nameUnder(list, "local") == "" || u.listsInstances(inner)) {
		return u.lengthShape(inner, u.lengthOf(inner)).under(guards...)
	}
	name, args := callOf(u.resolve(list))
	if (name == "concat" || name == "coalescelist") && slices.ContainsFunc(args, u.listsInstances) {
		rest := u.lengthShape(args[len(args)-1], u.lengthOf(args[len(args)-1]))
		for _, arg := range slices.Backward(args[:len(args)-1]) {
			first := u.lengthShape(arg, u.lengthOf(arg))
			if merged := alternatives(first, rest, name == "coalescelist"); merged != nil {
				rest = merged
				continue
			}
			rest = &shape{kind: sum, size: size, parts: []*shape{first, rest}}
			if name == "coalescelist" {
				rest.kind, rest.condition = either, parse(first.count()+" > 0")
			}
		}
		return rest
	}
	return &shape{kind: length, list: list, size: size}
}

// alternatives returns the one shape of two blocks over the same list, where
// only one counts: because the first wins, or because their guards are opposites.
func alternatives(a, b *shape, firstWins bool) *shape {
	switch {
	case a.size.id() != b.size.id():
		return nil
	case len(a.guards) == 1 && len(b.guards) == 1 && opposite(a.guards[0], b.guards[0]),
		firstWins && (len(a.guards) == 0 || len(b.guards) == 0):
		return a.unguarded()
	case firstWins:
		return a.unguarded().under(guard{code: parse(conjunction(a.guards) + " || " + conjunction(b.guards))})
	default:
		return nil
	}
}

func (u *unit) listsInstances(list expression) bool {
	block, _ := u.instancesOf(list)
	return block != nil && block.Count != nil
}

func (u *unit) lengthOf(list expression) code { return parse("length(" + u.code(list).text + ")") }

// count returns the text of the number, guards included, as an operand.
func (s *shape) count() string {
	if len(s.guards) == 0 {
		return s.size.operand()
	}
	return "(" + conjunction(s.guards) + " ? " + s.size.branch() + " : 0)"
}

func (u *unit) conditionalShape(e *hclsyntax.ConditionalExpr) *shape {
	yes, no := u.shapeOf(e.TrueResult), u.shapeOf(e.FalseResult)
	switch {
	case no.isZero():
		return u.withoutEmptyTest(yes.under(u.guardsOf(e.Condition, true)...))
	case yes.isZero():
		return u.withoutEmptyTest(no.under(u.guardsOf(e.Condition, false)...))
	default:
		s := u.combined(either, e, yes, no)
		s.condition = u.code(e.Condition)
		return s
	}
}

func (u *unit) productShape(expr expression, left, right *shape) *shape {
	var guards []guard
	var factors []*shape
	for _, s := range []*shape{left, right} {
		for _, g := range s.guards {
			g.eager = g.eager || s.kind == fixed
			guards = append(guards, g)
		}
		switch bare := s.unguarded(); {
		case s.kind == number && u.isSwitch(s.size.expr):
			guards = append(guards, guard{parse(s.size.text + " > 0"), true})
		case s.kind == product:
			factors = append(factors, s.parts...)
		case s.kind != fixed || s.value != 1:
			factors = append(factors, bare)
		}
	}
	switch len(factors) {
	case 0:
		return one.under(guards...)
	case 1:
		return factors[0].under(guards...)
	default:
		s := u.combined(product, expr, factors...)
		s.size = parse(left.size.operand() + " * " + right.size.operand())
		return s.under(guards...)
	}
}

// isSwitch reports a number that is named as a flag and is always 0 or 1, as before Terraform had conditionals.
func (u *unit) isSwitch(expr expression) bool {
	values := u.values(expr)
	return len(values) > 0 && traversalOf(expr) != nil &&
		slices.ContainsFunc(wordsOf(nameOf(expr)), func(word string) bool { return word == "create" || strings.HasPrefix(word, "enable") }) &&
		!slices.ContainsFunc(values, func(v cty.Value) bool { n, ok := eval.AsInt(v); return !ok || n > 1 })
}

// combined returns a shape made of parts, or a number if no part has a list behind it.
func (u *unit) combined(kind shapeKind, expr expression, parts ...*shape) *shape {
	s := &shape{kind: kind, size: u.code(expr), parts: parts}
	switch {
	case len(s.lists()) > 0:
	case (kind == either || kind == greatest) && !slices.ContainsFunc(parts, func(p *shape) bool { return !p.isToggle() }):
		return one.under(guard{code: parse(s.size.operand() + " > 0")})
	default:
		s.kind = number
	}
	return s
}

// under returns the shape with more guards in front.
func (s *shape) under(guards ...guard) *shape {
	guarded := *s
	guarded.guards = nil
	for _, g := range slices.Concat(guards, s.guards) {
		if !slices.ContainsFunc(guarded.guards, func(seen guard) bool { return seen.id() == g.id() }) {
			guarded.guards = append(guarded.guards, g)
		}
	}
	return &guarded
}

func (s *shape) unguarded() *shape {
	bare := *s
	bare.guards = nil
	return &bare
}

func (s *shape) isZero() bool   { return s.kind == fixed && s.value == 0 }
func (s *shape) isToggle() bool { return s.kind == fixed && s.value <= 1 }

// lists returns every list whose length the shape reads.
func (s *shape) lists() []expression {
	if s.kind == length {
		return []expression{s.list}
	}
	var lists []expression
	for _, part := range s.parts {
		for _, list := range part.lists() {
			if !slices.Contains(lists, list) {
				lists = append(lists, list)
			}
		}
	}
	return lists
}
