package legacy

import (
	"bytes"
	"regexp"

	"github.com/tfeach/tfeach/internal/patch"
)

// gap describes the text between two tokens, which both dialects spell alike.
type gap struct {
	// commas holds offsets in the file.
	commas []int
	// newline is the offset of the first line ending outside a comment, or -1.
	newline int
	comment bool
}

var gapPart = regexp.MustCompile(`(?s)/\*.*?\*/|(?:#|//)[^\n]*|[,\n]`)

func readGap(src []byte, start, end int) gap {
	g := gap{newline: -1}
	for _, part := range gapPart.FindAllIndex(src[start:end], -1) {
		switch at := start + part[0]; src[at] {
		case ',':
			g.commas = append(g.commas, at)
		case '\n':
			if !g.broken() {
				g.newline = at
			}
		default:
			g.comment = true
		}
	}
	return g
}

// broken reports whether the tokens are on different lines.
func (g gap) broken() bool { return g.newline >= 0 }

// strayCommas returns the commas that cannot separate two entries of an object,
// where the end of a line is a separator too.
func (g gap) strayCommas() []int {
	if g.broken() && len(g.commas) > 0 && g.commas[0] > g.newline {
		return g.commas
	}
	return nil
}

// removeCommas removes commas, and the space after one that starts its line.
func removeCommas(src []byte, commas []int) []patch.Edit {
	edits := make([]patch.Edit, len(commas))
	for i, at := range commas {
		edits[i] = remove(at, at+1)
		if bytes.HasSuffix(src[:blanksBefore(src, at)], []byte("\n")) && bytes.HasPrefix(src[at:], []byte(", ")) {
			edits[i].End++
		}
	}
	return edits
}

// blanksBefore returns where the spaces and tabs that end at offset start.
func blanksBefore(src []byte, offset int) int {
	return len(bytes.TrimRight(src[:offset], " \t"))
}
