package patch

import (
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	for _, tc := range []struct {
		name          string
		edits         []Edit
		want, wantErr string
	}{
		{name: "none", want: "abcdef"},
		{name: "any order", edits: []Edit{{4, 6, "Z"}, {0, 1, ""}, {1, 2, "BB"}}, want: "BBcdZ"},
		{name: "insertions keep their order", edits: []Edit{{2, 3, "C"}, {2, 2, "2"}, {2, 2, "1"}, {6, 6, "!"}}, want: "ab21Cdef!"},
		{name: "overlap", edits: []Edit{{0, 3, ""}, {2, 4, ""}}, wantErr: "overlap"},
		{name: "insertion in a replacement", edits: []Edit{{0, 3, ""}, {1, 1, "x"}}, wantErr: "overlap"},
		{name: "past the end", edits: []Edit{{5, 7, ""}}, wantErr: "outside"},
		{name: "backwards", edits: []Edit{{3, 2, ""}}, wantErr: "outside"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Apply([]byte("abcdef"), tc.edits)
			if string(got) != tc.want || (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Errorf("got %q, %v; want %q, %q", got, err, tc.want, tc.wantErr)
			}
		})
	}
}

func TestNewline(t *testing.T) {
	for src, want := range map[string]string{"": "\n", "a\n": "\n", "a\r\nb": "\r\n", "a\r\nb\nc\n": "\n", "a\nb\r\nc\r\n": "\r\n"} {
		if got := Newline([]byte(src)); got != want {
			t.Errorf("Newline(%q) = %q, want %q", src, got, want)
		}
	}
}
