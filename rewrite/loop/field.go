package loop

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// FieldUse is what a block does with one field of its element. Field is "" for the element as a whole.
type FieldUse struct {
	Field string
	// Optional reports that the block copes without the field, and Fallback is what it then takes, if that is plain to see.
	Optional bool
	Fallback *term.Term
	// Argument is the name that the value is given to.
	Argument string
	// Alone reports that the value is that argument, or a part of its text; Exact that it is all of it.
	Alone, Exact bool
	// Inner reports that only something inside the field is read.
	Inner bool
	// Only reports that nothing else in that argument differs between instances.
	Only bool
	// OwnID reports that it is the id that a resource is created with, as table_id is for a table. No provider assigns that.
	OwnID bool
}

// Uses returns what all the module's loops do with the elements of a list.
func (m *Module) Uses(list *term.Term) []FieldUse {
	if uses, ok := m.uses.Get(m.Canonical(list)); ok {
		return *uses
	}
	return nil
}

// Roles returns what the elements of a list are to the arguments that they identify, such as "name".
func (m *Module) Roles(list *term.Term) []string {
	return m.roles.Once(m.Canonical(list), func() (roles []string) {
		for _, use := range m.Uses(list) {
			if use.Field != "" || !use.Exact || !words.MeaningOf(use.Argument).Identifies() {
				continue
			}
			if role := words.Element(words.Plural(use.Argument)); !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
		return slices.Clip(roles)
	})
}

func (m *Module) addUse(list *term.Term, at Site, each *term.Term) {
	uses := m.uses.Once(m.Canonical(list), func() *[]FieldUse { return new([]FieldUse) })
	*uses = append(*uses, UseAt(at, each))
}

// UseAt describes what becomes of a site, which is an element or, as each says, a field of one.
func UseAt(at Site, each *term.Term) FieldUse {
	for at.IsBaseOf(term.OpAttr) || at.IsBaseOf(term.OpIndex) && at.Parent().Args[1].Is(term.OpLiteral) {
		each, at = at.Parent().Substitute(at.Term, each), *at.Around
	}
	_, steps := each.Path()
	use := FieldUse{Field: append(steps, "")[0], Argument: at.Name(), Optional: !at.IsCertain(), Inner: len(steps) > 1}
	if at.Around != nil && at.Parent().Args[0] == at.Term {
		if field, fallback := FieldOr(at.Parent().Substitute(at.Term, each)); field != "" {
			use.Field, use.Fallback, use.Optional, at = field, fallback, use.Optional || fallback != nil, *at.Around
		}
	}
	use.Alone = len(steps) <= 1 && flowsIntoValue(at) && !at.IsCosmetic()
	use.Exact = use.Alone && at.Value().Term == at.Term
	use.Only = use.Alone && at.Value().Term.Substitute(at.Term, term.Null()).IsShared()
	if use.Exact && at.Owner != nil && at.Owner.Addr.Mode == addr.Managed {
		use.OwnID = slices.Equal(at.Names(), []string{words.Last(at.Owner.Addr.Type) + "_id"})
	}
	return use
}

// FieldOr splits lookup(element, "field", fallback) or try(element.field, fallback). A lookup may have no fallback.
func FieldOr(t *term.Term) (field string, fallback *term.Term) {
	switch {
	case t.Function() == "lookup" && t.Args[0] == row.Element && len(t.Args) > 1:
		field, _ = t.Args[1].AsString()
		return field, append(slices.Clip(t.Args), nil)[2]
	case t.Function() == "try" && len(t.Args) == 2 && t.Args[0].Is(term.OpAttr) && t.Args[0].Args[0] == row.Element:
		return t.Args[0].Name, t.Args[1]
	default:
		return "", nil
	}
}

// flowsIntoValue reports that only string building stands between a site and its argument.
func flowsIntoValue(at Site) bool {
	for value := at.Value(); at.Term != value.Term; at = *at.Around {
		builds := slices.Contains([]string{"format", "lower", "upper", "tostring", "trimspace", "try", "sensitive"}, at.Parent().Function())
		if !builds && !at.Parent().Is(term.OpTemplate) {
			return false
		}
	}
	return true
}
