package patch

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/fatih/color"
)

// Colour prepares the result of Diff for a terminal, in git's colours unless
// color.NoColor is set. Characters that would drive the terminal or reorder
// its text are spelled out, so the result is for reading and not for git apply.
func Colour(diff []byte) []byte {
	header := color.New(color.Bold)
	bySign := map[byte]*color.Color{
		'@': color.New(color.FgCyan),
		'-': color.New(color.FgRed),
		'+': color.New(color.FgGreen),
	}
	var out bytes.Buffer
	inHeader := false // Outside a header, "---" starts a deleted line.
	for line := range strings.Lines(string(diff)) {
		inHeader = line[0] == 'd' || inHeader && line[0] != '@'
		style := bySign[line[0]]
		if inHeader {
			style = header
		}
		text := visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if style != nil {
			text = style.Sprint(text)
		}
		out.WriteString(text)
		out.WriteByte('\n')
	}
	return out.Bytes()
}

func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
