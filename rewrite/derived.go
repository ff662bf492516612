package rewrite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A list can have positions in it before any block reads it:
//
//	subnets = [for i, zone in var.zones : { zone = zone, cidr = cidrsubnet(var.cidr, 8, i) }]
//
// Such a field is no key, and to read it is to use the position as data.

// wholeElement stands for the element itself among the names of fields.
const wholeElement = ""

// derivedFields returns the fields of a list's elements that are computed from a position in another list.
func (u *unit) derivedFields(list expression) []string {
	if variable := u.variable(list); variable != nil {
		return u.derivedInputs(variable.Name)
	}
	return u.derivedUnder(list, nil, maxAliases)
}

func (u *unit) derivedInputs(variable string) []string {
	var fields []string
	seen := map[expression]bool{}
	for _, scope := range u.Scopes {
		if scope.Parent == nil || scope.Call.Attrs[variable] == nil || seen[scope.Call.Attrs[variable].Expr] {
			continue
		}
		argument := scope.Call.Attrs[variable].Expr
		if seen[argument] = true; u.plan.byDir[scope.Parent.Module.Dir] != nil {
			fields = append(fields, u.plan.byDir[scope.Parent.Module.Dir].derivedFields(argument)...)
		}
	}
	return fields
}

// derivedUnder looks into a list inside for expressions that bind these names to positions.
func (u *unit) derivedUnder(list expression, indexes []string, depth int) []string {
	var fields []string
	if depth == 0 {
		return nil
	}
	switch name, args := callOf(u.resolve(list)); name {
	case "flatten", "concat", "tolist", "distinct":
		for _, arg := range args {
			fields = append(fields, u.derivedUnder(arg, indexes, depth-1)...)
		}
	}
	e, ok := u.resolve(list).(*hclsyntax.ForExpr)
	if !ok {
		return fields
	}
	l := u.loopOf(e)
	// An inner loop's collection cannot be evaluated alone, so only the name tells a position from a map's key.
	if l.index != "" && (l.item == "" || u.isList(l.list) || len(u.values(l.list)) == 0 && slices.Contains([]string{"i", "j", "idx", "index"}, l.index)) {
		indexes = append(slices.Clip(indexes), l.index)
	}
	if _, nested := unwrap(e.ValExpr).(*hclsyntax.ForExpr); nested {
		return u.derivedUnder(e.ValExpr, indexes, depth-1)
	}
	return derivedIn(e.ValExpr, indexes)
}

// derivedIn returns the fields of one element that use any of the names as data.
func derivedIn(value expression, indexes []string) []string {
	derived := func(expr expression) bool {
		return slices.ContainsFunc(indexes, func(index string) bool { return usesAsData(expr, index) })
	}
	var fields []string
	parts := []expression{value}
	if name, args := callOf(value); name == "merge" {
		parts = args
	}
	for _, part := range parts {
		object, ok := unwrap(part).(*hclsyntax.ObjectConsExpr)
		if !ok {
			if derived(part) {
				fields = append(fields, wholeElement)
			}
			continue
		}
		for _, item := range object.Items {
			if derived(item.ValueExpr) {
				fields = append(fields, objectKey(item))
			}
		}
	}
	return fields
}

// repeats reports a list with a for expression in it that gives one value for each turn.
func (u *unit) repeats(list expression) bool {
	if inner := argumentOf(u.resolve(list), "flatten"); inner != nil {
		list = inner
	}
	e, ok := u.resolve(list).(*hclsyntax.ForExpr)
	for ; ok; e, ok = unwrap(e.ValExpr).(*hclsyntax.ForExpr) {
		if !slices.ContainsFunc(e.ValExpr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == e.ValVar || t.RootName() == e.KeyVar }) {
			return true
		}
	}
	return false
}

// isGenerated reports a list that is computed from positions alone, and so has no element to edit.
func (u *unit) isGenerated(list expression) bool {
	if e, ok := u.resolve(list).(*hclsyntax.ForExpr); ok {
		return u.isGenerated(e.CollExpr) && usesAsData(e.ValExpr, e.ValVar)
	}
	call, ok := u.resolve(list).(*hclsyntax.FunctionCallExpr)
	return ok && (call.Name == "range" || call.Name == "cidrsubnets")
}

// isRearranged reports a sorted or filtered list, whose positions are not those that the user writes.
func (u *unit) isRearranged(list expression) bool {
	if e, ok := u.resolve(list).(*hclsyntax.ForExpr); ok {
		return e.CondExpr != nil
	}
	if inner := argumentOf(u.resolve(list), "tolist"); inner != nil {
		list = inner
	}
	name, _ := callOf(u.resolve(list))
	return name == "sort" || name == "reverse" || name == "toset"
}

// inStep reports that an edit to the source can be matched in another list, at the same position.
func (j *job) inStep(list expression) bool {
	u, own := j.unit, j.source.list.expr
	if block, _ := u.instancesOf(list); u.converted(block) != nil {
		list = u.converted(block).source.list.expr
	}
	if e, ok := u.resolve(u.project(list).base).(*hclsyntax.ForExpr); ok && isOrderedList(e) {
		// Its keys may be guarded, and cut to a number.
		if list = e.CollExpr; nameUnder(list, "local") != "" {
			if inner, guards := u.orEmpty(u.resolve(list)); len(guards) > 0 {
				list = inner
			}
		}
		if name, args := callOf(list); name == "slice" {
			list = args[0]
		}
	}
	if base := u.project(list).base; u.identity(base) == u.identity(u.project(own).base) || u.filterOf(list) != "" && u.filterOf(list) == u.filterOf(own) {
		return true
	}
	return !u.isGenerated(list) && !u.isRearranged(list) && !u.isRearranged(own)
}

// isOrderedList reports the list of a block's instances that an earlier conversion wrote.
func isOrderedList(e *hclsyntax.ForExpr) bool {
	name, args := callOf(e.CondExpr)
	return name == "contains" && argumentOf(args[0], "keys") != nil
}

// filterOf is the same for two for expressions that keep the same elements of one list, and "" for other lists.
func (u *unit) filterOf(list expression) string {
	if e, ok := u.resolve(list).(*hclsyntax.ForExpr); ok && e.CondExpr != nil {
		return u.identity(e.CollExpr) + " if " + u.code(e.CondExpr).id()
	}
	return ""
}

// derivedFieldsOf returns the derived fields of all the lists in a source.
func (u *unit) derivedFieldsOf(s *source) []string {
	if s.holdsKeys() {
		return nil
	}
	var fields []string
	for _, origin := range s.origins {
		fields = append(fields, u.derivedFields(origin)...)
	}
	return fields
}

// derivedReads returns the mentions through which the block reads a derived field.
func (j *job) derivedReads() []mention {
	u := j.unit
	var reads []mention
	add := func(m mention, f fieldUse, fields []string) {
		if len(fields) > 0 && (f.field == wholeElement || slices.Contains(fields, f.field) || slices.Contains(fields, wholeElement)) {
			reads = append(reads, m)
		}
	}
	for _, use := range j.uses {
		if r := use.read; r != nil && r.shared() {
			p := u.project(r.list)
			add(use.mention, useOfField(use.mention, r.node, nil), u.derivedFields(r.list))
			if p.base != r.list {
				add(use.mention, useOfField(use.mention, r.node, p.steps), u.derivedFields(p.base))
			}
		}
	}
	if j.origin != positional || j.follows != nil || j.loop.valueIsKey {
		return reads
	}
	var fields []string
	if j.loop.value != nil {
		fields = derivedIn(j.loop.value, []string{j.loop.index})
	} else {
		fields = u.derivedFieldsOf(j.source)
	}
	for _, m := range u.mentions().ofInstance[j.Block] {
		if !j.isPosition(m.traversal) && m.place != repetition {
			f := useOfField(m, m.node, m.traversal[min(2, len(m.traversal)):])
			add(m, f, fields)
		}
	}
	return reads
}
