package readme

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the lists of inputs and outputs: terraform-docs' "markdown table" and "markdown document".

// field is the heading of a column, or the label of a paragraph, in lower case.
type field string

const (
	nameField        field = "name"
	descriptionField field = "description"
	typeField        field = "type"
	defaultField     field = "default"
	requiredField    field = "required"
)

// listing is a table, or a run of sections.
type listing struct {
	span
	entries  []entry
	document bool
}

// entry is a row or a section.
type entry struct {
	name string
	// gap is what stands between text and the next entry.
	text, gap string
	// fields holds places in text. It is empty for a row whose cells do not fit the heading.
	fields map[field]span
}

func (e entry) get(f field) string { return strings.TrimSpace(e.fields[f].of(e.text)) }

func (e entry) has(f field) bool { _, ok := e.fields[f]; return ok }

func (l *listing) has(f field) bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.has(f) })
}

// column returns a field of every entry, each on a new line.
func (l *listing) column(f field) string {
	var text strings.Builder
	for _, e := range l.entries {
		text.WriteString("\n" + e.get(f))
	}
	return text.String()
}

// add appends the entry at a place in the README.
func (l *listing) add(text string, at span, fields map[field]span) {
	if len(l.entries) == 0 {
		l.start = at.start
	} else {
		l.entries[len(l.entries)-1].gap = text[l.end:at.start]
	}
	e := entry{text: at.of(text), fields: fields}
	if match := namePattern.FindStringSubmatch(e.text); match != nil {
		e.name = strings.ReplaceAll(match[1], `\`, "")
	}
	l.entries, l.end = append(l.entries, e), at.end
}

var (
	namePattern = regexp.MustCompile("^[|# \t]*(?:<a [^>]*></a> ?)?[\\[`*]*([\\pL\\pN_\\\\-]+)")
	rulePattern = regexp.MustCompile(`^\|[-:| ]+$`)
	// terraform-docs escapes no pipe in code.
	cellPattern = regexp.MustCompile("((?:\\\\.|`[^`]*`|<pre>.*?</pre>|[^|])*)\\|")
)

func cells(row string) (spans []span) {
	for _, at := range cellPattern.FindAllStringSubmatchIndex(row[1:], -1) {
		spans = append(spans, span{at[2] + 1, at[3] + 1})
	}
	return spans
}

func tables(text string, lines []line) (found []*listing) {
	isRow := func(i int) bool { return i < len(lines) && !lines[i].fenced && strings.HasPrefix(lines[i].text, "|") }
	for i := 0; i < len(lines); i++ {
		if !isRow(i) || !isRow(i+2) || !rulePattern.MatchString(lines[i+1].text) {
			continue
		}
		var heading []field
		for _, cell := range cells(lines[i].text) {
			heading = append(heading, field(strings.ToLower(strings.TrimSpace(cell.of(lines[i].text)))))
		}
		table := &listing{}
		for i += 2; isRow(i); i++ {
			fields := map[field]span{}
			if row := cells(lines[i].text); len(row) == len(heading) {
				for column, f := range heading {
					fields[f] = row[column]
				}
			}
			table.add(text, span{lines[i].start, lines[i].end()}, fields)
		}
		// A last row that lacks cells goes on in the next line, and so does the table.
		if last := table.entries[len(table.entries)-1]; last.has(descriptionField) && heading[0] == nameField {
			found = append(found, table)
		}
	}
	return found
}

var (
	headingPattern = regexp.MustCompile(`^#+ (.*?)(?: #+)?$`)
	labelPattern   = regexp.MustCompile(`^(Description|Type|Default):`)
)

// documents returns each run of sections that start with "Description:".
func documents(text string, lines []line) (found []*listing) {
	endsSection := func(l line) bool {
		return !l.fenced && (headingPattern.MatchString(l.text) || strings.HasPrefix(l.text, "<!--"))
	}
	var run *listing
	for i, l := range lines {
		if !endsSection(l) {
			continue
		}
		body := lines[i+1:]
		if next := slices.IndexFunc(body, endsSection); next >= 0 {
			body = body[:next]
		}
		fields, end := sectionFields(l, body)
		if fields == nil {
			run = nil
			continue
		}
		if run == nil {
			run = &listing{document: true}
			found = append(found, run)
		}
		run.add(text, span{l.start, end}, fields)
	}
	return found
}

// sectionFields returns nil for a section that terraform-docs did not write.
func sectionFields(heading line, body []line) (fields map[field]span, end int) {
	name := headingPattern.FindStringSubmatchIndex(heading.text)
	first := slices.IndexFunc(body, func(l line) bool { return strings.TrimSpace(l.text) != "" })
	if name == nil || first < 0 || !strings.HasPrefix(body[first].text, "Description:") {
		return nil, 0
	}
	fields = map[field]span{nameField: {name[2] - 1, name[3]}}
	var current field
	for _, l := range body {
		label := labelPattern.FindStringSubmatch(l.text)
		switch {
		case strings.TrimSpace(l.text) == "":
			continue
		case label != nil && !l.fenced:
			current = field(strings.ToLower(label[1]))
			fields[current] = span{start: l.start + len(label[0]) - heading.start}
		case current != descriptionField && !l.fenced:
			// This is the author's own text, after the last section.
			return fields, end
		}
		end = l.end()
		fields[current] = span{fields[current].start, end - heading.start}
	}
	return fields, end
}
