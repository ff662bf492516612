package key

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// field is what values, types and uses tell about one field of a list's elements, or about a plain element itself.
type field struct {
	// path leads from the element to the field. It is empty for the element itself.
	path []string
	words.Meaning
	// Each of these reports that the field is so in some element, or may be.
	absent, null, list, nested bool
	// plain reports that a value or a type shows a string, number or bool.
	plain bool
	// fallback is what the module takes where the field is absent.
	fallback *term.Term
	// feeds is the identifying argument that the field is given to.
	feeds string
	// isName reports that the field is, as it stands, the name of a block's object.
	isName bool
	// binds reports that it is given to an argument such as role, of which one user can have several.
	binds bool
	// inName reports that such a name is made from the field, and from nothing else that differs between instances.
	inName bool
	// isOwnName reports that this is the name of the block's own object, and not of something that it refers to, as api_name would be.
	isOwnName bool
	// isUsed reports that some block reads it, and isGiven that an argument is made of it as it is.
	isUsed, isGiven bool
	// isCollection reports that it is the whole of an argument that is named for several things.
	isCollection bool
	// isEndpoint reports that it is the whole of an address to call, which often has a token in it.
	isEndpoint bool
	// assigned reports that the field is, or is given to, what a provider usually assigns.
	assigned bool
	// computed reports that the code shows it to be an attribute which a provider assigns.
	computed bool
	// moves reports that it follows a position, and would change with the next edit.
	moves bool
	// beside is set for an element of a parallel list.
	beside *loop.Read

	*column
}

func (f *field) name() string { return strings.Join(f.path, ".") }

func (f *field) isOptional() bool { return f.absent || f.null }

func (f *field) fallsBackOnPosition() bool { return f.fallback.Holds(row.Position) }

// record is what is known of the elements of a list.
type record struct {
	*table
	byName map[string]*field
	// fields holds those that have a column, best first.
	fields []*field
	// whole is the element itself, where that is a string or number.
	whole *field
	// levels holds, for each loop that the list is flattened from, the fields that tell its turns apart.
	levels [][]*field
	// turn numbers the copies that the innermost of those loops makes of each element. It is nil if that makes none.
	turn   *field
	trials facts.Trials
}

func nameOf(list *shape.List) string { return words.NameOf(list.Origins()[0]) }

func (r *record) field(path ...string) *field {
	name := strings.Join(path, ".")
	if r.byName[name] == nil {
		f := &field{path: path, Meaning: words.MeaningOf(path[len(path)-1])}
		// A field of the element itself comes before one further in.
		f.Rank += (len(path) - 1) << 16
		f.assigned, r.byName[name] = words.IsID(path[len(path)-1]), f
	}
	return r.byName[name]
}

// describe gathers what is known of the elements. Types and uses speak for the values that are not at hand.
func describe(t *table) *record {
	m, written := t.Module, cmp.Or(t.List.Written, t.List.Term)
	r := &record{table: t, byName: map[string]*field{}}
	whole := &field{Meaning: words.Meaning{Role: words.Unrecognised}, plain: true}
	if t.List.Map != nil || t.List.Made != nil && t.List.Made.Name == "" {
		r.whole, whole.column = whole, t.column("", row.Element)
		return r
	}
	name := strings.TrimSuffix(nameOf(t.List), "_list")
	whole.Meaning, whole.assigned = words.MeaningOf(name), m.HoldsIDs(written)
	ty, uses := m.ElementType(written), m.Uses(written)
	if !term.Equal(written, t.List.Term) {
		uses = slices.Concat(uses, m.Uses(t.List.Term))
	}
	plain := r.addValues()
	if t.isBlind() {
		r.addType(ty, optionalIn(m, written))
	}
	usedWhole := r.addUses(uses, whole, ty)
	// Nothing shows that these are names or address ranges, and the ids of such things are what modules pass around.
	whole.assigned = whole.assigned || t.size == 0 && words.IsResources(name) && whole.feeds == ""
	whole.computed = t.size == 0 && m.ListsComputed(written)
	// With no values, an element is text unless its type or its use says otherwise.
	isText := ty.IsPrimitiveType() || ty == cty.DynamicPseudoType && usedWhole && !whole.isCollection
	if plain || len(r.byName) == 0 && (t.size > 0 || isText) {
		r.whole, r.byName = whole, map[string]*field{"": whole}
	}
	r.evaluate()
	return r
}

// addValues notes the fields that the values have, and reports whether some element has none.
func (r *record) addValues() (plain bool) {
	seen := map[*field]int{}
	for _, sheet := range r.sheets {
		for _, value := range sheet.elements {
			if eval.IsCollection(value) {
				r.addFields(value, nil, seen)
			} else {
				plain = true
			}
		}
	}
	for f, count := range seen {
		f.absent = count < r.size
	}
	return plain
}

// addFields notes the fields of an element, and those that identify the objects directly in it.
func (r *record) addFields(value cty.Value, outer []string, seen map[*field]int) {
	if value, _ = value.Unmark(); value.Type().IsSetType() {
		return
	}
	for key, inner := range value.Elements() {
		name, _ := facts.Text(key)
		if outer != nil && (!words.MeaningOf(name).Identifies() || words.Cosmetic(outer)) {
			continue
		}
		f := r.field(append(slices.Clip(outer), name)...)
		seen[f]++
		f.null, f.plain = f.null || inner.IsNull(), f.plain || inner.Type().IsPrimitiveType()
		if eval.IsSequence(inner) {
			f.list = true
			f.nested = f.nested || slices.ContainsFunc(eval.Values(inner), eval.IsCollection)
		}
		if f.nested = f.nested || eval.IsMapping(inner); eval.IsMapping(inner) && outer == nil {
			r.addFields(inner, f.path, seen)
		}
	}
}

// optionalIn returns the attributes that a variable's type lets a caller leave null.
func optionalIn(m *loop.Module, list *term.Term) (names []string) {
	variable, ty := m.VariableOf(list), m.ElementType(list)
	if variable == nil || !ty.IsObjectType() {
		return nil
	}
	var defaults map[string]cty.Value
	if variable.Defaults != nil && variable.Defaults.Children[""] != nil {
		defaults = variable.Defaults.Children[""].DefaultValues
	}
	for name := range ty.OptionalAttributes() {
		if defaults[name] == cty.NilVal || defaults[name].IsNull() {
			names = append(names, name)
		}
	}
	return names
}

func (r *record) addType(ty cty.Type, optional []string) {
	if !ty.IsObjectType() {
		return
	}
	for name, inner := range ty.AttributeTypes() {
		f := r.field(name)
		f.null = f.null || slices.Contains(optional, name)
		f.addType(inner)
	}
}

func (f *field) addType(ty cty.Type) {
	f.plain = f.plain || ty.IsPrimitiveType()
	f.list = f.list || (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsPrimitiveType()
	f.nested = f.nested || !f.plain && !f.list && ty != cty.DynamicPseudoType
}

// addUses notes what the blocks do with each field, and reports whether one takes the element as it is.
func (r *record) addUses(uses []loop.FieldUse, whole *field, ty cty.Type) (usedWhole bool) {
	// With no values and no type, the uses are all that shows which fields there are.
	untyped := r.isBlind() && !ty.IsObjectType()
	required := map[*field]bool{}
	for _, use := range uses {
		switch {
		case use.Field == "":
			usedWhole = true
			whole.addUse(use)
		case untyped || r.byName[use.Field] != nil:
			f := r.field(use.Field)
			required[f] = required[f] || !use.Optional
			if ty.IsMapType() {
				f.addType(ty.ElementType())
			}
			f.nested = f.nested || untyped && use.Inner
			f.addUse(use)
		}
	}
	for f, isRequired := range required {
		f.absent = f.absent || untyped && !isRequired
		// A list in a key would fail, so a plural that nothing shows to be text is joined.
		f.list = f.list || untyped && !f.plain && words.IsPlural(f.name())
	}
	return usedWhole
}

func (f *field) addUse(use loop.FieldUse) {
	if fallback := use.Fallback; isTelling(fallback) {
		f.fallback = cmp.Or(f.fallback, fallback)
	}
	f.plain = f.plain || use.Fallback.Is(term.OpLiteral) && !use.Fallback.IsNull()
	f.isName = f.isName || use.Exact && use.Argument == "name"
	f.binds = f.binds || use.Exact && isBindingName(use.Argument)
	f.inName = f.inName || use.Only && words.MeaningOf(use.Argument).Role == words.Naming
	f.isOwnName = f.isOwnName || use.OwnID || use.Only && words.MeaningOf(use.Argument).Role == words.Naming && words.IsPlainWord(use.Argument)
	f.isUsed, f.isGiven = true, f.isGiven || use.Alone
	f.isCollection = f.isCollection || use.Exact && words.IsPlural(use.Argument)
	f.isEndpoint = f.isEndpoint || use.Exact && words.IsEndpoint(use.Argument)
	isID := words.IsID(use.Argument) || use.Argument == "id"
	f.assigned = f.assigned || use.Exact && isID && f.Role != words.Naming
	switch argument := words.MeaningOf(use.Argument); {
	case use.OwnID:
		f.Meaning, f.feeds, f.assigned = words.Meaning{Role: words.Naming}, use.Argument, false
	case use.Exact && argument.Role == words.Secret && !f.Identifies():
		f.Role = words.Secret
	case use.Exact && argument.Role == words.Setting && f.Role == words.Qualifying:
		f.Role = words.Setting
	case use.Exact && argument.Identifies() && argument.Role < f.Role && f.Role < words.Setting:
		f.Meaning, f.feeds = words.Meaning{Role: argument.Role, Rank: argument.Rank + 1<<15}, use.Argument
	case use.Alone && argument.Identifies() && f.Role == words.Unrecognised:
		f.Meaning, f.feeds = words.Meaning{Role: words.Identifying, Rank: argument.Rank}, use.Argument
	}
}

// isTelling reports a fallback that is worth a place in a key. A placeholder such as "*" is not.
func isTelling(fallback *term.Term) bool {
	if fallback.Holds(row.Position) {
		return true
	}
	if !fallback.Is(term.OpLiteral) {
		return false
	}
	text, _ := facts.Text(fallback.Value)
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func (f *field) read() *term.Term {
	t := row.Element
	for _, step := range f.path {
		// An element that is itself a list has numbers for fields.
		if n, err := strconv.Atoi(step); err == nil {
			t = t.Index(term.Int(n))
		} else {
			t = t.Attr(step)
		}
	}
	return t
}

// part returns the term that gives text for every element that is known or
// allowed. It avoids lookup, whose result is unknown if any other field is.
func (f *field) part() *term.Term {
	t := f.read()
	switch {
	case f.list:
		t = term.Call("join", term.String(","), t)
	case f.null:
		// Of null alone, coalesce fails.
		t = term.Call("coalesce", t)
	}
	if f.fallsBackOnPosition() {
		return term.Call("try", t, term.Call("tostring", row.Position))
	}
	if !f.isOptional() {
		return t
	}
	return term.Call("try", t, cmp.Or(f.fallback, term.String("")))
}

// evaluate gives each field that can be text its column, and puts the best first.
func (r *record) evaluate() {
	r.trials = r.Module.Trials(r.List.Term)
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		if f := r.byName[name]; !f.nested {
			r.addColumn(f)
		}
	}
	slices.SortStableFunc(r.fields, func(a, b *field) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Rank, b.Rank)) })
	r.findLevels()
}

func (r *record) addColumn(f *field) {
	f.column = r.column(f.name(), f.part())
	f.blank = f.isOptional() && f.fallback == nil
	f.moves = f.countsUp() || f.flaw == sound && r.trials.FollowsPosition(f.read())
	r.fields = append(r.fields, f)
}
