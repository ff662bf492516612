package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
)

// source is a list whose elements stand, in order, for a block's instances
// wherever its guards hold. Keys are made from the elements.
type source struct {
	list code
	// limit is the number of leading elements that count, or "" for all.
	limit string
	// origins are the user's own lists that it is made of.
	origins []expression
	// mapping is the map that list holds the keys of, if it does.
	mapping expression
	// alias has the same element at each position as list does, if it is set.
	alias expression
	// factors are the lists that a product combines, outermost first.
	factors []*source
	// made reports a list that tfeach put together, which gets a local of its own.
	made bool
	// numbered reports that the elements are the positions themselves.
	numbered bool
	// iterator names one element.
	iterator string
	// fixed is the key where it is not inferred from the elements.
	fixed *choice
	// export is set where the list is an output that a called module has yet to get.
	export *export
}

// elements returns the text of the list, cut to its limit.
func (s *source) elements(list string) string {
	if s.limit == "" {
		return list
	}
	return "slice(" + list + ", 0, " + s.limit + ")"
}

func (s *source) cutTo(size code) *source {
	cut := *s
	cut.limit = size.text
	return &cut
}

func (j *job) listSource(list code) *source {
	s := &source{list: list, origins: []expression{list.expr}, iterator: iteratorFor(nameOf(list.expr), j.fedName(list.expr))}
	if s.mapping = argumentOf(j.unit.resolve(list.expr), "keys"); s.mapping != nil {
		s.iterator = "key"
	}
	// Of a tuple, coalesce would convert the elements.
	if name, args := callOf(j.unit.resolve(list.expr)); len(args) == 2 && isEmpty(args[1]) &&
		(name == "try" || name == "coalesce" && j.unit.declaredType(args[0]).IsListType()) {
		s.alias = args[0]
	}
	return s
}

// fedName returns the identifying argument that is a list's whole element, or else the block's name or type.
func (j *job) fedName(list expression) string {
	for _, f := range j.unit.fieldUses(list) {
		if f.field == wholeElement && f.exact && meaningOf(f.argument).identifies() {
			return strings.TrimSuffix(f.argument, "_block")
		}
	}
	if name := j.Block.Addr.Name; j.Block.Addr.Mode == addr.Call || name != nameOf(list) && !slices.Contains(unusable, name) {
		return name
	}
	return j.Block.Addr.Type
}

// plainSource returns a list that a for_each iterates as it is.
func (j *job) plainSource(list expression) *source {
	s := j.listSource(j.unit.code(list))
	s.mapping = nil
	return s
}

// sources returns the lists that could stand for the instances, best first.
func (j *job) sources() []*source {
	switch j.origin {
	case positional:
		return j.loopSources()
	case broken:
		return []*source{j.plainSource(j.shape.list)}
	case counted:
	}
	own := j.sourcesOf(j.shape)
	var same, kin, parallel []*source
	for _, use := range j.uses {
		r := use.read
		if r == nil || !r.direct || !r.shared() {
			continue
		}
		siblings, _ := j.unit.siblingsIn(r.list)
		for _, s := range siblings {
			switch other := j.unit.converted(s.block); {
			case other == nil || other.source.export != nil && other.shape.size.id() != j.shape.size.id():
			case other.shape.size.id() == j.shape.size.id():
				same = append(same, other.inherited())
			case !j.unit.Unseen && !j.wraps(r) && (j.shape.kind == length || j.countsKin(other)):
				kin = append(kin, other.inherited().cutTo(j.shape.size))
			}
		}
		if len(siblings) == 0 && j.isIdentity(use) {
			parallel = append(parallel, j.parallelSource(r))
		}
	}
	// The block's own list needs no cutting.
	isOwn := func(s *source) bool { return len(own) > 0 && j.unit.sameList(s, own[0]) }
	kin, parallel = slices.DeleteFunc(kin, isOwn), slices.DeleteFunc(parallel, isOwn)
	if len(own) == 1 && len(own[0].origins) == 1 && meaningOf(nameOf(own[0].origins[0])).role == setting {
		return slices.Concat(same, parallel, kin, own)
	}
	if len(own) > 0 && !slices.ContainsFunc(j.uses, func(use use) bool { return j.readsOrigin(use.read, own[0]) }) {
		return slices.Concat(same, kin, own, parallel)
	}
	return slices.Concat(same, own, kin, parallel)
}

// countsKin reports a separate number that is named after another block, or after its list.
func (j *job) countsKin(other *job) bool {
	name := nameOf(j.shape.size.expr)
	return j.shape.kind == number && (related(name, other.Block.Addr.Name) || related(name, nameOf(other.source.list.expr)))
}

// parallelSource returns a list that is read by position, cut to the count.
func (j *job) parallelSource(r *read) *source {
	s := j.listSource(j.unit.code(r.list)).cutTo(j.shape.size)
	// element() coped with a list that lost an element, and slice() would not.
	if r.wraps && !j.unit.Unseen && j.shape.kind == number {
		s.limit = "min(" + s.limit + ", " + j.unit.lengthOf(r.list).text + ")"
	}
	return s
}

// inherited returns a converted job's source with its key, for another member of its family.
func (j *job) inherited() *source {
	s, key := *j.source, j.choice
	key.why = "It shares the keys of " + j.Block.Addr.String() + "."
	s.fixed = &key
	return &s
}

func (u *unit) sameList(a, b *source) bool {
	return u.identity(a.list.expr) == u.identity(b.list.expr) || a.list.id() == b.list.id()
}

func (j *job) readsOrigin(r *read, s *source) bool {
	u := j.unit
	return r != nil && slices.ContainsFunc(s.origins, func(origin expression) bool {
		return u.identity(origin) == u.identity(r.list) || u.identity(origin) == u.identity(u.project(r.list).base)
	})
}

// isIdentity reports that a list read by position says which instance this is, and is not handed out in turn.
func (j *job) isIdentity(use use) bool {
	r := use.read
	if j.wraps(r) || j.unit.Unseen && !r.certain() {
		return false
	}
	f, list := useOfField(use.mention, r.node, nil), nameOf(r.list)
	argument := meaningOf(f.argument)
	switch {
	case r.wraps && j.shape.kind == number && isPlacement(f.argument):
		return false
	case f.alone && (argument.role == naming || argument.identifies() && lastWord(f.argument) != "id" && meaningOf(list).role != qualifying):
		return !j.unit.Unseen || !r.wraps || j.shape.kind == number
	case f.field != "" && meaningOf(f.field).role == naming || f.field == "" && meaningOf(list).role == naming:
		return !r.wraps || !j.unit.Unseen && !cosmetic(use.names())
	default:
		return j.shape.kind == number && related(nameOf(j.shape.size.expr), list) && !(r.wraps && isPlacement(list))
	}
}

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
		name, args := callOf(u.resolve(r.list))
		if len(args) != 1 || u.identity(args[0]) != u.identity(list) {
			continue
		}
		if (name == "tolist" || name == "sort" || name == "reverse") && !j.readsDirectly(list) {
			return j.listSource(u.code(r.list))
		}
		isMap = isMap || name == "keys" || name == "values"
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
			text = inner[0].elements(inner[0].list.text)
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

// callText spells a call, with an argument on each line if it is long.
func callText(function string, args []string) string { return function + "(" + itemsText(args) + ")" }

func itemsText(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= maxInline {
		return line
	}
	return "\n" + strings.Join(items, ",\n") + ",\n"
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
