package rewrite

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
)

// field is what values, types and uses tell about one field of a list's elements.
type field struct {
	name string
	meaning
	// Each of these reports that the field is so in some element, or may be.
	absent, null, list, nested bool
	// plain reports that a value or a type shows a string, number or bool.
	plain bool
	// fallback is the constant that the module takes where the field is absent.
	fallback string
	// feeds is the identifying argument that the field is given to.
	feeds string
	// index reports a position in an element that is itself a list.
	index bool
	// used reports that a block reads the field.
	used bool
	*column
}

// record is what is known of the elements of a list.
type record struct {
	fields map[string]*field
	// plain reports that some element is, or is used as, a string or number.
	plain bool
}

func (r *record) field(name string) *field {
	if r.fields[name] == nil {
		r.fields[name] = &field{name: name, meaning: meaningOf(name)}
	}
	return r.fields[name]
}

// describe gathers what is known of a source's elements. Types and uses speak
// for the values that are out of sight.
func (u *unit) describe(s *source, t *table) *record {
	r := &record{fields: map[string]*field{}, plain: s.mapping != nil}
	r.addValues(t)
	blind := u.Unseen || t.size == 0
	for _, origin := range s.origins {
		if s.mapping != nil {
			break
		}
		if blind {
			r.addType(u.elementType(origin))
		}
		r.addUses(u.fieldUses(origin), blind, u.elementType(origin).IsObjectType())
	}
	if len(r.fields) > 0 && t.size == 0 {
		r.plain = false
	}
	return r
}

func (r *record) addValues(t *table) {
	seen := map[string]int{}
	for _, row := range t.rows {
		for _, value := range row.elements {
			if !eval.IsMapping(value) && !eval.IsSequence(value) {
				r.plain = true
				continue
			}
			value, _ = value.Unmark()
			if value.Type().IsSetType() {
				continue
			}
			for key, inner := range value.Elements() {
				name, _, _ := eval.AsString(key)
				f := r.field(name)
				seen[name]++
				f.index = key.Type() == cty.Number
				f.null = f.null || inner.IsNull()
				f.list = f.list || eval.IsSequence(inner)
				f.nested = f.nested || eval.IsMapping(inner)
				f.plain = f.plain || inner.Type().IsPrimitiveType()
			}
		}
	}
	for name, count := range seen {
		r.fields[name].absent = count < t.size
	}
}

// elementType returns the declared type of a list's elements, through the functions that keep it.
func (u *unit) elementType(list expression) cty.Type {
	switch name, args := callOf(u.resolve(list)); name {
	case "split", "keys", "sort", "compact", "formatlist", "cidrsubnets":
		return cty.String
	case "distinct", "concat", "tolist", "toset", "reverse", "slice", "coalescelist":
		return u.elementType(args[0])
	}
	if ty := u.declaredType(list); ty.IsCollectionType() {
		return ty.ElementType()
	}
	return cty.DynamicPseudoType
}

func (r *record) addType(ty cty.Type) {
	r.plain = r.plain || ty.IsPrimitiveType()
	if !ty.IsObjectType() {
		return
	}
	for name, inner := range ty.AttributeTypes() {
		f := r.field(name)
		f.plain = f.plain || inner.IsPrimitiveType()
		f.list = f.list || (inner.IsListType() || inner.IsSetType()) && inner.ElementType().IsPrimitiveType()
		f.nested = f.nested || !inner.IsPrimitiveType() && !f.list && inner != cty.DynamicPseudoType
	}
}

func (r *record) addUses(uses []fieldUse, blind, typed bool) {
	required := map[string]bool{}
	for _, use := range uses {
		if use.field == "" {
			r.plain = r.plain || blind
			continue
		}
		if r.fields[use.field] == nil && (!blind || typed) {
			continue
		}
		f := r.field(use.field)
		f.used, f.fallback = true, cmp.Or(f.fallback, use.fallback)
		required[f.name] = required[f.name] || !use.optional
		if argument := meaningOf(use.argument); use.alone && argument.identifies() && f.role == unrecognised {
			f.meaning, f.feeds = meaning{identifying, argument.rank}, use.argument
		}
		if _, err := strconv.Atoi(f.name); err == nil && !f.plain {
			f.index = true
		}
	}
	for name, isRequired := range required {
		if f := r.fields[name]; blind && !typed && !isRequired {
			f.absent = true
		}
	}
}

// markOptional notes the fields that a variable's type lets a caller leave null.
func (u *unit) markOptional(r *record, s *source) {
	for _, origin := range s.origins {
		variable, ty := u.variable(origin), u.elementType(origin)
		if variable == nil || !ty.IsObjectType() {
			continue
		}
		for name := range ty.OptionalAttributes() {
			defaults := variable.Defaults
			if defaults != nil {
				defaults = defaults.Children[""]
			}
			if f := r.fields[name]; f != nil && (defaults == nil || defaults.DefaultValues[name] == cty.NilVal) {
				f.null = true
			}
		}
	}
}

func (f *field) optional() bool { return f.absent || f.null }

// part returns the spelling that gives text for every element that is known or allowed.
func (f *field) part() part {
	text := element + access(f.name)
	switch {
	case f.index:
		text = element + "[" + f.name + "]"
	case f.list && f.optional():
		text = `try(join(",", ` + text + `), "")`
	case f.list:
		text = `join(",", ` + text + `)`
	case f.null:
		text = "try(coalesce(" + text + "), " + cmp.Or(f.fallback, `""`) + ")"
	case f.absent:
		text = "lookup(" + element + ", " + addr.Quote(f.name) + ", " + cmp.Or(f.fallback, `""`) + ")"
	}
	return part{f.name, text}
}

// tier orders candidates: identifiers before display text, and that before what merely qualifies.
func (f *field) tier() int {
	switch {
	case f.list || f.boolean || f.optional():
		return 4
	case f.identifies() && !f.display:
		return 0
	case f.role == unrecognised && !f.display && !f.nonString:
		return 1
	case f.identifies():
		return 2
	default:
		return 3
	}
}

// evaluated returns the fields with their columns, best first.
func (r *record) evaluated(t *table) []*field {
	var fields []*field
	for _, name := range slices.Sorted(maps.Keys(r.fields)) {
		if f := r.fields[name]; !f.nested {
			f.column = t.column(f.part())
			fields = append(fields, f)
		}
	}
	slices.SortStableFunc(fields, func(a, b *field) int {
		return cmp.Or(cmp.Compare(a.tier(), b.tier()), cmp.Compare(a.role, b.role), cmp.Compare(a.rank, b.rank))
	})
	return fields
}

// ruleFields are what tells network rules apart, in the order of a key.
var ruleFields = strings.Fields("type direction rule protocol ip_protocol port from_port to_port")

// ruleOf returns the type, protocol and ports of elements that are network rules, and nil for others.
func ruleOf(fields []*field) []*field {
	var rule []*field
	for _, name := range ruleFields {
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.name == name }); i >= 0 {
			rule = append(rule, fields[i])
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(rule, func(f *field) bool { return slices.Contains(names, f.name) })
	}
	if has("from_port") || has("port") && has("protocol", "ip_protocol") {
		return rule
	}
	return nil
}
