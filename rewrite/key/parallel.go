package key

import (
	"cmp"
	"slices"

	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Lists that are edited in step are one list of records, written by column:
//
//	labels = ["www", "www"]
//	kinds  = ["A", "AAAA"]
//
// So a key takes from the others what it would take from a record's other fields: "${label}:${var.kinds[i]}".

// besideFields returns a field for each parallel list that could be part of a key, best first.
func (r *record) besideFields() (fields []*field) {
	for _, read := range r.Parallel {
		list, use := words.NameOf(read.List), loop.UseAt(read.Site, row.Element)
		name := cmp.Or(use.Field, words.Field(list, use.Argument))
		f := &field{path: []string{name}, Meaning: words.MeaningOf(name), plain: true, beside: read}
		f.assigned, f.column = words.IsID(cmp.Or(use.Field, list)), r.column(name, read.Value().Term)
		f.addUse(use)
		f.moves = f.countsUp()
		isEdited := words.MeaningOf(cmp.Or(use.Field, list)).Role >= words.Setting || words.MeaningOf(use.Argument).Role >= words.Setting
		if !isEdited && !f.boolean && r.objection(f).Works() {
			fields = append(fields, f)
		}
	}
	slices.SortStableFunc(fields, func(a, b *field) int { return int(a.Role) - int(b.Role) })
	return fields
}

// withParallel returns the key of a plain element together with what it is unique within, and then with
// as few other lists as make it unique. It returns nil where the element does alone, or nothing does.
func (r *record) withParallel() *Key {
	if r.whole == nil || len(r.usable()) == 0 {
		return nil
	}
	beside := r.besideFields()
	fields := []*field{r.whole}
	for _, f := range beside {
		if r.isScope(f) && (f.differs() || r.isBlind()) {
			fields = append(fields, f)
		}
	}
	rest := slices.DeleteFunc(beside, func(f *field) bool { return slices.Contains(fields, f) })
	if !r.areDistinct(fields...) {
		// A list that identifies by itself is a better source of keys than this one.
		if slices.ContainsFunc(rest, func(f *field) bool { return f.Identifies() && r.areDistinct(f) }) {
			return nil
		}
		fields = r.firstDistinct(fields, rest)
	}
	if len(fields) < 2 {
		return nil
	}
	k, lists := r.try(fields, "It joins the lists that tell an element apart."), []*term.Term{r.List.Written}
	names := []string{r.name()}
	for _, f := range fields[1:] {
		lists, names = append(lists, f.beside.List), append(names, facts.Describe(f.beside.List))
	}
	k.Fields, k.Described, k.Lists = nil, sets.Enumerate(names), lists
	return k
}

// isScope reports what a name is unique within: a DNS record's type and, for unknown callers, a region.
// Any other type may be a setting, and one that is changed in place must stay out of the key.
func (r *record) isScope(f *field) bool {
	argument, block := f.beside.Name(), f.beside.Owner.Addr
	isRecordType := words.Last(argument) == "type" && words.Has(block.Type+" "+block.Name+" "+nameOf(r.List), "record", "dns")
	return isRecordType || r.Module.Open && argument == "region"
}

// firstDistinct adds the fewest other fields that make a key unique. It returns nil if none do.
func (r *record) firstDistinct(fields, others []*field) []*field {
	for more := range subsets(others) {
		if all := slices.Concat(fields, more); r.areDistinct(all...) {
			return all
		}
	}
	return nil
}
