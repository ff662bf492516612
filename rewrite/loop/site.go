package loop

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Site is a term, together with where it stands in an argument.
type Site struct {
	*flow.Argument
	Term *term.Term
	// Around is the site of the term that it is an operand of. It is nil for the whole argument.
	Around *Site
}

// Walk visits the site and every site in it, outermost first.
func (s Site) Walk(visit func(Site)) {
	visit(s)
	for _, arg := range s.Term.Args {
		if arg != nil && arg.Op != term.OpLiteral {
			Site{s.Argument, arg, &s}.Walk(visit)
		}
	}
}

// Mentions returns each site in the module at which a variable, a local or a block is read.
func Mentions(m *flow.Module, name *term.Term) (sites []Site) {
	for _, argument := range m.Readers(name) {
		Site{Argument: argument, Term: argument.Term()}.Walk(func(at Site) {
			if term.Equal(at.Term, name) {
				sites = append(sites, at)
			}
		})
	}
	return sites
}

// Parent returns the term that the site is an operand of, or nil.
func (s Site) Parent() *term.Term {
	if s.Around == nil {
		return nil
	}
	return s.Around.Term
}

// IsBaseOf reports that the site is what a step, an index or a splat reads from.
func (s Site) IsBaseOf(op term.Op) bool { return s.Parent().Is(op) && s.Parent().Args[0] == s.Term }

// IsMeasured reports a list, or a splat of it, of which only the length is taken.
func (s Site) IsMeasured() bool {
	if s.IsBaseOf(term.OpSplat) {
		s = *s.Around
	}
	return s.Parent().ArgumentOf("length") != nil
}

// TakesAnyCollection reports a site where a map does as well as a list: a length, or a test for null.
func (s Site) TakesAnyCollection() bool {
	return s.Parent().ArgumentOf("length") != nil || s.Parent().IsComparison() && slices.ContainsFunc(s.Parent().Args, (*term.Term).IsNull)
}

// IgnoresOrder reports a list that is sorted, searched or made a set, so that its own order does not show.
func (s Site) IgnoresOrder() bool {
	switch s.Parent().Function() {
	case "sort", "toset", "alltrue", "anytrue":
		return true
	case "contains":
		return s.IsBaseOf(term.OpCall)
	case "distinct", "compact", "flatten", "concat":
		return s.Around.IgnoresOrder()
	default:
		return false
	}
}

// IsTried reports a site inside try or can.
func (s Site) IsTried() bool {
	return s.Around != nil && (s.Parent().Function() == "try" || s.Parent().Function() == "can" || s.Around.IsTried())
}

// OutputAt returns the output that is read at a mention of a module call, or "" if that takes all of them.
func OutputAt(call Site) string {
	for call.IsBaseOf(term.OpIndex) {
		call = *call.Around
	}
	switch {
	case call.IsBaseOf(term.OpAttr):
		return call.Parent().Name
	case call.IsBaseOf(term.OpSplat):
		_, steps := call.Parent().Args[1].Path()
		return append(steps, "")[0]
	default:
		return ""
	}
}

// IsOutputRead reports an output of a root, or one that a known caller reads, by itself or with all the others.
// For "" it reports only the reads of them all. Unknown callers do not count: they must change their call anyway.
func IsOutputRead(m *facts.Module, output string) bool {
	isRoot := slices.ContainsFunc(m.Scopes, func(scope *eval.Scope) bool { return scope.Parent == nil })
	return isRoot && !m.Open || slices.ContainsFunc(m.Callers, func(call flow.Call) bool {
		return slices.ContainsFunc(Mentions(call.In, term.Block(call.Addr)), func(at Site) bool {
			return at.Place.TakesValue() && slices.Contains([]string{"", output}, OutputAt(at))
		})
	})
}

// Names returns the names that lead to the site: nested blocks, the argument, and keys of objects in it.
func (s Site) Names() []string {
	var keys []string
	for ; s.Around != nil; s = *s.Around {
		if object := s.Parent(); object.Is(term.OpObject) {
			if name, ok := object.Args[max(slices.Index(object.Args, s.Term)-1, 0)].AsString(); ok {
				keys = append(keys, name)
			}
		}
	}
	slices.Reverse(keys)
	return slices.Concat(s.Path, keys)
}

// Name returns the last of the site's names.
func (s Site) Name() string {
	names := s.Names()
	return names[len(names)-1]
}

// Label is how a message names the site.
func (s Site) Label() string { return strings.Join(s.Names(), ".") }

// IsCosmetic reports that the site only labels or describes its object.
func (s Site) IsCosmetic() bool { return words.Cosmetic(s.Names()) }

// Value returns the argument, or the item of an object, that holds the site.
func (s Site) Value() Site {
	for s.Around != nil && !s.Parent().Is(term.OpObject) {
		s = *s.Around
	}
	return s
}

// IsCertain reports that the block fails unless the site evaluates.
func (s Site) IsCertain() bool {
	for ; s.Around != nil; s = *s.Around {
		if mayPassOver(s.Parent()) {
			return false
		}
	}
	// A dynamic block may have no content.
	return len(s.Bound) == 0
}

// mayPassOver reports a term that can have a value although an operand has none.
func mayPassOver(t *term.Term) bool {
	switch t.Op {
	case term.OpCond, term.OpFor, term.OpSplat:
		return true
	case term.OpBinary, term.OpCall:
		return slices.Contains([]string{"&&", "||", "try", "can"}, t.Name)
	default:
		return false
	}
}

// Where returns the file and line of an argument, for a message.
func Where(a *flow.Argument) string { return WhereFrom(a.Module.Dir, a) }

// WhereFrom is Where for a message on another module.
func WhereFrom(dir string, a *flow.Argument) string {
	return fspath.Relative(dir, a.File.Path) + ", line " + strconv.Itoa(a.Attr.SrcRange.Start.Line)
}
