package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A product of lengths is a nested loop, decoded with / and %:
//
//	count = length(var.users) * length(var.roles)
//	user  = var.users[floor(count.index / length(var.roles))]
//	role  = var.roles[count.index % length(var.roles)]
//
// Its source is the list of all combinations, in the order of the loop.

// digit is an index of the form floor(position / inner lengths) % own length.
type digit struct {
	// inner holds the lists whose lengths divide the position.
	inner []string
	// modulus is the list whose length bounds the result, or "".
	modulus string
}

func (j *job) digitOf(index expression) (digit, bool) {
	u := j.unit
	if inner := argumentOf(index, "floor"); inner != nil {
		return j.digitOf(inner)
	}
	if left, right := binaryOf(index, hclsyntax.OpModulo); left != nil {
		d, ok := j.digitOf(left)
		lists := u.factorsOf(u.shapeOf(right))
		if !ok || d.modulus != "" || len(lists) != 1 {
			return digit{}, false
		}
		return digit{d.inner, lists[0]}, true
	}
	if left, right := binaryOf(index, hclsyntax.OpDivide); left != nil {
		d, ok := j.digitOf(left)
		lists := u.factorsOf(u.shapeOf(right))
		return digit{inner: append(d.inner, lists...)}, ok && d.modulus == "" && len(lists) > 0
	}
	t := traversalOf(index)
	return digit{}, t != nil && j.isPosition(t)
}

// factorsOf returns the identities of the lists whose lengths multiply to a shape, or nil.
func (u *unit) factorsOf(s *shape) []string {
	if s.kind == length {
		return []string{u.identity(s.list)}
	}
	var lists []string
	for _, part := range s.parts {
		if s.kind != product || part.kind != length {
			return nil
		}
		lists = append(lists, u.identity(part.list))
	}
	return lists
}

// strideOf returns the list that a read steps through, and the lists that it loops outside of.
func (j *job) strideOf(r *read) (list string, inner []string, ok bool) {
	if r == nil || !r.shared() {
		return "", nil, false
	}
	d, ok := j.digitOf(r.index)
	list = d.modulus
	if list == "" {
		base := j.unit.project(r.list).base
		if block, _ := j.unit.instancesOf(r.list); block != nil && block.Count != nil && j.unit.shapeOf(block.Count.Expr).kind == length {
			base = j.unit.shapeOf(block.Count.Expr).list
		}
		if list = j.unit.identity(base); slices.Contains(j.unit.factorsOf(j.shape), j.unit.identity(r.list)) {
			list = j.unit.identity(r.list)
		}
		// With no remainder taken, only element() and the outermost loop stay in range.
		ok = ok && (r.wraps || len(d.inner) == len(j.shape.parts)-1)
	}
	return list, d.inner, ok
}

func (j *job) productSources(s *shape) []*source {
	u := j.unit
	if u.factorsOf(s) == nil {
		return nil
	}
	depth := map[string]int{}
	for _, use := range j.uses {
		if list, inner, ok := j.strideOf(use.read); ok {
			depth[list] = max(depth[list], len(inner)+1)
		}
	}
	parts := slices.Clone(s.parts)
	slices.SortStableFunc(parts, func(a, b *shape) int {
		// A list that is never read loops outside one that changes with every position.
		rank := func(part *shape) int {
			if d := depth[u.identity(part.list)]; d > 0 {
				return 2 * d
			}
			return 3
		}
		return rank(b) - rank(a)
	})
	whole := &source{made: true, iterator: "pair"}
	if len(parts) > 2 {
		whole.iterator = "combination"
	}
	for _, part := range parts {
		factor := j.measured(part.list)
		if factor.export != nil {
			return nil
		}
		if slices.ContainsFunc(whole.factors, func(other *source) bool { return other.iterator == factor.iterator }) {
			factor.iterator += strconv.Itoa(len(whole.factors) + 1)
		}
		whole.factors, whole.origins = append(whole.factors, factor), append(whole.origins, factor.origins...)
	}
	whole.list = parse(whole.combinations(nil))
	return []*source{whole}
}

// combinations spells the nested loop. Guards go on the outer length, since a conditional would convert the elements.
func (s *source) combinations(guards []guard) string {
	fields, heads := make([]string, len(s.factors)), make([]string, len(s.factors))
	for i, factor := range s.factors {
		value := factor.iterator
		heads[i] = "for " + factor.iterator + " in " + factor.list.branch()
		if i == 0 && len(guards) > 0 {
			heads[i], value = "for i in range("+guarded(guards, "length("+factor.list.text+")", "0")+")", factor.list.operand()+"[i]"
		}
		fields[i] = factor.iterator + " = " + value
	}
	text := "{ " + strings.Join(fields, ", ") + " }"
	for _, head := range slices.Backward(heads) {
		text = "[\n" + head + " : " + text + "\n]"
	}
	return "flatten(" + text + ")"
}

// factorRead returns the factor whose current element a read picks by position, or nil.
func (j *job) factorRead(r *read) *source {
	list, inner, ok := j.strideOf(r)
	if !ok || j.source.limit != "" {
		return nil
	}
	lists := make([]string, len(j.source.factors))
	for i, factor := range j.source.factors {
		lists[i] = j.unit.identity(factor.origins[0])
	}
	for i, factor := range j.source.factors {
		if lists[i] == list && slices.Equal(slices.Sorted(slices.Values(inner)), slices.Sorted(slices.Values(lists[i+1:]))) {
			return factor
		}
	}
	return nil
}

// productKey joins a key of each factor.
func (j *job) productKey(s *source) choice {
	var parts []part
	for _, factor := range s.factors {
		key := j.unit.infer(factor, nil, nil)
		if key.reason.Code != "" {
			return key
		}
		for _, p := range key.parts {
			p.text = strings.ReplaceAll(p.text, element, element+"."+factor.iterator)
			p.field = strings.TrimSuffix(factor.label()+"."+p.field, ".")
			parts = append(parts, p)
		}
	}
	return choice{parts: parts, why: "It joins one element of each list."}
}
