package key

import (
	"iter"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/words"
)

// rule proposes keys: each field that can lead, together with those that go with it.
type rule struct {
	// lead picks the field that a key starts with.
	lead test
	// with picks the other fields that identify. A key takes those that differ between elements, so that
	// it fits the next element that a user adds. It may be nil.
	with test
	why  string
}

type test func(*record, *field) bool

// rules is in order of preference. Only usable fields are offered to it.
var rules = []rule{
	{isWhole, nil, "Each element is unique."},
	{all(isUnseen, isNameOrPosition), nil, byNameOrPosition},
	{all(isRequired, hasRole(words.Naming), isCompact), either(isKind, isLinked), "It names an element."},
	{isNameOrDefault, isKind, "It names an element, and only one can have the default name."},
	{all(inNetworkRule, isRequired, isPeer), isRulePart, "A network rule is known by its source, protocol and ports."},
	{all(inNetworkRule, isRulePart), isRulePart, "A network rule is known by its type, protocol and ports."},
	{all(isRequired, hasRole(words.Identifying), isCompact), either(isBinding, isUnseenPart), "It identifies an element."},
	{all(isRequired, hasRole(words.Unrecognised), isCompact, isSeenText), isBinding, "It is unique, and no better field is."},
	{all(isRequired, hasRole(words.Naming, words.Identifying)), nil, "It identifies an element."},
	{all(isRequired, isSeen), nil, "It is unique, and no better field is."},
	{isNameOrPosition, nil, byNameOrPosition},
	{all(isUnseen, mayIdentify, either(isRequired, isUnconditional)), mayIdentify, "It joins the fields that can tell elements apart, whatever callers pass."},
}

const byNameOrPosition = "It names an element. One without a name is still known by its position."

// proposals yields the fields of each key that a rule proposes, with the reason for it.
func proposals(r *record) iter.Seq2[[]*field, string] {
	return func(yield func([]*field, string) bool) {
		usable := r.usable()
		for _, rule := range rules {
			for _, lead := range usable {
				if rule.lead(r, lead) && !yield(r.withLevels(rule.fields(r, lead, usable)), rule.why) {
					return
				}
			}
		}
	}
}

func (rule rule) fields(r *record, lead *field, usable []*field) []*field {
	fields := []*field{lead}
	for _, f := range usable {
		// Where no two elements are at hand, nothing shows that a field will not differ.
		if f != lead && rule.with != nil && rule.with(r, f) && (f.differs() || r.isBlind() || r.longest < 2) {
			fields = append(fields, f)
		}
	}
	return inKeyOrder(fields)
}

// inKeyOrder puts the fields of a compound in the order that reads best.
func inKeyOrder(fields []*field) []*field {
	place := func(f *field) int {
		return 100*int(min(f.Role, words.Unrecognised)) + slices.Index(slices.Concat(ruleParts, []string{"start", "end"}), f.name())
	}
	return slices.SortedStableFunc(slices.Values(fields), func(a, b *field) int { return place(a) - place(b) })
}

func all(tests ...test) test {
	return func(r *record, f *field) bool {
		return !slices.ContainsFunc(tests, func(t test) bool { return !t(r, f) })
	}
}

func either(a, b test) test {
	return func(r *record, f *field) bool { return a(r, f) || b(r, f) }
}

func hasRole(roles ...words.Role) test {
	return func(_ *record, f *field) bool { return slices.Contains(roles, f.Role) }
}

func isWhole(r *record, f *field) bool { return f == r.whole }

// isRequired reports a single string or number that every element has.
func isRequired(_ *record, f *field) bool { return !f.isOptional() && !f.list && !f.boolean }

// isCompact tells an identifier from display text. For unknown callers, an object's own name is the best there is, with spaces or without.
func isCompact(r *record, f *field) bool { return !f.display || f.isName && r.isBlind() }

func isSeen(r *record, f *field) bool { return !r.isBlind() || len(r.levels) > 0 && f.plain }

func isUnseen(r *record, _ *field) bool { return r.isBlind() }

// isUnconditional leaves out a field that the module reads only under a condition, which callers may well omit.
func isUnconditional(_ *record, f *field) bool { return f.isGiven || !f.isUsed }

func isSeenText(r *record, f *field) bool { return isSeen(r, f) && !f.nonString }

// isNameOrPosition reports a name for which the module itself takes the position where it is missing.
func isNameOrPosition(_ *record, f *field) bool {
	return f.Role == words.Naming && f.fallsBackOnPosition()
}

// isNameOrDefault reports an object's name for which the module takes a constant where it is missing.
func isNameOrDefault(_ *record, f *field) bool {
	return f.Role == words.Naming && f.isName && f.fallback.Is(term.OpLiteral)
}

// isKind reports what a name is unique within: a record's type and, for unknown callers, its region or project.
func isKind(r *record, f *field) bool {
	// Callers seldom set an optional one, and it would make every key harder to read.
	scopes := r.Module.Open && (!f.isOptional() || f.differs()) && slices.Contains([]string{"region", "location", "namespace", "project"}, words.Last(f.name()))
	return !f.list && (scopes || f.name() == "record_type" || f.name() == "type" && !isSettingType(r, f))
}

// isSettingType reports a type that callers may omit, or of an object with a name of its own. That is a setting, unless the element is a DNS record.
func isSettingType(r *record, f *field) bool {
	isDNS := words.Has(nameOf(r.List), "record", "dns") || r.byName["ttl"] != nil || r.byName["records"] != nil
	return r.Module.Open && (f.isOptional() || r.hasOwnName()) && !isDNS
}

// isBinding reports what one user, host or range can have several of.
func isBinding(_ *record, f *field) bool {
	return !f.list && (words.IsPort(f.name()) || isBindingName(f.name()) || f.name() == "type")
}

func isBindingName(name string) bool {
	return slices.Contains([]string{"role", "group", "team", "permission", "policy", "protocol", "method"}, name)
}

// isLinked reports another side of a link, such as the tag of an API or the role of a user. Where no block makes an object of
// the element's name, one name can have several links, and no values at hand show otherwise.
func isLinked(r *record, f *field) bool {
	if !r.isBlind() && r.longest > 1 || !isRequired(r, f) || len(f.path) > 1 || r.hasOwnName() {
		return false
	}
	holdsSetting := slices.ContainsFunc(words.Split(f.name()), func(word string) bool { return words.MeaningOf(word).Role == words.Setting })
	refers := (f.Role == words.Naming || f.Role == words.Qualifying) && !holdsSetting
	return f.binds || refers && !slices.ContainsFunc(r.fields, r.isName)
}

// isName reports a field that is the element's own name, and not that of something which it refers to.
func (r *record) isName(f *field) bool {
	return f.Role == words.Naming && (f == r.whole || f.isOwnName || f.isName || words.IsPlainWord(f.path[len(f.path)-1]))
}

// hasOwnName reports that a block makes an object whose name is a field, so that the provider refuses two alike.
func (r *record) hasOwnName() bool {
	return slices.ContainsFunc(r.fields, func(f *field) bool { return f.Role == words.Naming && (f.isOwnName || f.isName) })
}

// isUnseenPart reports another field that unknown callers may tell elements apart by, as the start and the end of a range do together.
func isUnseenPart(r *record, f *field) bool {
	return r.isBlind() && isRequired(r, f) && (f.binds || f.Role == words.Identifying && len(f.path) == 1)
}

// ruleParts are what tells network rules apart, in the order of a key.
var ruleParts = strings.Fields("type direction rule protocol ip_protocol port from_port to_port port_range_min port_range_max")

func inNetworkRule(r *record, _ *field) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return r.byName[name] != nil })
	}
	hasPort := slices.ContainsFunc(r.fields, func(f *field) bool { return words.IsPort(f.name()) })
	return has("from_port", "port_range_min") || hasPort && has("protocol", "ip_protocol")
}

// isPeer reports the other end of a network rule.
func isPeer(_ *record, f *field) bool {
	return !words.IsPort(f.name()) && words.Has(f.name(), "source", "destination", "cidr", "address", "ip", "prefix", "self", "peer", "remote", "security")
}

// isRulePart leaves out a list of peers unless callers are unknown, since adding one to it would change the key.
func isRulePart(r *record, f *field) bool {
	if f.list {
		return r.isBlind() && isPeer(r, f)
	}
	// Where rules have no other peer, self is true in each of them.
	if f.name() == "self" && !f.differs() {
		return slices.ContainsFunc(r.fields, func(other *field) bool { return other != f && isPeer(r, other) })
	}
	return slices.Contains(ruleParts, f.name()) || words.IsPort(f.name()) || isPeer(r, f)
}

// mayIdentify reports a field that callers may rely on to tell elements apart.
func mayIdentify(r *record, f *field) bool {
	named := slices.ContainsFunc(words.Split(f.name()), func(word string) bool { return words.MeaningOf(word).Identifies() })
	required := isRequired(r, f) && f.plain
	// Beside a cidr, an optional gateway_ip is something else's address, and a setting of this element.
	isOwn := func(f *field) bool { return f.Identifies() && words.IsPlainWord(f.name()) }
	identifies := f.Identifies() && (!f.isOptional() || isOwn(f) || !slices.ContainsFunc(r.fields, isOwn))
	return !f.list && !f.boolean && len(f.path) == 1 && (identifies || required && (named || f.Role == words.Qualifying))
}
