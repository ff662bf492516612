package shape

import (
	"slices"

	"github.com/tfeach/tfeach/internal/term"
)

// The shorter of two lists:
//
//	count = min(length(var.names), var.most)
//
// becomes
//
//	for_each = toset(slice(var.names, 0, min(length(var.names), var.most)))
//
// With a 1 among the numbers, as with signum, the count is a toggle.
func init() {
	register(func(r *Reader, t *term.Term) *Count {
		if t.Function() == "signum" {
			return toggle(t)
		}
		if t.Function() != "min" {
			return nil
		}
		parts := r.counts(t.Args)
		if slices.ContainsFunc(parts, (*Count).IsToggle) {
			return toggle(t)
		}
		return cut(t, parts...)
	})
}

// cut returns a count that takes the first elements of any list of its parts.
func cut(size *term.Term, parts ...*Count) *Count {
	return made(size, parts, func(reads []Read) (lists []*List) {
		for _, part := range parts {
			for _, whole := range part.Candidates(reads) {
				lists = append(lists, whole.CutTo(size))
			}
		}
		return lists
	})
}
