package legacy

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"

	"github.com/tfeach/tfeach/internal/patch"
)

// literal respells a number, string or heredoc so that it keeps its value.
func (r *repairer) literal(t token.Token) {
	start, end := t.Pos.Offset, tokenEnd(t)
	switch t.Type {
	case token.NUMBER:
		// 0x1F no longer parses, and 0644 is no longer octal.
		if n, err := strconv.ParseInt(t.Text, 0, 64); err == nil {
			r.edits = append(r.edits, patch.Edit{Start: start, End: end, Text: strconv.FormatInt(n, 10)})
		}
	case token.FLOAT:
		if strings.HasPrefix(t.Text, ".") {
			r.edits = append(r.edits, insert(start, "0"))
		} else if strings.HasSuffix(t.Text, ".") {
			r.edits = append(r.edits, insert(end, "0"))
		}
	case token.STRING:
		r.template(start+1, end, true)
	case token.HEREDOC:
		r.template(start, end, false)
	default:
	}
}

var (
	directive   = regexp.MustCompile(`^%\{~?\s*(?:if|for|else|endif|endfor)\b`)
	byteEscape  = regexp.MustCompile(`^\\(?:[abfv]|x[[:xdigit:]]{2}|[0-7]{3})`)
	modernToken = regexp.MustCompile(`^(?:\{|\[\s*\*|\[\s*for\s|\.\.\.)`)
)

// template repairs literal text from at, and returns the offset after its closing quote.
func (r *repairer) template(at, end int, quoted bool) int {
	for at < end {
		rest := r.src[at:end]
		switch {
		case quoted && bytes.HasPrefix(rest, []byte("$${")):
			at = r.escapedInterpolation(at+3, end)
		case bytes.HasPrefix(rest, []byte("$$")):
			at += 2
		case bytes.HasPrefix(rest, []byte("${")):
			at = r.interpolation(at+2, end)
		case !quoted || rest[0] == '%':
			r.percent(at, rest)
			at++
		case rest[0] == '"':
			return at + 1
		case rest[0] == '\\':
			at += r.escape(at, rest)
		default:
			r.lineEnding(at)
			at++
		}
	}
	return at
}

// percent escapes %{, which was plain text before templates had directives.
func (r *repairer) percent(at int, rest []byte) {
	if bytes.HasPrefix(rest, []byte("%{")) {
		r.edits = append(r.edits, insert(at, "%"))
		r.refused = r.refused || directive.Match(rest) || r.src[at-1] == '%'
	}
}

// lineEnding escapes the end of a line, which a string inside ${...} could hold.
func (r *repairer) lineEnding(at int) {
	switch r.src[at] {
	case '\r':
		r.edits = append(r.edits, remove(at, at+1))
	case '\n':
		r.edits = append(r.edits, patch.Edit{Start: at, End: at + 1, Text: `\n`})
	}
}

// escape respells the escapes that were taken from C, and returns the length of this one.
func (r *repairer) escape(at int, rest []byte) int {
	old := byteEscape.Find(rest)
	if old == nil {
		return 2
	}
	value, _, _, err := strconv.UnquoteChar(string(old), '"')
	// Strings can no longer hold single bytes outside ASCII.
	r.refused = r.refused || err != nil || value >= utf8.RuneSelf
	r.edits = append(r.edits, patch.Edit{Start: at, End: at + len(old), Text: fmt.Sprintf(`\u%04x`, value)})
	return len(old)
}

// interpolation returns the offset after the brace that closes ${.
func (r *repairer) interpolation(at, end int) int {
	for at < end && r.src[at] != '}' {
		if r.src[at] == '"' {
			at = r.template(at+1, end, true)
			continue
		}
		r.refused = r.refused || modernToken.Match(r.src[at:end])
		at++
	}
	return at + 1
}

// escapedInterpolation repairs the text after $${, which 0.11 took as it stood
// up to the matching brace, quotes and backslashes included.
func (r *repairer) escapedInterpolation(at, end int) int {
	for depth := 1; at < end && depth > 0; at++ {
		switch r.src[at] {
		case '{':
			if r.src[at-1] == '$' && r.src[at-2] != '$' {
				at = r.interpolation(at+1, end) - 1
				continue
			}
			depth++
		case '}':
			depth--
		case '"', '\\':
			r.edits = append(r.edits, insert(at, `\`))
		default:
			r.percent(at, r.src[at:end])
			r.lineEnding(at)
		}
	}
	return at
}

// endHeredocs gives a line of its own to the marker of an unterminated heredoc,
// which 0.11 also found at the end of a line of text. The ~ drops the line
// ending that this adds.
func endHeredocs(src []byte) []byte {
	tokens := scanner.New(forOldParser(src))
	tokens.Error = func(token.Pos, string) {}
	var last token.Token
	for t := tokens.Scan(); t.Type != token.EOF; t = tokens.Scan() {
		last = t
	}
	opening, text, _ := strings.Cut(last.Text, "\n")
	if last.Type != token.HEREDOC || strings.HasPrefix(opening, "<<-") {
		return src
	}
	i := strings.Index(text, strings.TrimPrefix(opening, "<<")+"\n")
	if i <= 0 {
		return src
	}
	at := last.Pos.Offset + len(opening) + 1 + i
	return bytes.Join([][]byte{src[:at], src[at:]}, []byte(`${""~}`+patch.Newline(src)))
}
