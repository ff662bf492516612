package rewrite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
)

// use is one place where a block reads its position.
type use struct {
	mention
	// read is nil unless the position picks an element from a list.
	read *read
}

// read is L[i], element(L, i) or lookup(L, i), where i holds the position.
type read struct {
	*node
	list, index expression
	// wraps reports element(), which starts again at the end of the list.
	wraps bool
	// direct reports that the index is the position itself.
	direct bool
	// passes reports that the index is the position, or a constant that a condition chooses instead.
	passes bool
}

// findUses returns the uses of the position in the block.
func (j *job) findUses() []use {
	var uses []use
	for _, m := range j.unit.mentions().ofInstance[j.Block] {
		if j.isPosition(m.traversal) && m.place != repetition {
			uses = append(uses, use{m, readAround(m.node)})
		}
	}
	return uses
}

// isPosition reports count.index, or each.key where that holds the position.
func (j *job) isPosition(t hcl.Traversal) bool {
	switch name := t.RootName() + "." + addr.StepName(t, 1); j.origin {
	case counted:
		return name == "count.index"
	case positional:
		return name == "each.key" || name == "each.value" && j.loop.valueIsKey && j.follows == nil
	default:
		return false
	}
}

// readAround returns the innermost read whose index holds a node.
func readAround(n *node) *read {
	direct, passes := true, true
	for n = n.outer(); n.parent != nil; n = n.parent.outer() {
		r := &read{node: n.parent, index: n.expr, direct: direct, passes: passes}
		switch e := n.parent.expr.(type) {
		case *hclsyntax.IndexExpr:
			// Inside x[*].id[i] the index applies to each id, and not to the list.
			if _, inSplat := splatSteps(e.Collection); e.Key == n.expr && !inSplat {
				r.list = e.Collection
				return r
			}
			return nil
		case *hclsyntax.FunctionCallExpr:
			name, args := callOf(e)
			if (name == "element" || name == "lookup") && len(args) == 2 && args[1] == n.expr {
				r.list, r.wraps = args[0], name == "element"
				return r
			}
			if name != "tonumber" {
				direct, passes = false, false
			}
		case *hclsyntax.ConditionalExpr:
			direct, passes = false, passes && e.Condition != n.expr && passesOn(e)
		case *hclsyntax.BinaryOpExpr:
			direct, passes = false, false
		default:
			return nil
		}
	}
	return nil
}

// passesOn reports an index that is a constant or the position, whatever its conditions choose.
func passesOn(index expression) bool {
	if e, ok := unwrap(index).(*hclsyntax.ConditionalExpr); ok {
		return passesOn(e.TrueResult) && passesOn(e.FalseResult)
	}
	_, isConstant := constantInt(index)
	return isConstant || nameUnder(index, "count") == "index" || nameUnder(index, "each") == "key"
}

// shared reports that every instance reads the same list.
func (r *read) shared() bool { return !r.reads(r.list) }

// conditional reports that a node may not be evaluated, or that its failure may be caught.
func (n *node) conditional() bool {
	for ; n.parent != nil; n = n.parent {
		switch e := n.parent.expr.(type) {
		case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr, *hclsyntax.SplatExpr:
			return true
		case *hclsyntax.BinaryOpExpr:
			if e.Op.ShortCircuit != nil {
				return true
			}
		}
	}
	return len(n.bound) > 0
}

// attempted reports that a node is inside try or can.
func (n *node) attempted() bool {
	for ; n.parent != nil; n = n.parent {
		if call, ok := n.parent.expr.(*hclsyntax.FunctionCallExpr); ok && (call.Name == "try" || call.Name == "can") {
			return true
		}
	}
	return false
}

// certain reports that the original fails unless the node evaluates.
func (n *node) certain() bool { return !n.conditional() && !n.attempted() }

// fieldUse is what a block does with one field of its element. The field is "" for the element as a whole.
type fieldUse struct {
	field string
	// optional reports that the block copes without the field; fallback is then the constant that it takes.
	optional bool
	fallback string
	// argument is the name that the value is given to.
	argument string
	// alone reports that the value is that argument, or a part of its text; exact that it is all of it.
	alone, exact bool
}

// useOfField describes what follows a node that is an element, after the steps that it reads itself.
func useOfField(m mention, element *node, steps hcl.Traversal) fieldUse {
	names := m.names()
	f := fieldUse{argument: names[len(names)-1]}
	value := element.outer()
	name, args := callOf(element.user())
	if more, ok := element.user().(*hclsyntax.RelativeTraversalExpr); ok {
		steps, value = slices.Concat(steps, more.Traversal), value.parent
	}
	switch {
	case len(steps) > 0:
		f.field = fieldOf(steps[0])
	case name == "lookup" && len(args) > 1 && args[0] == value.expr:
		f.field = constantString(args[1])
		if f.optional = len(args) == 3; f.optional {
			if fallback, ok := constant(args[2]); ok && !fallback.IsNull() {
				f.fallback = literalText(fallback)
			}
		}
		value = value.parent
	}
	f.optional = f.optional || !value.certain()
	f.alone = len(steps) <= 1 && flowsIntoArgument(value) && !cosmetic(names)
	_, inObject := value.user().(*hclsyntax.ObjectConsExpr)
	f.exact = f.alone && (value.user() == nil || inObject)
	return f
}

// flowsIntoArgument reports that only string building stands between a node and its argument.
func flowsIntoArgument(n *node) bool {
	for n = n.outer(); n.parent != nil; n = n.parent.outer() {
		switch e := n.parent.expr.(type) {
		case *hclsyntax.ObjectConsExpr:
			return true
		case *hclsyntax.TemplateExpr:
		default:
			if name, _ := callOf(e); !slices.Contains([]string{"format", "lower", "upper", "tostring", "trimspace", "try"}, name) {
				return false
			}
		}
	}
	return true
}

// fieldUses returns what all the module's blocks do with the elements of a list.
func (u *unit) fieldUses(list expression) []fieldUse {
	if u.usage == nil {
		u.usage = map[string][]fieldUse{}
		for _, block := range u.Blocks {
			if j := u.jobs[block]; j != nil {
				j.addFieldUses()
			}
		}
	}
	return u.usage[u.identity(list)]
}

func (j *job) addFieldUses() {
	u := j.unit
	add := func(list expression, f fieldUse) { u.usage[u.identity(list)] = append(u.usage[u.identity(list)], f) }
	for _, use := range j.findUses() {
		if r := use.read; r != nil && r.shared() {
			add(r.list, useOfField(use.mention, r.node, nil))
			if p := u.project(r.list); p.base != r.list {
				add(p.base, useOfField(use.mention, r.node, p.steps))
			}
		}
	}
	if j.origin == broken || j.origin == positional && j.keepsElement() && !j.loop.valueIsKey {
		for _, m := range u.mentions().ofInstance[j.Block] {
			if addr.StepName(m.traversal, 1) == "value" {
				add(j.shape.list, useOfField(m, m.node, m.traversal[2:]))
			}
		}
	}
}
