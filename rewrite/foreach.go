package rewrite

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/eval"
)

// Two kinds of for_each need keys too:
//
//	for_each = { for i, rule in var.rules : i => rule }   # shifts as count does
//	for_each = var.rules                                  # a list, which the engine rejects

// loop is the for expression behind a for_each.
type loop struct{ *hclsyntax.ForExpr }

// positionalLoop returns the for expression of a for_each whose keys are a list's positions, and its guards.
func (u *unit) positionalLoop(expr expression) (*hclsyntax.ForExpr, []guard) {
	switch e := u.resolve(expr).(type) {
	case *hclsyntax.ConditionalExpr:
		for i, branch := range []expression{e.FalseResult, e.TrueResult} {
			if empty, ok := unwrap(branch).(*hclsyntax.ObjectConsExpr); ok && len(empty.Items) == 0 {
				inner, guards := u.positionalLoop([]expression{e.TrueResult, e.FalseResult}[i])
				return inner, append(u.guardsOf(e.Condition, i == 0), guards...)
			}
		}
	case *hclsyntax.ForExpr:
		key := e.KeyExpr
		if inner := argumentOf(key, "tostring"); inner != nil {
			key = inner
		}
		if t := traversalOf(key); len(t) == 1 && t.RootName() == e.KeyVar && !e.Group {
			return e, nil
		}
	}
	return nil, nil
}

// iteratedBy returns the list whose elements are each.value in a block, or nil.
func (u *unit) iteratedBy(block *config.Block) expression {
	if j := u.jobs[block]; j != nil && (j.origin == broken || j.loop != nil && j.loop.keepsElement()) {
		return j.shape.list
	}
	return nil
}

func (l *loop) keepsElement() bool {
	t := traversalOf(l.ValExpr)
	return len(t) == 1 && t.RootName() == l.ValVar
}

// isList reports that an expression is a list or tuple where it is known, and that something shows it.
func (u *unit) isList(expr expression) bool {
	shown := u.declaredType(expr).IsListType()
	for _, value := range u.values(expr) {
		if eval.IsMapping(value) || value.Type().IsSetType() {
			return false
		}
		shown = shown || eval.IsSequence(value) && (eval.Len(value) > 0 || u.variable(expr) != nil)
	}
	return shown
}

// readForEach reports whether the block's for_each needs keys, and reads its shape if so.
func (j *job) readForEach() bool {
	u, expr := j.unit, j.Block.ForEach.Expr
	if address, ok := wholeBlock(expr); ok && u.Block(address) != nil && u.Block(address).ForEach != nil {
		j.follows = u.Block(address)
		expr = u.chainStart(j.follows)
	}
	if e, guards := u.positionalLoop(expr); e != nil || j.follows != nil {
		if e == nil || !u.isList(e.CollExpr) {
			return false
		}
		if j.origin = positional; j.follows == nil {
			j.loop = &loop{e}
		}
		j.shape = &shape{kind: length, list: e.CollExpr, size: u.lengthOf(e.CollExpr), guards: guards}
		return true
	}
	rejected := func(scope *eval.Scope) bool {
		expansion := scope.Expand(j.Block)
		return expansion.List && len(expansion.Instances) > 0
	}
	ty := u.declaredType(expr)
	if !ty.IsListType() && !ty.IsTupleType() && !slices.ContainsFunc(u.Scopes, rejected) {
		return false
	}
	j.origin, j.Repaired = broken, true
	if inner := argumentOf(expr, "toset"); inner != nil {
		expr = inner
	}
	j.shape = &shape{kind: length, list: expr, size: u.lengthOf(expr)}
	return true
}

// chainStart returns the first for_each in a chain of blocks that each take another as theirs.
func (u *unit) chainStart(block *config.Block) expression {
	for range maxAliases {
		address, _ := wholeBlock(block.ForEach.Expr)
		next := u.Block(address)
		if _, whole := wholeBlock(block.ForEach.Expr); !whole || next == nil || next.ForEach == nil {
			break
		}
		block = next
	}
	return block.ForEach.Expr
}

// loopSources returns the list that a for_each iterates, which is the only one that it can take keys from.
func (j *job) loopSources() []*source {
	s := j.listSource(j.unit.code(j.shape.list))
	s.mapping = nil
	return []*source{s}
}

// positionOf returns the position that an old key stands for.
func positionOf(key addr.Key) int {
	if name, ok := key.Name(); ok {
		position, _ := strconv.Atoi(name)
		return position
	}
	position, _ := key.Index()
	return position
}

// pairPositions pairs instances that are keyed by position, of which a filter may have dropped some.
func pairPositions(instances []eval.Instance, keys []addr.Key) (Rekeying, bool) {
	var rekeying Rekeying
	for _, instance := range instances {
		rekeying.Old = append(rekeying.Old, instance.Key)
	}
	slices.SortFunc(rekeying.Old, func(a, b addr.Key) int { return positionOf(a) - positionOf(b) })
	for _, old := range rekeying.Old {
		if positionOf(old) >= len(keys) {
			return Rekeying{}, false
		}
		rekeying.New = append(rekeying.New, keys[positionOf(old)])
	}
	return rekeying, true
}

// repairedForEach returns the for_each of a block that had a list there.
func (j *job) repairedForEach() string {
	u, list := j.unit, j.shape.list
	j.noteWholeObjects()
	e, isLoop := unwrap(list).(*hclsyntax.ForExpr)
	switch {
	case j.choice.isElement() && j.choice.isString && !u.Unseen:
		return "toset(" + u.current(u.code(list).text) + ")"
	case isLoop && (&loop{ForExpr: e}).keepsElement():
		return j.rekeyedLoop(e)
	default:
		name := j.iterator()
		return forText("{", name, j.listText(), j.choice.text(name)+" => "+name, "")
	}
}

// rekeyedLoop returns a user's for expression with the key in it.
func (j *job) rekeyedLoop(e *hclsyntax.ForExpr) string {
	u := j.unit
	names, condition := e.ValVar, ""
	readsIndex := false
	for _, part := range []expression{e.ValExpr, e.CondExpr} {
		if part != nil {
			for _, t := range part.Variables() {
				readsIndex = readsIndex || t.RootName() == e.KeyVar
			}
		}
	}
	if readsIndex {
		names = e.KeyVar + ", " + names
	}
	if e.CondExpr != nil {
		condition = u.current(u.code(e.CondExpr).text, e.KeyVar, e.ValVar)
	}
	body := j.choice.text(e.ValVar) + " => " + u.current(u.code(e.ValExpr).text, e.KeyVar, e.ValVar)
	return forText("{", names, parse(u.current(u.code(e.CollExpr).text)).branch(), body, condition)
}

// noteWholeObjects reports templates that take an element that is not text.
func (j *job) noteWholeObjects() {
	if j.choice.isElement() {
		return
	}
	for _, m := range j.unit.mentions().ofInstance[j.Block] {
		if _, inTemplate := m.user().(*hclsyntax.TemplateExpr); inTemplate && len(m.traversal) == 2 && addr.StepName(m.traversal, 1) == "value" {
			j.note(finding(addr.RepairIncomplete, "%s puts each.value, which is a whole object, into a string (line %d).",
				m.attr.Name, m.traversal.SourceRange().Start.Line))
		}
	}
}

func hasNullDefault(variable *config.Variable) bool {
	return variable.Default != cty.NilVal && variable.Default.IsNull()
}
