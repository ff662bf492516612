package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// Apply returns src with the edits made, and changes neither argument. Edits
// may come in any order; insertions at one offset keep the order they were
// given in, and go before a replacement that starts there. Overlap is an error.
func Apply(src []byte, edits []Edit) ([]byte, error) {
	sorted := slices.Clone(edits)
	slices.SortStableFunc(sorted, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	out := make([]byte, 0, len(src))
	var last Edit
	for _, e := range sorted {
		if e.Start < 0 || e.End < e.Start || e.End > len(src) {
			return nil, fmt.Errorf("the edit of bytes %d-%d is outside the %d bytes of text", e.Start, e.End, len(src))
		}
		if e.Start < last.End {
			return nil, fmt.Errorf("the edits of bytes %d-%d and %d-%d overlap", last.Start, last.End, e.Start, e.End)
		}
		out = append(out, src[last.End:e.Start]...)
		out = append(out, e.Text...)
		last = e
	}
	return append(out, src[last.End:]...), nil
}

// Newline returns the line ending that most lines of src have: "\n" or "\r\n".
func Newline(src []byte) string {
	if 2*bytes.Count(src, []byte("\r\n")) > bytes.Count(src, []byte("\n")) {
		return "\r\n"
	}
	return "\n"
}
