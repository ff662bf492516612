package legacy

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/token"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/patch"
)

// oldBlockTypes are the top-level blocks that 0.11 had.
var oldBlockTypes = []string{"atlas", "data", "locals", "module", "output", "provider", "resource", "terraform", "variable"}

// repairer collects the edits that make a 0.11 file parse.
type repairer struct {
	src     []byte
	newline string
	edits   []patch.Edit
	// refused is set for a file that is really a modern one with a mistake, or
	// whose meaning cannot be kept.
	refused bool
}

// repair rewrites the syntax that only 0.11 could parse. In a variable file,
// every top-level item is a value.
func repair(src []byte, variableFile bool) ([]byte, bool) {
	items := parseOld(src)
	if items == nil {
		src = endHeredocs(src)
		if items = parseOld(src); items == nil {
			return nil, false
		}
	}
	r := &repairer{src: src, newline: patch.Newline(src)}
	if variableFile {
		r.body([]string{"locals"}, items.Items, 0)
	} else {
		for _, item := range items.Items {
			r.refused = r.refused || !slices.Contains(oldBlockTypes, keyName(item.Keys[0])) || objectOf(item) == nil
		}
		r.body(nil, items.Items, 0)
	}
	text, err := patch.Apply(src, r.edits)
	return text, err == nil && !r.refused
}

// forOldParser hides carriage returns and a byte-order mark, and keeps every
// offset. The 0.11 parser would drop the former and reject the latter.
func forOldParser(src []byte) []byte {
	text := bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n "))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte(" "))
	if bytes.HasPrefix(text, []byte("\ufeff")) {
		copy(text, "   ")
	}
	return text
}

// parseOld returns nil for text that 0.11 could not parse.
func parseOld(src []byte) *ast.ObjectList {
	// The parser takes "name =" at the end for the end of the file; one more item exposes it.
	file, err := parser.Parse(append(forOldParser(src), "\nend {}"...))
	if err != nil {
		return nil
	}
	items, _ := file.Node.(*ast.ObjectList)
	last := len(items.Items) - 1
	if last < 0 || items.Items[last].Pos().Offset <= len(src) {
		return nil
	}
	items.Items = items.Items[:last]
	return items
}

// body repairs the items of a block, or of the file if header is empty. The
// header is that of the block, after those of the blocks around it.
func (r *repairer) body(header []string, items []*ast.ObjectItem, depth int) {
	byName := groupByName(items)
	for i, item := range items {
		name, object := keyName(item.Keys[0]), objectOf(item)
		namesakes := byName[name]
		r.refused = r.refused || len(header) > 0 && (name == "for_each" || name == "dynamic")
		r.unquote(item.Keys[0])
		switch {
		case object != nil && isBlock(header, item, len(namesakes) > 1):
			r.block(header, item, depth)
		case len(namesakes) > 1:
			r.repeated(header, item, namesakes)
		default:
			r.argument(item)
		}
		if i+1 < len(items) {
			r.separate(end(item.Val), items[i+1].Pos().Offset, depth)
		} else if depth == 0 {
			r.removeCommas(readGap(r.src, end(item.Val), len(r.src)).commas)
		}
	}
}

// isBlock decides what "name { ... }" is. To 0.11 it was the same as
// "name = { ... }", and only the schema knew. Quoted names inside are the sign
// of a map, unless it has the shape of a block: repeated, or with blocks inside.
func isBlock(header []string, item *ast.ObjectItem, repeated bool) bool {
	name := keyName(item.Keys[0])
	switch {
	case len(header) == 0 || len(item.Keys) > 1:
		return true
	case takesMap(header, name):
		return repeated && header[0] == "module"
	case isMetaBlock(header, name):
		return true
	case item.Assign.IsValid():
		return repeated
	}
	quoted := false
	for _, inner := range objectOf(item).List.Items {
		if !hclsyntax.ValidIdentifier(keyName(inner.Keys[0])) {
			return repeated
		}
		if objectOf(inner) != nil && !inner.Assign.IsValid() {
			return true
		}
		quoted = quoted || inner.Keys[0].Token.Type == token.STRING
	}
	return repeated || !quoted
}

func (r *repairer) block(header []string, item *ast.ObjectItem, depth int) {
	header = append(slices.Clip(header), keyName(item.Keys[0]))
	for i, label := range item.Keys[1:] {
		header = append(header, keyName(label))
		r.join(item, keyEnd(item.Keys[i]), label.Pos().Offset)
		r.quoteIfNeeded(label)
	}
	object := objectOf(item)
	open, closing := object.Lbrace.Offset, object.Rbrace.Offset
	if item.Assign.IsValid() {
		r.edits = append(r.edits, remove(blanksBefore(r.src, item.Assign.Offset), item.Assign.Offset+1))
		r.join(item, item.Assign.Offset+1, open)
	} else {
		r.join(item, keyEnd(item.Keys[len(item.Keys)-1]), open)
	}

	items := object.List.Items
	if len(items) == 0 {
		return
	}
	first, last := items[0], items[len(items)-1]
	before, after := readGap(r.src, open+1, first.Pos().Offset), readGap(r.src, end(last.Val), closing)
	if len(items) == 1 && objectOf(first) == nil && !before.broken() && !after.broken() {
		r.body(header, items, depth+1)
		r.removeCommas(after.commas)
		return
	}
	r.separate(open+1, first.Pos().Offset, depth+1)
	r.body(header, items, depth+1)
	r.separate(end(last.Val), closing, depth)
}

// repeated keeps the one of several arguments with the same name that 0.11 used,
// and turns the others into comments.
func (r *repairer) repeated(header []string, item *ast.ObjectItem, all []*ast.ObjectItem) {
	used := all[len(all)-1]
	_, scalar := item.Val.(*ast.LiteralType)
	switch name := keyName(item.Keys[0]); {
	case len(header) == 0 || header[0] == "locals":
		r.refused = true
	case isMetaArgument(header, name):
		used = all[0]
	case !scalar:
		// Lists and maps were joined, in ways that depended on the schema.
		r.refused = true
	}
	if item == used {
		r.argument(item)
		return
	}
	start := item.Pos().Offset
	r.edits = append(r.edits, insert(start, "# "))
	for at := start; at < end(item.Val); at++ {
		if r.src[at] == '\n' {
			r.edits = append(r.edits, insert(at+1, "# "))
		}
	}
}

// argument repairs "name = value", or makes it from "name { ... }".
func (r *repairer) argument(item *ast.ObjectItem) {
	name, value := keyEnd(item.Keys[0]), item.Val.Pos().Offset
	if item.Assign.IsValid() {
		r.join(item, name, item.Assign.Offset)
		r.join(item, item.Assign.Offset+1, value)
		r.value(item.Val)
		return
	}
	// Labels are keys of nested maps: a "b" { ... } is a = { "b" = { ... } }.
	for i, label := range item.Keys[1:] {
		r.edits = append(r.edits, insert(keyEnd(item.Keys[i]), " = {"))
		r.quoteIfNeeded(label)
		name = keyEnd(label)
	}
	r.edits = append(r.edits, insert(name, " ="))
	r.join(item, name, value)
	r.value(item.Val)
	r.edits = append(r.edits, insert(end(item.Val), strings.Repeat(" }", len(item.Keys)-1)))
}

func (r *repairer) value(node ast.Node) {
	switch v := node.(type) {
	case *ast.LiteralType:
		r.literal(v.Token)
	case *ast.ListType:
		r.list(v)
	case *ast.ObjectType:
		r.object(v)
	}
}

func (r *repairer) list(list *ast.ListType) {
	at := list.Lbrack.Offset + 1
	for i, element := range list.List {
		r.keepCommas(at, element.Pos().Offset, min(i, 1), min(i, 1))
		r.value(element)
		at = end(element)
	}
	r.keepCommas(at, list.Rbrack.Offset, 0, min(len(list.List), 1))
}

// keepCommas leaves at least and at most so many commas in a gap.
func (r *repairer) keepCommas(start, end, least, most int) {
	commas := readGap(r.src, start, end).commas
	if len(commas) < least {
		r.edits = append(r.edits, insert(start, ","))
	}
	r.removeCommas(commas[min(most, len(commas)):])
}

func (r *repairer) object(object *ast.ObjectType) {
	items := object.List.Items
	byName := groupByName(items)
	for i, item := range items {
		// A repeated key now keeps its last value only, which 0.11 did for scalars alone.
		_, scalar := item.Val.(*ast.LiteralType)
		r.refused = r.refused || !scalar && len(byName[keyName(item.Keys[0])]) > 1

		r.quoteIfNeeded(item.Keys[0])
		r.argument(item)
		next := object.Rbrace.Offset
		if i+1 < len(items) {
			next = items[i+1].Pos().Offset
		}
		g := readGap(r.src, end(item.Val), next)
		r.removeCommas(g.strayCommas())
		if i+1 < len(items) && !g.broken() && len(g.commas) == 0 {
			r.edits = append(r.edits, insert(end(item.Val), ","))
		}
	}
}

// separate makes the gap between two parts of a body end a line, with no comma.
func (r *repairer) separate(start, end, depth int) {
	g := readGap(r.src, start, end)
	r.removeCommas(g.commas)
	if !g.broken() {
		r.edits = append(r.edits, patch.Edit{
			Start: max(start, blanksBefore(r.src, end)), End: end,
			Text: r.newline + strings.Repeat("  ", depth),
		})
	}
}

// join closes a gap inside an item, where a line may no longer end. What the gap
// held moves inside the item's brackets, so that later lines keep their numbers;
// a scalar has none, and only its comments are kept, above it.
func (r *repairer) join(item *ast.ObjectItem, start, end int) {
	g := readGap(r.src, start, end)
	if !g.broken() {
		return
	}
	r.edits = append(r.edits, patch.Edit{Start: start, End: end, Text: " "})
	if _, scalar := item.Val.(*ast.LiteralType); !scalar {
		r.edits = append(r.edits, insert(item.Val.Pos().Offset+1, string(r.src[start:blanksBefore(r.src, end)])))
	} else if g.comment {
		r.edits = append(r.edits, insert(item.Pos().Offset, strings.TrimLeft(string(r.src[start:end]), spaces)))
	}
}

func (r *repairer) removeCommas(commas []int) {
	r.edits = append(r.edits, removeCommas(r.src, commas)...)
}

func (r *repairer) unquote(key *ast.ObjectKey) {
	if key.Token.Type == token.STRING {
		start, end := key.Pos().Offset, keyEnd(key)
		r.edits = append(r.edits, remove(start, start+1), remove(end-1, end))
		r.refused = r.refused || !hclsyntax.ValidIdentifier(keyName(key))
	}
}

// quoteIfNeeded quotes a bare key or label that would now be read as an expression.
func (r *repairer) quoteIfNeeded(key *ast.ObjectKey) {
	name := key.Token.Text
	if key.Token.Type == token.STRING {
		r.literal(key.Token)
	} else if name == "for" || !hclsyntax.ValidIdentifier(name) {
		r.edits = append(r.edits, patch.Edit{Start: key.Pos().Offset, End: keyEnd(key), Text: `"` + name + `"`})
	}
}

func groupByName(items []*ast.ObjectItem) map[string][]*ast.ObjectItem {
	groups := make(map[string][]*ast.ObjectItem, len(items))
	for _, item := range items {
		name := keyName(item.Keys[0])
		groups[name] = append(groups[name], item)
	}
	return groups
}

func objectOf(item *ast.ObjectItem) *ast.ObjectType {
	object, _ := item.Val.(*ast.ObjectType)
	return object
}

func keyName(key *ast.ObjectKey) string { return strings.Trim(key.Token.Text, `"`) }

func keyEnd(key *ast.ObjectKey) int { return tokenEnd(key.Token) }

// tokenEnd leaves out the line ending that closes a heredoc.
func tokenEnd(t token.Token) int { return t.Pos.Offset + len(strings.TrimSuffix(t.Text, "\n")) }

func end(value ast.Node) int {
	switch v := value.(type) {
	case *ast.ListType:
		return v.Rbrack.Offset + 1
	case *ast.ObjectType:
		return v.Rbrace.Offset + 1
	case *ast.LiteralType:
		return tokenEnd(v.Token)
	}
	return value.Pos().Offset
}
