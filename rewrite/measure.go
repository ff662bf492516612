package rewrite

import (
	"cmp"
	"slices"

	"github.com/tfeach/tfeach/internal/eval"
)

// Each shape has a list that is as long as it is, for any input.

// sourcesOf returns lists that have the length of a shape for any input, guards aside.
func (j *job) sourcesOf(s *shape) []*source {
	switch s.kind {
	case length:
		return []*source{j.measured(s.list)}
	case least:
		var sources []*source
		for _, part := range s.parts {
			for _, whole := range j.sourcesOf(part) {
				sources = append(sources, whole.cutTo(s.size))
			}
		}
		return sources
	case product:
		return j.productSources(s)
	case greatest:
		return j.longestSources(s)
	case sum:
		if read := j.readOfAll(s.lists()); read != nil {
			return []*source{j.listSource(j.unit.code(read))}
		}
		// Nothing says where among the elements an extra instance stands.
		if slices.ContainsFunc(s.parts, func(part *shape) bool { return part.kind == fixed }) {
			return nil
		}
		return j.joined(s.parts, func(lists []code) string { return "concat(" + lists[0].text + ", " + lists[1].text + ")" })
	case either:
		return j.joined(s.parts, func(lists []code) string {
			return s.condition.branch() + " ? " + lists[0].branch() + " : " + lists[1].text
		})
	default:
		return nil
	}
}

// readOfAll returns a concat of just these lists, in any order, that the block reads by position.
func (j *job) readOfAll(lists []expression) expression {
	identities := func(lists []expression) []string {
		ids := make([]string, len(lists))
		for i, list := range lists {
			ids[i] = j.unit.identity(list)
		}
		return slices.Sorted(slices.Values(ids))
	}
	for _, use := range j.uses {
		if r := use.read; r != nil && r.direct {
			if name, args := callOf(j.unit.resolve(r.list)); name == "concat" && slices.Equal(identities(args), identities(lists)) {
				return r.list
			}
		}
	}
	return nil
}

// measured returns the source for length(list), as the block reads it.
func (j *job) measured(list expression) *source {
	u := j.unit
	if s := j.exportedSource(list); s != nil {
		return s
	}
	if m := argumentOf(u.resolve(list), "values"); m != nil && !j.readsFieldsOf(list) {
		list = m
	}
	text := u.code(list).text
	ty := u.declaredType(list)
	isMap, isSet := ty.IsMapType() || ty.IsObjectType(), ty.IsSetType()
	for _, value := range u.values(list) {
		isMap, isSet = isMap || eval.IsMapping(value), isSet || value.Type().IsSetType()
	}
	for _, use := range j.uses {
		r := use.read
		if r == nil || !r.direct {
			continue
		}
		if isMap && u.identity(r.list) == u.identity(list) {
			// Before 0.12 a map with the keys 0, 1, ... often stood for a list.
			s := j.listSource(parse("[for i in range(length(" + text + ")) : " + text + "[i]]"))
			s.made, s.origins, s.alias = true, []expression{list}, list
			return s
		}
		if u.isViewOf(r.list, list) && !j.readsDirectly(list) {
			return j.listSource(u.code(r.list))
		}
		if name, args := callOf(u.resolve(r.list)); name == "keys" || name == "values" {
			isMap = isMap || u.identity(args[0]) == u.identity(list)
		}
	}
	s := j.listSource(u.code(list))
	switch {
	case isMap:
		s.list, s.mapping, s.iterator = parse("keys("+text+")"), list, "key"
	case isSet:
		s.list = parse("tolist(" + text + ")")
	}
	return s
}

// isViewOf reports a list that holds another's elements, perhaps in another order.
func (u *unit) isViewOf(view, list expression) bool {
	for range maxAliases {
		name, args := callOf(u.resolve(view))
		if !slices.Contains([]string{"tolist", "toset", "sort", "reverse", "distinct"}, name) {
			break
		}
		if view = args[0]; u.identity(view) == u.identity(list) {
			return true
		}
	}
	return false
}

func (j *job) readsDirectly(list expression) bool {
	return slices.ContainsFunc(j.uses, func(use use) bool { return use.read != nil && j.unit.identity(use.read.list) == j.unit.identity(list) })
}

// readsFieldsOf reports that a list is a local of its own, which the module treats as a list.
func (j *job) readsFieldsOf(list expression) bool {
	return nameUnder(list, "local") != "" && slices.ContainsFunc(j.unit.fieldUses(list), func(f fieldUse) bool { return meaningOf(f.field).role == naming })
}

// sharedKey is the key of the one instance that stands for a whole list.
const sharedKey = `["shared"]`

// joined returns the source that join makes of a list for each part, if each has one.
func (j *job) joined(parts []*shape, join func([]code) string) []*source {
	s := &source{made: true}
	var lists []code
	for _, part := range parts {
		text := sharedKey
		if inner := j.sourcesOf(part); len(inner) > 0 && inner[0].export == nil {
			if text = j.plainList(inner[0], s); text == "" {
				return nil
			}
			s.origins, s.iterator = append(s.origins, inner[0].origins...), cmp.Or(s.iterator, inner[0].iterator)
		} else if part.kind != fixed || part.value != 1 {
			return nil
		}
		lists = append(lists, parse(guarded(part.guards, parse(text).branch(), "[]")))
	}
	if len(s.origins) == 0 {
		return nil
	}
	s.list = parse(join(lists))
	return []*source{s}
}

// plainList returns a source's elements, or its keys if they are objects, which a
// conditional would convert or reject. It returns "" if there is no key.
func (j *job) plainList(inner, whole *source) string {
	u, text := j.unit, inner.elements(inner.list.text)
	whole.ofKeys = whole.ofKeys || inner.ofKeys
	if len(u.describe(inner, u.tabulate(inner, nil)).fields) == 0 {
		return text
	}
	key := u.infer(inner, j.wanted, nil)
	if key.reason.Code != "" {
		return ""
	}
	whole.ofKeys = true
	return forText("[", inner.iterator, parse(text).branch(), key.text(inner.iterator), "")
}

// longestSources takes each element from the first of the lists that reaches its position.
func (j *job) longestSources(s *shape) []*source {
	parts := flattened(s)
	join := func(lists []code) string {
		reads := make([]string, len(lists))
		for i, list := range lists {
			reads[i] = list.operand() + "[i]"
		}
		return forText("[", "i", "range("+s.size.text+")", callText("try", reads), "")
	}
	sources := j.joined(parts, join)
	if len(parts) == 2 {
		sources = append(sources, j.joined([]*shape{parts[1], parts[0]}, join)...)
	}
	return sources
}

func flattened(s *shape) []*shape {
	var parts []*shape
	for _, part := range s.parts {
		switch {
		case part.kind == greatest && len(part.guards) == 0:
			parts = append(parts, flattened(part)...)
		case !part.isZero():
			parts = append(parts, part)
		}
	}
	// A constant is the last resort, whatever its place.
	slices.SortStableFunc(parts, func(a, b *shape) int { return cmp.Compare(a.value, b.value) })
	return parts
}

// isLone reports that a shape takes a branch that is one instance in place of a list's.
// Without a scope it reports whether it can.
func (s *shape) isLone(scope *eval.Scope) bool {
	if s.kind != either {
		return slices.ContainsFunc(s.parts, func(part *shape) bool { return part.isLone(scope) })
	}
	for i, part := range s.parts {
		if scope != nil {
			value, _ := scope.Eval(s.condition.expr, eval.Instance{})
			if truth, known := eval.AsBool(value); known && truth != (i == 0) {
				continue
			}
		}
		if part.kind == fixed && part.value == 1 || part.isLone(scope) {
			return true
		}
	}
	return false
}
