package shape

import (
	"cmp"

	"github.com/tfeach/tfeach/internal/term"
)

// A length that callers may state themselves, for a list that is unknown until apply:
//
//	count = coalesce(var.number_of_arns, length(var.arns))
//
// has the list cut to that number. Where the list becomes a map, the number goes:
//
//	for_each = var.arns
func init() {
	register(func(r *Reader, t *term.Term) *Count {
		if t.Function() != "coalesce" || len(t.Args) != 2 || !r.HasNullDefault(t.Args[0]) {
			return nil
		}
		length := r.Count(t.Args[1])
		if length.list == nil || len(length.Guards) > 0 {
			return nil
		}
		c := cut(t, length)
		c.stated = t.Args[0]
		return c
	})
}

// Number returns what says how many instances there are: an input that may state it, or else the size.
func (c *Count) Number() *term.Term { return cmp.Or(c.stated, c.Size) }
