package key

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// usable returns the fields that can be part of a key, those whose values are all known first.
func (r *record) usable() []*field {
	if r.whole != nil {
		return slices.DeleteFunc([]*field{r.whole}, func(f *field) bool { return !r.objection(f).Works() })
	}
	usable := slices.DeleteFunc(slices.Clone(r.fields), func(f *field) bool { return !r.objection(f).Works() })
	slices.SortStableFunc(usable, func(a, b *field) int { return cmp.Compare(a.flaw, b.flaw) })
	return usable
}

// objection says why a field can be no part of a key. Its verdict has no code if it can.
func (r *record) objection(f *field) *Key {
	what := "The field " + f.name() + " of " + r.name() + " is"
	if f == r.whole {
		what = "The elements of " + r.name() + " are"
	}
	// The strings in a list of sizes or images are as good as names, until one of them changes; nothing else is at hand.
	setting := f.Role == words.Setting && (f != r.whole || f.nonString)
	switch {
	case f.flaw > unavailable:
		return r.refuse(f.column)
	case f.Role == words.Secret:
		return refusal(addr.SensitiveKey, "%s named like a secret, or given to an argument that is.", what)
	case f.Role == words.Prose || f.long:
		return refusal(addr.NoKey, "%s prose or a document, and an edit would replace the instance.", what)
	case f.moves:
		return refusal(addr.NoKey, "%s made from the position.", what)
	case setting || f.boolean && f.Role == words.Unrecognised:
		return refusal(addr.NoKey, "%s a setting, and a change would replace the instance.", what)
	case f.computed:
		return refusal(addr.UnknownUntilApply, "%s not known until apply.", what)
	case f.assigned && r.isFromCallers():
		return refusal(addr.UnknownUntilApply, "%s what callers usually learn only at apply.", what)
	case f.isEndpoint && words.IsEndpoint(cmp.Or(f.name(), nameOf(r.List))) && r.isFromCallers():
		return refusal(addr.SensitiveKey, "%s what callers send requests to, and may hold a token.", what)
	default:
		return &Key{}
	}
}

// isFromCallers reports a list that unknown callers fill.
func (r *record) isFromCallers() bool { return r.Module.Open && r.Module.ReadsInput(r.List.Term) }

func namesOf(fields []*field) (names []string) {
	for _, f := range fields {
		if len(f.path) > 0 {
			names = append(names, f.name())
		}
	}
	return names
}

func columnsOf(fields []*field) []*column {
	columns := make([]*column, len(fields))
	for i, f := range fields {
		columns[i] = f.column
	}
	return columns
}

// try gives its verdict on the key that some fields make.
func (r *record) try(fields []*field, why string) *Key {
	lead := fields[0]
	switch {
	case r.List.Map != nil:
		why = "It is the map's own key."
	case len(fields) == 1 && lead.feeds != "" && lead != r.whole:
		why = "It is unique, and feeds " + lead.feeds + "."
	}
	k := r.judge(columnsOf(fields), why)
	if slices.Contains(fields, r.turn) {
		k.Described, k.Fields = cmp.Or(strings.Join(k.Fields, ","), "element")+" and the number of each copy", nil
	}
	names := lead.Identifies() || lead.inName || lead == r.whole && words.IsGrant(nameOf(r.List))
	untyped := r.Module.ElementType(r.List.Origins()[0]) == cty.DynamicPseudoType
	k.SeemsString = k.IsString || r.size == 0 && untyped && names
	if r.isBlind() && len(fields) == 1 {
		declared := facts.TypeAt(r.Module.ElementType(r.List.Origins()[0]), lead.path)
		k.IsString = r.List.Map != nil || lead.list || declared == cty.String && (lead.fallsBackOnPosition() || !lead.isOptional())
	}
	// An element can be in two lists that are joined.
	k.Names = names && r.Module.Expanded(r.List.Term).Function() != "concat"
	if k.IsName = r.isName(lead); k.Works() {
		k.Verdict = r.lasting(fields)
	}
	return k
}

// lasting says why a key that is unique today will not be for other callers, or after the next edit.
func (r *record) lasting(fields []*field) addr.Finding {
	if r.List.Written != nil && r.repeats() {
		return refusal(addr.DuplicateKeys, "A for expression in %s repeats elements, since it ignores its iterator.", r.name()).Verdict
	}
	if !r.isBlind() {
		return addr.Finding{}
	}
	// Nothing else in a key tells one turn of that loop from the next.
	if slices.ContainsFunc(r.levels, func(level []*field) bool { return len(level) == 0 }) {
		return refusal(addr.NoKey, "%s is built in nested loops, and no field that can be in a key tells the turns of one apart.", r.name()).Verdict
	}
	if r.isName(fields[0]) && !fields[0].blank {
		return addr.Finding{}
	}
	// A caller may tell elements apart by just the field that cannot be in a key.
	for _, f := range r.fields {
		tells := mayIdentify(r, f) || inNetworkRule(r, f) && isPeer(r, f)
		if objection := r.objection(f).Verdict; tells && slices.Contains([]addr.Reason{addr.UnknownUntilApply, addr.SensitiveKey}, objection.Code) {
			return objection
		}
	}
	return addr.Finding{}
}

// Limits on the search for a compound key.
const (
	maxCandidates = 10
	maxCompound   = 4
)

// compound adds as few fields as it can to the best proposal. A field that
// identifies stays in the key, even where lesser ones happen to be unique without it.
func (r *record) compound(proposed []*Key) *Key {
	var base []*field
	if len(proposed) > 0 {
		for _, name := range proposed[0].Fields {
			base = append(base, r.byName[name])
		}
	}
	rest := slices.DeleteFunc(r.usable(), func(f *field) bool { return slices.Contains(base, f) || f == r.whole })
	slices.SortStableFunc(rest, func(a, b *field) int { return cmp.Compare(looseness(a), looseness(b)) })
	k := refusal(addr.NoKey, "No field of %s identifies an element.", r.name())
	for more := range subsets(rest) {
		if fields := slices.Concat(base, more); len(fields) > 1 && r.longest > 1 {
			if k = r.try(r.withLevels(inKeyOrder(fields)), "No single field is unique."); k.Works() {
				break
			}
		}
	}
	return k
}

// looseness puts fields that every element has before those that are optional, lists or flags.
func looseness(f *field) int {
	if isRequired(nil, f) {
		return 0
	}
	return 1
}

// subsets yields the subsets of up to maxCompound of the first maxCandidates fields, smallest and then best first.
func subsets(fields []*field) iter.Seq[[]*field] {
	fields = fields[:min(len(fields), maxCandidates)]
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

// whyNone names the best reason that no key serves.
func (r *record) whyNone() *Key {
	usable := r.usable()
	if r.whole != nil && len(usable) == 0 {
		return r.objection(r.whole)
	}
	if len(usable) == 0 && len(r.fields) == 0 {
		return refusal(addr.NoKey, "No value, type or use shows a string or number that identifies an element of %s.", r.name())
	}
	var edited []*field
	for _, f := range r.fields {
		switch objection := r.objection(f); {
		case objection.Works() || f.flaw == unfit:
		case objection.Verdict.Code == addr.NoKey:
			edited = append(edited, f)
		case f.flaw == sensitive || f.Role < words.Setting || f.Role == words.Secret && r.areDistinct(f):
			return objection
		}
	}
	switch {
	case len(usable) > 0 && r.areDistinct(usable...):
		return &Key{Verdict: cmp.Or(r.lasting(usable), refusal(addr.NoKey, "No field of %s is sure to identify an element.", r.name()).Verdict)}
	case len(edited) > 0 && r.areDistinct(slices.Concat(usable, edited)...):
		return refusal(addr.NoKey, "The elements of %s differ only in what can change: %s.", r.name(), strings.Join(namesOf(edited), ", "))
	case r.whole != nil:
		return refusal(addr.DuplicateKeys, "Two elements of %s are equal.", r.name())
	case len(usable) == 0:
		return refusal(addr.NoKey, "No field of %s identifies an element.", r.name())
	default:
		return refusal(addr.DuplicateKeys, "Two elements of %s agree in every field that could be a key.", r.name())
	}
}

func (r *record) areDistinct(fields ...*field) bool { return r.judge(columnsOf(fields), "").Works() }

// Chosen gives its verdict on the user's own key. It need not last, but it must work.
func Chosen(s Subject, choice Choice) *Key {
	const why = "You chose it."
	if choice.Term != nil {
		return Test(s, choice.Term, why)
	}
	r := describe(tabulate(s))
	if r.whole != nil && choice.Names(s.List) {
		return Test(s, row.Element, why)
	}
	var columns []*column
	for _, name := range choice.Fields {
		path := strings.Split(name, ".")
		f := r.byName[name]
		switch {
		case r.whole != nil || r.byName[path[0]] == nil && !r.isBlind():
			return r.noSuchField(name)
		case words.MeaningOf(path[len(path)-1]).Role == words.Secret:
			return refusal(addr.SensitiveKey, "The field %s is named like a secret.", name)
		// A key of one field must fail where that field is missing.
		case f == nil || f.column == nil || f.isOptional() && len(choice.Fields) == 1:
			columns = append(columns, r.column(name, (&field{path: path}).read()))
		default:
			columns = append(columns, f.column)
		}
	}
	k := r.judge(columns, why)
	k.IsString = k.IsString && (len(columns) > 1 || !s.Module.Open)
	return k
}

func (r *record) noSuchField(name string) *Key {
	k := refusal(addr.NoKey, "The elements of %s have no field %s.", r.name(), addr.Quote(name))
	if near := addr.Suggest(name, slices.Sorted(maps.Keys(r.byName))); near != "" {
		k.Verdict.Message += " Did you mean " + addr.Quote(near) + "?"
	}
	return k
}
