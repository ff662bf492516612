package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file says where each definition is written.

// printLocals puts a new local beside its list, or where the count's local stood.
// The others share one locals block in each file.
func (p *printer) printLocals(m *module, definitions []*change.Definition) {
	var files []*source.File
	rest, first := map[*source.File][]string{}, map[*source.File]source.Part{}
	for _, d := range definitions {
		if d.Kind != change.Local || d.Replaces {
			continue
		}
		at := p.firstBlock(m, d)
		if neighbour := p.neighbour(m, d); neighbour != nil {
			p.editor.addAttribute(source.Part{File: neighbour.File, Syntax: neighbour.Top}, neighbour.Attr, p.localText(m, d, neighbour.File))
			continue
		}
		if rest[at.File] == nil {
			files, first[at.File] = append(files, at.File), at
		}
		if at.Syntax.Range().Start.Byte < first[at.File].Syntax.Range().Start.Byte {
			first[at.File] = at
		}
		rest[at.File] = append(rest[at.File], p.localText(m, d, at.File))
	}
	for _, file := range files {
		text := paragraphs(rest[file])
		if block := localsBlock(file, first[file].Syntax); block != nil {
			attrs := hcltree.InOrder(block.Body.Attributes)
			p.editor.addAttribute(source.Part{File: file, Syntax: block}, attrs[len(attrs)-1], "\n"+text)
		} else {
			p.editor.addBlockBefore(first[file], "locals {\n"+text+"\n}")
		}
	}
}

// paragraphs joins items, with blank lines around those that have several lines.
func paragraphs(items []string) string {
	var text strings.Builder
	for i, item := range items {
		if i > 0 && strings.Contains(items[i-1]+item, "\n") {
			text.WriteString("\n")
		}
		text.WriteString(item + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (p *printer) localText(m *module, d *change.Definition, file *source.File) string {
	text := p.names[d] + " = " + p.text(m.Dir, d.Value)
	if !p.isNews(file, d.Comment) {
		return text
	}
	return "# " + d.Comment + "\n" + text
}

// neighbour returns the local that a new one goes after, or nil if it has none in a block with room.
func (p *printer) neighbour(m *module, d *change.Definition) *flow.Argument {
	names := []*term.Term{term.Local(d.Beside)}
	if anchor := m.anchors[d]; anchor != nil && m.lists[d] == nil {
		names = slices.DeleteFunc(m.Within(m.Term(anchor.Block.Repetition().Expr)), func(name *term.Term) bool {
			return !name.Is(term.OpLocal) || !p.gone[p.locals[m][name.Name]]
		})
	}
	for _, name := range names {
		if a := m.LocalArgument(name.Name); a != nil && canGrow(source.Part{File: a.File, Syntax: a.Top}) {
			return a
		}
	}
	return nil
}

// canGrow reports a block that can take another line. An override can only replace, and a block on one line holds one argument.
func canGrow(part source.Part) bool {
	return !part.File.JSON && !part.File.Override && part.Syntax.OpenBraceRange.Start.Line < part.Syntax.CloseBraceRange.Start.Line
}

// firstBlock returns the block that first needs a definition.
func (p *printer) firstBlock(m *module, d *change.Definition) source.Part {
	if anchor := m.anchors[d]; anchor != nil {
		return anchor.Block.Parts[0]
	}
	if user := p.users[d]; user != nil {
		return source.Part{File: user.File, Syntax: user.Top}
	}
	return m.Blocks[0].Parts[0]
}

// localsBlock returns the last locals block with room that comes before a block, or else the first after it, or nil.
func localsBlock(file *source.File, before *hclsyntax.Block) (found *hclsyntax.Block) {
	for _, block := range file.Body.Blocks {
		fits := block.Type == "locals" && len(block.Body.Attributes) > 0 && canGrow(source.Part{File: file, Syntax: block})
		if fits && (found == nil || block.Range().Start.Byte < before.Range().Start.Byte) {
			found = block
		}
	}
	return found
}

func (p *printer) printInput(m *module, d *change.Definition) {
	name, declared := p.names[d], m.Declaration(d.Beside)
	if d.Replaces {
		p.retype(m, d, *declared)
		return
	}
	text := "variable " + addr.Quote(name) + " {\ndescription = " + addr.Quote(d.Comment) + "\n"
	if d.Type != nil {
		text += "type = " + d.Type.String() + "\n"
	}
	if d.Value != nil {
		text += "default = " + p.text(m.Dir, d.Value) + "\n"
	}
	if declared == nil || declared.File.JSON {
		p.editor.addBlockBefore(p.firstBlock(m, d), text+"}")
	} else {
		p.editor.addBlockAfter(*declared, text+"}")
	}
	p.interfaceOf(m).Added = append(p.interfaceOf(m).Added, name)
	for _, argument := range d.Arguments {
		call := argument.Call.Parts[0]
		attrs := call.Syntax.Body.Attributes
		after := cmp.Or(attrs[d.Beside], hcltree.InOrder(attrs)[len(attrs)-1])
		p.editor.addAttribute(call, after, name+" = "+p.text(argument.Call.In.Dir, argument.Value))
	}
	for _, setting := range d.Settings {
		p.out.Settings = append(p.out.Settings, Setting{Root: m.Dir, File: setting.File, After: d.Beside, Name: name, Value: setting.Value})
	}
}

// retype turns the declaration of a list into that of a map. Its callers' arguments are printed with the others.
func (p *printer) retype(m *module, d *change.Definition, declared source.Part) {
	p.interfaceOf(m).Maps = append(p.interfaceOf(m).Maps, d.Beside)
	var description *term.Term
	switch attr, text := declared.Syntax.Body.Attributes["description"], m.Description(&declared); {
	case text == "":
	case m.Term(attr.Expr).IsHeredoc():
		// Its lines stay as they are written.
		at := attr.Expr.Range()
		start, end, wording := words.ListToMap(string(at.SliceBytes(declared.File.Src)))
		p.editor.replace(declared, attr, []term.Edit{{Start: at.Start.Byte + start, End: at.Start.Byte + end, Text: wording}})
	default:
		description = term.String(words.AsMap(text, "The keys are fixed names of your choice."))
	}
	for name, t := range map[string]*term.Term{"type": d.Type, "default": d.Value, "description": description} {
		if attr := declared.Syntax.Body.Attributes[name]; attr != nil && t != nil {
			p.editor.replace(declared, attr, term.Edits(m.Term(attr.Expr), t))
		}
	}
}

func (p *printer) printOutput(m *module, d *change.Definition) {
	text := "output " + addr.Quote(p.names[d]) + " {\ndescription = " + addr.Quote(d.Comment) + "\nvalue = " + p.text(m.Dir, d.Value) + "\n"
	if m.Outputs[d.Beside].Sensitive {
		text += "sensitive = true\n"
	}
	text += "}"
	p.interfaceOf(m).Outputs[d.Beside] = p.names[d]
	if list := m.OutputBlock(d.Beside); list != nil && !list.File.JSON {
		p.editor.addBlockAfter(*list, text)
	} else {
		p.editor.addBlockAfter(p.firstBlock(m, d), text)
	}
}
