package rewrite

import "strings"

// Widths at which generated code breaks its lines.
const (
	maxInline = 80
	maxLine   = 100
)

// forText spells a for expression, on several lines if it is long.
func forText(open, names, list, body, condition string) string {
	closing, pad := "]", ""
	if open == "{" {
		closing, pad = "}", " "
	}
	head := "for " + names + " in " + list + " :"
	if condition != "" {
		condition = "if " + condition
	}
	if line := strings.TrimSpace(head + " " + body + " " + condition); len(line) <= maxLine-10 && !strings.Contains(line, "\n") {
		return open + pad + line + pad + closing
	}
	between := " "
	if first, _, _ := strings.Cut(body, "\n"); len(head)+len(first) > maxLine {
		between = "\n"
	}
	return open + "\n" + strings.TrimSpace(head+between+body+"\n"+condition) + "\n" + closing
}

// guardedFor returns a for expression under guards. It breaks the for expression's lines if the whole is long.
func guardedFor(guards []guard, open, names, list, body string) string {
	text, empty := forText(open, names, list, body, ""), map[string]string{"{": "{}", "[": "[]"}[open]
	if len(guards) > 0 && !strings.Contains(text, "\n") && len(guarded(guards, text, empty)) > maxLine {
		text = open + "\n" + strings.TrimSpace(text[1:len(text)-1]) + "\n" + empty[1:]
	}
	return guarded(guards, text, empty)
}

// callText spells a call, with an argument on each line if it is long.
func callText(function string, args []string) string { return function + "(" + itemsText(args) + ")" }

func itemsText(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= maxInline {
		return line
	}
	return "\n" + strings.Join(items, ",\n") + ",\n"
}
