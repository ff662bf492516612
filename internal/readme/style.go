package readme

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfeach/tfeach/internal/patch"
)

// style is how a listing is written. Each version and setting of terraform-docs has its own.
type style struct {
	*listing
	items              map[string]item
	newline, lineBreak string
	// escapesNames and escapesText report \_ for an underscore. Early versions escaped only names.
	escapesNames, escapesText bool
	// aligned reports rows that are padded to one width.
	aligned bool
}

var (
	breakPattern   = regexp.MustCompile(`<br ?/?>`)
	bareUnderscore = regexp.MustCompile(`(?m)^(<a [^>]*></a> ?\[)?[^<\\\n]*_`)
)

func styleOf(text string, l *listing, items map[string]item) style {
	s := style{listing: l, items: items, newline: patch.Newline([]byte(text))}
	s.lineBreak = cmp.Or(breakPattern.FindString(l.of(text)), breakPattern.FindString(text), "<br/>")
	if !l.document && strings.Contains(l.of(text), "```") {
		// This is --html=false.
		s.lineBreak = " "
	}
	s.escapesNames = !bareUnderscore.MatchString(l.column(nameField))
	s.escapesText = s.escapesNames && !slices.ContainsFunc(l.entries, func(e entry) bool {
		own := items[e.name].description
		return e.get(descriptionField) == own && escaped(own, true, false) != own
	})
	s.aligned = len(l.entries) > 1 && !l.document && !slices.ContainsFunc(l.entries, func(e entry) bool {
		return utf8.RuneCountInString(e.text) != utf8.RuneCountInString(l.entries[0].text)
	}) && strings.Contains(l.of(text), "  |")
	return s
}

// revised returns an entry with the fields that changed. A description that is not the item's own stays.
func (s style) revised(e entry, before, after item) entry {
	values := map[field]string{}
	if before.description != after.description && plain(e.get(descriptionField)) == plain(cmp.Or(before.description, "n/a")) {
		values[descriptionField] = s.description(after.description)
	}
	if before.kind != after.kind {
		values[typeField] = s.kind(after.kind)
	}
	if before.value != after.value {
		values[defaultField] = s.value(after.value)
	}
	return s.with(e, values)
}

var markup = regexp.MustCompile("<br ?/?>|</?pre>|[\\\\`\\s]")

func plain(text string) string { return markup.ReplaceAllString(text, "") }

// entry returns a new entry, modelled on one that is required or optional as the item is.
func (s style) entry(name string, it item) (entry, bool) {
	values := map[field]string{descriptionField: s.description(it.description), typeField: s.kind(it.kind), defaultField: s.value(it.value)}
	usable := func(e entry) bool { _, known := s.items[e.name]; return known && e.has(nameField) }
	at := slices.IndexFunc(s.entries, func(e entry) bool { return usable(e) && s.items[e.name].required() == it.required() })
	// A table can say whether an input is required. A document says that in the heading above its sections.
	if at < 0 && s.has(requiredField) {
		at, values[requiredField] = slices.IndexFunc(s.entries, usable), "no"
		if it.required() {
			values[requiredField] = "yes"
		}
	} else if at < 0 && s.has(defaultField) && !s.document {
		at = slices.IndexFunc(s.entries, usable)
	}
	if at < 0 {
		return entry{}, false
	}
	model := s.entries[at]
	values[nameField] = s.name(model, name)
	for f := range model.fields {
		if _, ok := values[f]; !ok && f != requiredField {
			values[f] = ""
		}
	}
	e := s.with(model, values)
	e.name, e.gap = name, ""
	return e, true
}

// with returns an entry with new values in some fields. Its places are then out of date.
func (s style) with(e entry, values map[field]string) entry {
	var edits []patch.Edit
	for f, value := range values {
		at, ok := e.fields[f]
		if !ok {
			continue
		}
		if !strings.HasPrefix(value, "\n") {
			value = " " + value
		}
		if !s.document {
			value += " "
		}
		if s.aligned {
			value = fmt.Sprintf("%-*s", utf8.RuneCountInString(at.of(e.text)), value)
		}
		edits = append(edits, patch.Edit{Start: at.start, End: at.end, Text: strings.ReplaceAll(value, "\n", s.newline)})
	}
	// Fields do not overlap.
	text, _ := patch.Apply([]byte(e.text), edits)
	return entry{name: e.name, text: string(text), gap: e.gap}
}

func (s style) join(entries []entry) string {
	gap := s.newline
	if s.document {
		gap += s.newline
	}
	var text strings.Builder
	for i, e := range entries {
		if text.WriteString(e.text); i < len(entries)-1 {
			text.WriteString(cmp.Or(e.gap, gap))
		}
	}
	return text.String()
}

var anchorPattern = regexp.MustCompile(`^(<a \w+="(?:in|out)put_)[^"]*("></a> ?\[).*(\]\(#(?:in|out)put(\\?_))`)

func (s style) name(model entry, name string) string {
	cell, shown := model.get(nameField), name
	if s.escapesNames && !strings.Contains(cell, "`") {
		shown = strings.ReplaceAll(name, "_", `\_`)
	}
	if part := anchorPattern.FindStringSubmatch(cell); part != nil {
		return part[1] + name + part[2] + shown + part[3] + strings.ReplaceAll(name, "_", part[4]) + ")"
	}
	// Code and bold are kept. What else a cell holds is about its own item.
	marks := cell[:len(cell)-len(strings.TrimLeft(cell, "`*"))]
	closing := []byte(marks)
	slices.Reverse(closing)
	return marks + shown + string(closing)
}

// hardBreak matches the line breaks that terraform-docs keeps in a document, with two spaces.
var hardBreak = regexp.MustCompile(`(\S)\n([ \t]*\w)`)

func (s style) description(text string) string {
	parts := strings.Split(cmp.Or(strings.TrimSpace(text), "n/a"), "```")
	for i, part := range parts {
		switch isCode := i%2 == 1; {
		case isCode && s.document:
			parts[i] = "```" + part + "```"
		case isCode:
			parts[i] = s.block(strings.TrimSpace(part), "")
		case s.document:
			parts[i] = hardBreak.ReplaceAllString(escaped(part, s.escapesText, false), "$1  \n$2")
		default:
			parts[i] = strings.ReplaceAll(strings.TrimSpace(escaped(part, s.escapesText, true)), "\n", s.lineBreak)
		}
	}
	return strings.Join(parts, "")
}

// escapable matches what can be escaped, and the code and URLs in which nothing is.
var escapable = regexp.MustCompile("`[^`]*`|\\w+://[^\\s|]+|[_|]")

func escaped(text string, underscores, pipes bool) string {
	return escapable.ReplaceAllStringFunc(text, func(match string) string {
		if match == "_" && underscores || match == "|" && pipes {
			return `\` + match
		}
		return match
	})
}

var (
	codeStart = regexp.MustCompile("\n(`|<pre>)")
	// elided matches what early versions wrote for any list or map.
	elided = regexp.MustCompile("<(list|map)>")
)

func (s style) kind(text string) string {
	switch column := s.column(typeField); {
	case codeStart.MatchString(column):
		return s.code(text, "hcl")
	case strings.Contains(column, "("):
		return oneLine(text)
	default:
		word, _, _ := strings.Cut(text, "(")
		return word
	}
}

func (s style) value(text string) string {
	column := s.column(defaultField)
	switch {
	case text == "":
		return "n/a"
	case text[0] == '{' && elided.MatchString(column):
		return "`<map>`"
	case codeStart.MatchString(column + s.column(typeField)):
		return s.code(text, "json")
	default:
		return oneLine(text)
	}
}

func (s style) code(text, language string) string {
	if !strings.Contains(text, "\n") {
		return "`" + text + "`"
	}
	return s.block(text, language)
}

func (s style) block(text, language string) string {
	switch {
	case s.document:
		return "\n\n```" + language + "\n" + text + "\n```"
	case s.lineBreak == " ":
		return "```" + oneLine(text) + "```"
	default:
		return "<pre>" + strings.ReplaceAll(text, "\n", s.lineBreak) + "</pre>"
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
