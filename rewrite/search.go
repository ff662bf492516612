package rewrite

import (
	"iter"
	"slices"
)

// candidates yields the fields of each possible key, best first, with the reason for it.
type candidates = iter.Seq2[[]*field, string]

const (
	compoundReason = "No single field is unique."
	ruleReason     = "A network rule is known by its type, protocol and ports."
)

// knownKey searches where the values are in sight.
func knownKey(fields []*field) candidates {
	return func(yield func([]*field, string) bool) {
		names := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return f.tier() > 2 })
		for _, f := range names {
			if !yield([]*field{f}, f.reason()) {
				return
			}
		}
		// A field that identifies stays in the key, even where a lesser one happens to be unique without it.
		var base []*field
		why := compoundReason
		if i := slices.IndexFunc(names, func(f *field) bool { return f.identifies() }); i >= 0 {
			base = names[i : i+1]
		} else if base = ruleOf(fields); base != nil {
			if why = ruleReason; !yield(base, why) {
				return
			}
		}
		rest := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return slices.Contains(base, f) })
		for more := range subsets(rest[:min(len(rest), maxCandidates)]) {
			key := slices.Concat(base, more)
			switch {
			case len(key) > 1:
				if !yield(inKeyOrder(key), why) {
					return
				}
			case !key[0].optional() && !key[0].boolean && !yield(key, key[0].reason()):
				return
			}
		}
	}
}

// subsets yields the subsets of up to maxCompound fields, smallest and then best first.
func subsets(fields []*field) iter.Seq[[]*field] {
	return func(yield func([]*field) bool) {
		var extend func(chosen, rest []*field, size int) bool
		extend = func(chosen, rest []*field, size int) bool {
			if len(chosen) == size {
				return yield(chosen)
			}
			for i, f := range rest {
				if !extend(append(slices.Clip(chosen), f), rest[i+1:], size) {
					return false
				}
			}
			return true
		}
		for size := 1; size <= maxCompound && extend(nil, fields, size); size++ {
			continue
		}
	}
}

// scoping are the fields within which a name is unique.
var scoping = []string{"region", "location", "zone", "namespace", "project"}

// peers are the words for the other end of a network rule.
var peers = []string{"source", "destination", "cidr", "address", "ip", "prefix", "self", "peer", "remote", "security"}

// tells reports that callers may rely on a field to tell elements apart. rule is set if they are network rules.
func (f *field) tells(rule []*field) bool {
	has := func(test func(string) bool) bool { return slices.ContainsFunc(wordsOf(f.name), test) }
	switch {
	case f.role >= setting || f.outer != nil && f.optional():
		return false
	case rule != nil:
		return slices.Contains(rule, f) || f.role == naming || has(func(word string) bool { return slices.Contains(peers, singular(word)) })
	default:
		return f.role != unrecognised || f.index || has(func(word string) bool { return meaningOf(word).identifies() })
	}
}

// blindKey searches where callers may pass other values: a key must suit any that are plausible.
func blindKey(fields []*field) candidates {
	return func(yield func([]*field, string) bool) {
		for _, name := range fields {
			if name.role != naming || name.optional() || name.list {
				continue
			}
			key := []*field{name}
			for _, f := range fields {
				if !f.list && f != name && (slices.Contains(scoping, lastWord(f.name)) || f.name == "type") {
					key = append(key, f)
				}
			}
			if !yield(key, "It names an element.") {
				return
			}
			break
		}
		// Without a value or a type, only a familiar name shows that a field is text.
		all := slices.DeleteFunc(slices.Clone(fields), func(f *field) bool {
			familiar := f.role != unrecognised && singular(f.name) == f.name || slices.Contains(ruleFields, f.name)
			return !f.plain && !f.list && !familiar && !f.index || f.outer != nil && f.optional() || f.boolean && f.name != "self"
		})
		rule := ruleOf(all)
		telling := slices.DeleteFunc(slices.Clone(all), func(f *field) bool { return !f.tells(rule) })
		for _, key := range [][]*field{telling, all} {
			if slices.ContainsFunc(key, func(f *field) bool { return !f.optional() }) || len(key) > 1 {
				if !yield(inKeyOrder(key), "It joins the fields that can tell elements apart, whatever callers pass.") {
					return
				}
			}
		}
	}
}
