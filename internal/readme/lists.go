package readme

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tfeach/tfeach/internal/patch"
)

// Lists returns the edits to the lists of inputs and outputs in a module's own README.
func Lists(src []byte, m *Module) []patch.Edit {
	text := string(src)
	lines, _ := scan(text)
	var inputs, outputs []*listing
	for _, l := range slices.Concat(tables(text, lines), documents(text, lines)) {
		// Other tables list the fields of an object, or the inputs of another module.
		in, out := m.inputs.count(l, anyItem), m.outputs.count(l, anyItem)
		switch ofInputs := l.has(typeField) || l.has(defaultField) || l.has(requiredField) || in > out; {
		case ofInputs && 2*in > len(l.entries):
			inputs = append(inputs, l)
		case !ofInputs && 2*out > len(l.entries):
			outputs = append(outputs, l)
		}
	}
	return slices.Concat(m.inputs.edits(text, inputs), m.outputs.edits(text, outputs), m.versionEdits(lines))
}

// requirement matches the start of the row, or of the item, that gives the version of Terraform.
var requirement = regexp.MustCompile(`^(\||-) +(<a [^>]*></a> ?\[terraform\]\([^)]*\)|terraform) +(\| +|\()`)

func (m *Module) versionEdits(lines []line) (edits []patch.Edit) {
	for _, l := range lines {
		lead := requirement.FindString(l.text)
		if lead != "" && m.oldVersion != m.newVersion && strings.TrimRight(l.text[len(lead):], " |)") == m.oldVersion {
			edits = append(edits, patch.Edit{Start: l.start + len(lead), End: l.start + len(lead) + len(m.oldVersion), Text: m.newVersion})
		}
	}
	return edits
}

func anyItem(item) bool { return true }

// count returns how many entries are for items that the module had, and that pass a test.
func (r revision) count(l *listing, test func(item) bool) (n int) {
	for _, e := range l.entries {
		if it, ok := r.before[e.name]; ok && test(it) {
			n++
		}
	}
	return n
}

func (r revision) edits(text string, listings []*listing) (edits []patch.Edit) {
	added := r.additions(listings)
	for _, l := range listings {
		s := styleOf(text, l, r.before)
		var entries []entry
		for _, e := range l.entries {
			before, was := r.before[e.name]
			if after, is := r.after[e.name]; was && is {
				entries = append(entries, s.revised(e, before, after))
			} else if !was {
				entries = append(entries, e)
			}
		}
		for _, name := range added[l] {
			if e, ok := s.entry(name, r.after[name]); ok {
				entries = slices.Insert(entries, r.placeFor(name, entries), e)
			}
		}
		if order := orderOf(l.entries, r.before); order != nil {
			slices.SortStableFunc(entries, order.of(r.after))
		}
		if joined := s.join(entries); joined != l.of(text) {
			edits = append(edits, patch.Edit{Start: l.start, End: l.end, Text: joined})
		}
	}
	return edits
}

// additions gives each new item to one listing: where required and optional inputs are listed apart, to that of its like.
func (r revision) additions(listings []*listing) map[*listing][]string {
	added := map[*listing][]string{}
	for _, name := range slices.SortedFunc(maps.Keys(r.after), func(a, b string) int { return r.after[a].position - r.after[b].position }) {
		if _, was := r.before[name]; was || len(listings) == 0 {
			continue
		}
		alike := func(it item) bool { return it.required() == r.after[name].required() }
		best := slices.MaxFunc(listings, func(a, b *listing) int { return r.count(a, alike) - r.count(b, alike) })
		if !slices.ContainsFunc(best.entries, func(e entry) bool { return e.name == name }) {
			added[best] = append(added[best], name)
		}
	}
	return added
}

// placeFor returns the index that follows the entry which is declared last before a new item.
func (r revision) placeFor(name string, entries []entry) (place int) {
	nearest := -1
	for i, e := range entries {
		if it, ok := r.after[e.name]; ok && it.position > nearest && it.position < r.after[name].position {
			place, nearest = i+1, it.position
		}
	}
	return place
}

// order gives what is compared before the names.
type order func(item) string

// orders holds those of terraform-docs, commonest first: by name, as declared, required first, and by type.
var orders = []order{
	func(item) string { return "" },
	func(it item) string { return fmt.Sprintf("%09d", it.position) },
	func(it item) string { return strconv.FormatBool(!it.required()) },
	func(it item) string { return it.kind },
}

func (o order) of(items map[string]item) func(a, b entry) int {
	return func(a, b entry) int {
		return cmp.Or(cmp.Compare(o(items[a.name]), o(items[b.name])), cmp.Compare(a.name, b.name))
	}
}

// orderOf returns nil for entries that are not sorted.
func orderOf(entries []entry, items map[string]item) order {
	for _, o := range orders {
		if slices.IsSortedFunc(entries, o.of(items)) {
			return o
		}
	}
	return nil
}
