package trial

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
)

// List is a list, set or map that a user can edit. Where its place is evaluated
// more than once, or it is nested in each element of another, it stands for all of those.
type List struct {
	// Place is where the outermost value around the list is written.
	Place eval.Place

	// id gives lists the order in which the evaluation met them.
	id     int
	parent *List
	step   step
	nested map[step]*List
	isMap  bool
	// shortest and longest are the lengths that the list was seen with.
	shortest, longest int
	// least is the position of the text that sorts first, where the list was longest.
	least int
	// texts holds its keys, or its elements as text.
	texts map[string]bool
	// secret reports that the name of the step must not be shown.
	secret bool
	// parallel holds the lists that are edited in step, this one included. They share it.
	parallel *[]*List
}

// step leads from a collection to one of its entries or, if it is zero, to each.
type step struct {
	name  string
	named bool
}

// maxNamed is the most collections in one map that are told apart. A map with
// more is a table of like entries, and to try each would take quadratic time.
const maxNamed = 16

// replaceNested returns a collection with each collection in it put through change.
func replaceNested(collection cty.Value, change func(step, cty.Value) cty.Value) cty.Value {
	plain, marks := collection.Unmark()
	entries, nested := entriesOf(plain), 0
	for _, entry := range entries {
		if eval.IsCollection(entry.value) {
			nested++
		}
	}
	if nested == 0 {
		return collection
	}
	for i, entry := range entries {
		var to step
		if eval.IsMapping(plain) && nested <= maxNamed {
			to = step{entry.key, true}
		}
		if eval.IsCollection(entry.value) {
			entries[i].value = change(to, entry.value)
		}
	}
	return collectionOf(plain, entries).WithMarks(marks)
}

// entry is an element of a collection. Only in a map does it have a key.
type entry struct {
	key   string
	value cty.Value
}

func entriesOf(plain cty.Value) []entry {
	entries := make([]entry, 0, plain.LengthInt())
	isMap := eval.IsMapping(plain)
	for key, value := range plain.Elements() {
		if entries = append(entries, entry{value: value}); isMap {
			entries[len(entries)-1].key = key.AsString()
		}
	}
	return entries
}

// collectionOf returns the entries as a collection of the same kind as another, where their types allow.
func collectionOf(like cty.Value, entries []entry) cty.Value {
	ty := like.Type()
	if eval.IsMapping(like) {
		fields := make(map[string]cty.Value, len(entries))
		for _, entry := range entries {
			fields[entry.key] = entry.value
		}
		if ty.IsMapType() && len(fields) > 0 && cty.CanMapVal(fields) {
			return cty.MapVal(fields)
		}
		return cty.ObjectVal(fields)
	}
	values := make([]cty.Value, len(entries))
	for i, entry := range entries {
		values[i] = entry.value
	}
	switch {
	case ty.IsSetType() && len(values) == 0:
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsTupleType() || len(values) == 0 || !cty.CanListVal(values):
		return cty.TupleVal(values)
	case ty.IsSetType():
		return cty.SetVal(values)
	default:
		return cty.ListVal(values)
	}
}

// Name returns what a message calls the list, such as var.groups[*].zones.
func (l *List) Name() string {
	switch {
	case l.parent == nil:
		name, _ := describe(l.Place)
		return name
	case l.step.named && !l.secret:
		return l.parent.Name() + "." + l.step.name
	default:
		return l.parent.Name() + "[*]"
	}
}

// Range returns the text that declares the list, or the value around it.
func (l *List) Range() hcl.Range {
	_, at := describe(l.Place)
	return at
}

func describe(place eval.Place) (string, hcl.Range) {
	switch {
	case place.Data != nil:
		return place.Data.Addr.String(), place.Data.Parts[0].Syntax.DefRange()
	case place.Variable != nil:
		for _, file := range place.Module.Files {
			for _, block := range file.Body.Blocks {
				if block.Type == "variable" && slices.Equal(block.Labels, []string{place.Variable.Name}) {
					return "var." + place.Variable.Name, block.DefRange()
				}
			}
		}
		return "var." + place.Variable.Name, hcl.Range{}
	}
	at := place.Expr.Range()
	file := place.Module.File(at.Filename)
	if file == nil {
		return "a list", at
	}
	blocks := file.Body.Blocks
	i, _ := slices.BinarySearchFunc(blocks, at.End.Byte, func(block *hclsyntax.Block, end int) int { return block.Range().End.Byte - end })
	if i == len(blocks) {
		return "a list", at
	}
	name := slices.Concat([]string{blocks[i].Type}, blocks[i].Labels)
	switch name[0] {
	case "locals":
		name[0] = "local"
	case "resource":
		name = name[1:]
	}
	for _, argument := range blocks[i].Body.Attributes {
		if argument.SrcRange.Overlaps(at) {
			name = append(name, argument.Name)
		}
	}
	return strings.Join(name, "."), at
}

// holds reports whether another list is nested in this one.
func (l *List) holds(other *List) bool {
	return other.parent != nil && (other.parent == l || l.holds(other.parent))
}

// mark is on a list of some length, and on whatever is made from it.
type mark struct {
	list   *List
	length int
}

// listsIn returns the lists that some marks name, in the order that they were met.
func listsIn(marks cty.ValueMarks) []*List {
	var lists []*List
	for m := range marks {
		if m, ok := m.(mark); ok {
			lists = append(lists, m.list)
		}
	}
	slices.SortFunc(lists, byID)
	return slices.Compact(lists)
}

func byID(a, b *List) int { return cmp.Compare(a.id, b.id) }

// isSecret reports whether what a value holds must stay out of reports.
func isSecret(v cty.Value) bool { return v.HasMark(addr.Private) || v.HasMark(addr.Sensitive) }
