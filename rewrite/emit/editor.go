package emit

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
)

// editor collects byte edits. It keeps each file's line endings and indentation, and its comments. The zero editor is empty.
type editor struct {
	// order holds the blocks that change, as they were first met.
	order     []source.Part
	revisions map[*hclsyntax.Block]*revision
	newlines  map[*source.File]string
}

// revision is the changes to one top-level block.
type revision struct {
	inside []patch.Edit
	// removed holds the arguments that go, and followed those that a new one comes after.
	removed, followed []*hclsyntax.Attribute
	before, after     []string
	gone              bool
	// lifecycle holds new nested blocks. They go into lifecycleIn, which is the block itself if it has no lifecycle yet.
	lifecycle   []string
	lifecycleIn *hclsyntax.Block
}

func (e *editor) revise(part source.Part) *revision {
	if e.revisions == nil {
		e.revisions, e.newlines = map[*hclsyntax.Block]*revision{}, map[*source.File]string{}
	}
	if e.revisions[part.Syntax] == nil {
		e.revisions[part.Syntax], e.order = &revision{}, append(e.order, part)
	}
	return e.revisions[part.Syntax]
}

func (e *editor) newline(file *source.File) string {
	if e.newlines[file] == "" {
		e.newlines[file] = patch.Newline(file.Src)
	}
	return e.newlines[file]
}

// layOut formats new text that stands on a line with some indentation.
func layOut(text, newline, indent string) string {
	text = strings.ReplaceAll(string(hclwrite.Format([]byte(text))), "\n", newline+indent)
	return strings.ReplaceAll(text, newline+indent+newline, newline+newline)
}

func (e *editor) add(part source.Part, start, end int, text string) {
	r := e.revise(part)
	r.inside = append(r.inside, patch.Edit{Start: start, End: end, Text: text})
}

// replace edits an argument's expression. Comments that this would remove move above the argument.
func (e *editor) replace(part source.Part, attr *hclsyntax.Attribute, edits []term.Edit) {
	src := part.File.Src
	for _, edit := range edits {
		if old := src[edit.Start:edit.End]; string(old) != edit.Text {
			e.revise(part)
			for _, comment := range commentsIn(old) {
				if !strings.Contains(edit.Text, comment) {
					e.lineAbove(part, attr, comment)
				}
			}
			if strings.Contains(edit.Text, "\n") {
				edit.Text = layOut(edit.Text, e.newline(part.File), indentAt(src, edit.Start))
			}
			e.add(part, edit.Start, edit.End, edit.Text)
		}
	}
}

func (e *editor) lineAbove(part source.Part, attr *hclsyntax.Attribute, text string) {
	e.revise(part)
	src, start := part.File.Src, attr.SrcRange.Start.Byte
	at := max(start-len(lineBefore(src, start))+len(indentAt(src, start)), part.Syntax.Range().Start.Byte)
	e.add(part, at, at, text+e.newline(part.File)+indentAt(src, start))
}

// commentAbove puts a comment on the line above an argument, or above the block that it shares a line with.
func (e *editor) commentAbove(part source.Part, attr *hclsyntax.Attribute, comment string) {
	e.lineAbove(part, attr, "# "+comment)
}

// rename gives an argument a longer name. It uses up the padding before the equals sign, so that this stays in its column.
func (e *editor) rename(part source.Part, attr *hclsyntax.Attribute, name string) {
	at := attr.NameRange
	padding := part.File.Src[at.End.Byte:attr.EqualsRange.Start.Byte]
	if len(bytes.Trim(padding, " ")) == 0 {
		at.End.Byte += max(0, min(len(padding)-1, len(name)-len(attr.Name)))
	}
	e.add(part, at.Start.Byte, at.End.Byte, name)
}

// addAttribute puts some lines after an argument.
func (e *editor) addAttribute(part source.Part, after *hclsyntax.Attribute, text string) {
	r, src := e.revise(part), part.File.Src
	indent, at := indentAt(src, after.SrcRange.Start.Byte), nextLine(src, after.SrcRange.End.Byte)
	text = layOut(text, e.newline(part.File), indent) + e.newline(part.File)
	if !strings.HasPrefix(text, e.newline(part.File)) {
		text = indent + text
	}
	r.followed = append(r.followed, after)
	e.add(part, at, at, text)
}

func (e *editor) removeAttribute(part source.Part, attr *hclsyntax.Attribute) {
	r := e.revise(part)
	r.removed = append(r.removed, attr)
}

// addToLifecycle puts a nested block at the end of a block's lifecycle. It reports false where that has no room.
func (e *editor) addToLifecycle(part source.Part, text string) bool {
	into := part.Syntax
	if i := slices.IndexFunc(into.Body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "lifecycle" }); i >= 0 {
		into = into.Body.Blocks[i]
	}
	if !canGrow(source.Part{File: part.File, Syntax: into}) {
		return false
	}
	r := e.revise(part)
	r.lifecycle, r.lifecycleIn = append(r.lifecycle, text), into
	return true
}

func (e *editor) addBlockBefore(part source.Part, text string) {
	r := e.revise(part)
	r.before = append(r.before, text)
}

func (e *editor) addBlockAfter(part source.Part, text string) {
	r := e.revise(part)
	r.after = append(r.after, text)
}

func (e *editor) removeBlock(part source.Part) { e.revise(part).gone = true }

// edits returns all the edits, by file.
func (e *editor) edits() map[*source.File][]patch.Edit {
	all, gone := map[*source.File][]patch.Edit{}, map[*source.File][]patch.Edit{}
	for _, part := range e.order {
		r, file, newline := e.revisions[part.Syntax], part.File, e.newline(part.File)
		start, end := startOfComments(file, part.Syntax), endOfLine(file.Src, part.Syntax.Range().End.Byte)
		for _, text := range r.before {
			all[file] = append(all[file], patch.Edit{Start: start, End: start, Text: layOut(text+"\n\n", newline, "")})
		}
		emptied := part.Syntax.Type == "locals" && len(r.removed) == len(part.Syntax.Body.Attributes) && len(r.followed) == 0
		if r.gone || emptied {
			gone[file] = append(gone[file], patch.Edit{Start: start, End: nextLine(file.Src, end)})
			continue
		}
		all[file] = append(all[file], formatted(file.Src, part.Syntax.Range(), e.inside(part))...)
		for _, text := range r.after {
			all[file] = append(all[file], patch.Edit{Start: end, End: end, Text: layOut("\n\n"+text, newline, "")})
		}
	}
	for file, blocks := range gone {
		all[file] = append(all[file], blockRemovals(file.Src, blocks, all[file])...)
	}
	return all
}

// blockRemovals deletes blocks. Neighbours go as one, or each would take the blank line between them.
func blockRemovals(src []byte, blocks, others []patch.Edit) []patch.Edit {
	slices.SortFunc(blocks, func(a, b patch.Edit) int { return a.Start - b.Start })
	var runs []patch.Edit
	for _, block := range blocks {
		if last := len(runs) - 1; last >= 0 && isBlank(src[runs[last].End:block.Start]) && !hasInsertionAt(others, block.Start) {
			runs[last].End = block.End
		} else {
			runs = append(runs, block)
		}
	}
	for i, run := range runs {
		runs[i] = removal(src, run.Start, run.End, !hasInsertionAt(others, run.Start))
	}
	return runs
}

func (e *editor) inside(part source.Part) []patch.Edit {
	r, src := e.revisions[part.Syntax], part.File.Src
	edits := slices.Clone(r.inside)
	// Removals of neighbouring lines become one, so that a blank line goes with them only if they are a whole paragraph.
	var runs []patch.Edit
	for _, attr := range r.removed {
		start, end := attr.SrcRange.Start.Byte-len(lineBefore(src, attr.SrcRange.Start.Byte)), nextLine(src, attr.SrcRange.End.Byte)
		if last := len(runs) - 1; last >= 0 && runs[last].End == start && !hasInsertionAt(edits, start) {
			runs[last].End = end
		} else {
			runs = append(runs, patch.Edit{Start: start, End: end})
		}
	}
	for _, run := range runs {
		alone := !hasInsertionAt(r.inside, run.Start) && !hasInsertionAt(r.inside, run.End)
		if alone && isBoundary(src[run.End:nextLine(src, run.End)]) {
			run.Start = startOfCommentLines(src, run.Start)
		}
		edits = append(edits, removal(src, run.Start, run.End, alone))
	}
	if r.lifecycle != nil {
		edits = append(edits, e.lifecycle(part))
	}
	return edits
}

func hasInsertionAt(edits []patch.Edit, offset int) bool {
	return slices.ContainsFunc(edits, func(e patch.Edit) bool { return e.Start == offset && e.End == offset })
}

func (e *editor) lifecycle(part source.Part) patch.Edit {
	r, src, newline := e.revisions[part.Syntax], part.File.Src, e.newline(part.File)
	text, brace := strings.Join(r.lifecycle, "\n\n"), r.lifecycleIn.CloseBraceRange.Start.Byte
	if r.lifecycleIn == part.Syntax {
		text = "lifecycle {\n" + text + "\n}"
	}
	// One step of indentation is whatever the block's first line has.
	indent := indentAt(src, brace) + indentAt(src, hcltree.InOrder(part.Syntax.Body.Attributes)[0].SrcRange.Start.Byte)
	at := brace - len(lineBefore(src, brace))
	if text = indent + layOut(text, newline, indent) + newline; !isBlank(lineBefore(src, at-1)) {
		text = newline + text
	}
	return patch.Edit{Start: at, End: at, Text: text}
}

// formatted returns the edits to a block. One that was formatted is formatted
// again, since longer names and new lines move its equals signs.
func formatted(src []byte, block hcl.Range, edits []patch.Edit) []patch.Edit {
	old := block.SliceBytes(src)
	if len(edits) == 0 || !bytes.Equal(hclwrite.Format(old), old) {
		return edits
	}
	inside := slices.Clone(edits)
	for i := range inside {
		inside[i].Start -= block.Start.Byte
		inside[i].End -= block.Start.Byte
	}
	text, err := patch.Apply(old, inside)
	if err != nil {
		// Whoever applies the edits reports their overlap.
		return edits
	}
	return []patch.Edit{{Start: block.Start.Byte, End: block.End.Byte, Text: string(hclwrite.Format(text))}}
}
