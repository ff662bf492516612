// Package key chooses what identifies an element of a list.
//
// A key must be known on an empty state, public and unique in every module
// instance. It should also last: stay unique under the next ordinary edit, and
// stay the same when a setting changes. Names propose keys, in the order of the
// table in rules.go. Values and trial edits give each its verdict.
package key

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
)

// Subject is a list that needs a key.
type Subject struct {
	Module *loop.Module
	List   *shape.List
	// Filter is what an element must meet to count, or nil.
	Filter *term.Term
	// Parallel holds the reads of other lists that the user edits in step with this one.
	Parallel []*loop.Read
	// Scopes holds the module instances in which the key must be unique.
	Scopes []*eval.Scope
}

// Key is one candidate, with its verdict.
type Key struct {
	// Term is written with row.Element and row.Position.
	Term *term.Term
	// Fields names its parts, as --key takes them. It is empty for the element itself.
	Fields []string
	// Described names a key that is not made from one list's own elements.
	Described string
	Why       string
	// Lists holds the lists that it reads, where those are more than its own.
	Lists []*term.Term
	// Verdict has a code if the key will not do.
	Verdict addr.Finding

	// Rows holds the key of each element, in the scopes where all are known.
	Rows map[*eval.Scope][]Row
	// Unknown holds, for the other scopes, what the list or a key waits for. It is nil where there is no list at all.
	Unknown map[*eval.Scope]*eval.Symbol
	// Private reports a key from values that are kept out of git.
	Private bool
	// IsString reports that the term needs no conversion to be compared with a block's keys.
	IsString bool
	// SeemsString reports that it is a string in all the values at hand or, with none, by its name. No type need say so.
	SeemsString bool
	// Names reports that two equal elements would be one object, so that nothing is lost by taking them as one.
	Names bool
	// IsName reports that it starts with the name of the object, which people choose.
	IsName bool
}

// Row is one element that gets an instance.
type Row struct {
	Position int
	Key      addr.Key
}

// Works reports whether the key will do.
func (k *Key) Works() bool { return k.Verdict.Code == "" }

func refusal(code addr.Reason, format string, args ...any) *Key {
	return &Key{Verdict: addr.Finding{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// Infer returns the candidate keys for a list, best first. The first that works is the one to take;
// if none does, the first says why.
func Infer(s Subject) []*Key {
	t := tabulate(s)
	r := describe(t)
	var keys []*Key
	var tried [][]*field
	for fields, why := range proposals(r) {
		if !slices.ContainsFunc(tried, func(earlier []*field) bool { return slices.Equal(earlier, fields) }) {
			keys, tried = append(keys, r.try(fields, why)), append(tried, fields)
		}
	}
	if joined := r.withParallel(); joined != nil {
		keys = slices.Insert(keys, 0, joined)
	}
	if !slices.ContainsFunc(keys, (*Key).Works) {
		keys = append(keys, r.compound(keys))
	}
	// Among keys that work, and among those that do not, the order stands.
	if i := slices.IndexFunc(keys, (*Key).Works); i >= 0 {
		return slices.Concat(keys[i:i+1], keys[:i], keys[i+1:])
	}
	last := r.whyNone()
	last.Unknown = t.unknown
	return append([]*Key{last}, keys...)
}

// Test gives its verdict on a key that is already chosen.
func Test(s Subject, key *term.Term, why string) *Key {
	t := tabulate(s)
	k := t.judge([]*column{t.column("", key)}, why)
	k.IsString = k.IsString && !s.Module.Open || isText(key)
	return k
}

// isText reports a term that is a string whatever it reads.
func isText(t *term.Term) bool {
	return t.Is(term.OpTemplate) || slices.Contains([]string{"join", "format", "lower", "upper", "replace", "tostring", "sha256", "sha1", "md5"}, t.Function())
}

// Choice is a key as the user gives it: some fields, or an expression over each.value.
type Choice struct {
	Fields []string
	Term   *term.Term
	// Asked reports that it is from the command line, where a mistake is an error.
	Asked bool
}

// ParseChoice reads an expression over each.value, or else FIELD[,FIELD]. Text that is neither names no field, and is refused as such.
func ParseChoice(text string) (choice Choice) {
	if t, err := term.Parse(text); err == nil && t.Holds(term.EachValue) {
		return Choice{Term: t.Substitute(term.EachValue, row.Element)}
	}
	for field := range strings.SplitSeq(text, ",") {
		if field = strings.TrimSpace(field); field != "" {
			choice.Fields = append(choice.Fields, field)
		}
	}
	return choice
}

// IsSet reports whether the user has chosen anything.
func (c Choice) IsSet() bool { return c.Term != nil || len(c.Fields) > 0 }

// Equal reports whether two choices are the same.
func (c Choice) Equal(other Choice) bool {
	return slices.Equal(c.Fields, other.Fields) && term.Equal(c.Term, other.Term)
}

// Names reports that the choice is the name of a list, and so means its elements.
func (c Choice) Names(list *shape.List) bool {
	if len(c.Fields) != 1 {
		return false
	}
	return slices.Contains([]string{list.Noun(), facts.Describe(list.Origins()[0]), nameOf(list)}, c.Fields[0])
}

// Label returns the key as the report and --key spell it.
func (k *Key) Label(list *shape.List) string {
	if len(k.Fields) > 0 {
		return strings.Join(k.Fields, ",")
	}
	if k.Described != "" {
		return k.Described
	}
	if k.Term != row.Element {
		return row.At(k.Term, term.EachValue, term.CountIndex).String()
	}
	if list.Made == nil && list.Written.IsReference() {
		return cmp.Or(mapLabel(list), list.Written.String())
	}
	return "element"
}

func mapLabel(list *shape.List) string {
	if list.Map == nil {
		return ""
	}
	return term.Call("keys", list.Written).String()
}
