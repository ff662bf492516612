package key

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
)

// table is the elements of a list in each scope.
type table struct {
	Subject
	sheets []sheet
	// unknown holds the scopes where the list is not known, with its symbol if it has one.
	unknown map[*eval.Scope]*eval.Symbol
	// size is the number of elements in all, and longest the most in one scope.
	size, longest int
}

// sheet is the elements that count in one scope.
type sheet struct {
	scope     *eval.Scope
	positions []int
	elements  []cty.Value
}

func tabulate(s Subject) *table {
	t := &table{Subject: s, unknown: map[*eval.Scope]*eval.Symbol{}}
	list := s.List.Elements()
	for _, scope := range s.Scopes {
		value := s.Module.Value(scope, list)
		if !eval.IsSequence(value) {
			t.unknown[scope], _ = eval.SymbolOf(value)
			continue
		}
		one := sheet{scope: scope}
		for i, element := range eval.Values(value) {
			if s.Filter == nil || !facts.IsFalse(facts.At(scope, s.Filter, element, i)) {
				one.positions, one.elements = append(one.positions, i), append(one.elements, element)
			}
		}
		t.sheets, t.size, t.longest = append(t.sheets, one), t.size+len(one.elements), max(t.longest, len(one.elements))
	}
	return t
}

// isBlind reports that the values at hand do not show what the list can hold.
func (t *table) isBlind() bool { return t.size == 0 || t.Module.IsOpenTo(t.List.Term) }

// name is how a message refers to the list.
func (t *table) name() string { return facts.Describe(t.List.Origins()[0]) }

// flaw is why a value cannot be in a key. Of two flaws the greater one holds.
type flaw uint8

const (
	sound flaw = iota
	// unavailable values are known to the engine, but not here.
	unavailable
	// unfit values are absent, null, or not a string, number or bool.
	unfit
	untilApply
	sensitive
)

// column is one part of a key, evaluated for every element.
type column struct {
	// field is "" for the element itself, or for a key that is not made of fields.
	field string
	term  *term.Term
	// blank reports that it is "" for an element without the field. A key leaves out what is blank.
	blank bool
	// cells has an entry for each sheet. It is nil for one with a value that is unavailable.
	cells [][]string
	flaw  flaw
	// waits holds what makes a value unknown, by scope.
	waits map[*eval.Scope]*eval.Symbol
	// Each of these reports that some value is of the kind.
	private, nonString, boolean, display, long bool
}

// maxKeyLength tells a name from a document.
const maxKeyLength = 255

// document matches the start of JSON, or of a public key or certificate.
var document = regexp.MustCompile(`^(\{\s*"|ssh-\w+ AAAA|ecdsa-\S+ AAAA|-----BEGIN )`)

func isDocument(text string) bool {
	return len(text) > maxKeyLength || strings.Contains(strings.TrimSpace(text), "\n") && strings.HasSuffix(text, "\n") ||
		strings.Count(text, "\n") > 1 || strings.ContainsAny(text, ` "`) && document.MatchString(text)
}

func (t *table) column(field string, part *term.Term) *column {
	c := &column{field: field, term: part, cells: make([][]string, len(t.sheets)), waits: map[*eval.Scope]*eval.Symbol{}}
	for i, sheet := range t.sheets {
		cells := make([]string, len(sheet.elements))
		for k, element := range sheet.elements {
			if cells[k] = c.read(sheet.scope, facts.At(sheet.scope, part, element, sheet.positions[k])); c.flaw > unavailable {
				return c
			}
		}
		if c.waits[sheet.scope] == nil {
			c.cells[i] = cells
		}
	}
	return c
}

func (c *column) read(scope *eval.Scope, value cty.Value) string {
	text, ok := facts.Text(value)
	symbol, unknown := eval.SymbolOf(value)
	found := sound
	switch {
	case value != cty.NilVal && value.HasMark(addr.Sensitive):
		found = sensitive
	case unknown && symbol.Cause == eval.UntilApply:
		found, c.waits[scope] = untilApply, symbol
	case unknown:
		found, c.waits[scope] = unavailable, cmp.Or(c.waits[scope], symbol)
	case !ok:
		found = unfit
	case value.HasMark(eval.Deferred):
		found = untilApply
	default:
		c.private = c.private || value.HasMark(addr.Private)
		c.nonString = c.nonString || value.Type() != cty.String
		c.boolean = c.boolean || value.Type() == cty.Bool
		c.display = c.display || strings.Contains(text, " ")
		c.long = c.long || isDocument(text)
	}
	c.flaw = max(c.flaw, found)
	return text
}

// differs reports that two elements of one list have different values.
func (c *column) differs() bool {
	return slices.ContainsFunc(c.cells, func(cells []string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return cell != cells[0] })
	})
}

// countsUp reports that the values only repeat the positions, as when a user has numbered the elements.
func (c *column) countsUp() bool {
	longest := 0
	for _, cells := range c.cells {
		for i, cell := range cells {
			if cell != strconv.Itoa(i) {
				return false
			}
		}
		longest = max(longest, len(cells))
	}
	return longest > 1
}

func (t *table) refuse(c *column) *Key {
	what := "An element of " + t.name()
	switch {
	case c.field != "":
		what = "The field " + c.field + " of " + t.name()
	case c.term != row.Element:
		what = "The key of an element of " + t.name()
	}
	switch c.flaw {
	case sensitive:
		return refusal(addr.SensitiveKey, "%s is sensitive.", what)
	case untilApply:
		cause := "a value beside it"
		for _, symbol := range c.waits {
			if symbol.Cause == eval.UntilApply {
				cause = symbol.Origin.String()
			}
		}
		return refusal(addr.UnknownUntilApply, "%s is not known until apply, because of %s.", what, cause)
	default:
		return refusal(addr.NoKey, "%s is missing, null, or not a string or number.", what)
	}
}

// separator stands between the parts of a compound key.
const separator = ":"

// judge joins columns into a key, and gives its verdict.
func (t *table) judge(columns []*column, why string) *Key {
	k := &Key{Why: why, Rows: make(map[*eval.Scope][]Row, len(t.sheets)), Unknown: maps.Clone(t.unknown)}
	for _, c := range columns {
		if c.field != "" {
			k.Fields = append(k.Fields, c.field)
		}
		if c.flaw > unavailable && k.Works() {
			k.Verdict = t.refuse(c).Verdict
		}
		maps.Copy(k.Unknown, c.waits)
		k.Private = k.Private || c.private
	}
	compact := len(columns) > 1 && slices.ContainsFunc(columns, func(c *column) bool { return c.blank })
	k.Term, k.IsString = join(columns, compact), len(columns) > 1 || t.size > 0 && !columns[0].nonString
	for i := 0; i < len(t.sheets) && k.Works(); i++ {
		if _, unknown := k.Unknown[t.sheets[i].scope]; !unknown {
			t.addRows(k, i, columns, compact)
		}
	}
	return k
}

func (t *table) addRows(k *Key, sheet int, columns []*column, compact bool) {
	positions := t.sheets[sheet].positions
	rows, seen := make([]Row, len(positions)), make(map[addr.Key]bool, len(positions))
	texts := make([]string, len(columns))
	for n, position := range positions {
		texts = texts[:0]
		for _, c := range columns {
			if cell := c.cells[sheet][n]; cell != "" || !compact {
				texts = append(texts, cell)
			}
		}
		rows[n] = Row{position, addr.StringKey(strings.Join(texts, separator))}
		if seen[rows[n].Key] {
			k.Verdict = refusal(addr.DuplicateKeys, "Two elements of %s have the same %s.", t.name(), cmp.Or(strings.Join(k.Fields, ","), "value")).Verdict
			return
		}
		seen[rows[n].Key] = true
	}
	k.Rows[t.sheets[sheet].scope] = rows
}

// longTemplate is the number of parts from which a key reads better as a list.
const longTemplate = 5

func join(columns []*column, compact bool) *term.Term {
	var parts, separated []*term.Term
	for _, c := range columns {
		parts, separated = append(parts, c.term), append(separated, term.String(separator), c.term)
	}
	switch {
	case len(parts) == 1:
		return parts[0]
	case compact:
		return term.Call("join", term.String(separator), term.Call("compact", term.Tuple(parts...)))
	case len(parts) >= longTemplate:
		return term.Call("join", term.String(separator), term.Tuple(parts...))
	default:
		return term.Template(separated[1:]...)
	}
}
