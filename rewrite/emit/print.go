package emit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
)

// printer names the definitions of a draft, and writes it.
type printer struct {
	*survey
	Options
	names  map[*change.Definition]string
	editor editor
	out    Output
	// explained holds the comments that each file has already.
	explained map[explanation]bool
}

type explanation struct {
	file    *source.File
	comment string
}

// isNews reports a comment that a file does not have yet, and notes that it now will.
func (p *printer) isNews(file *source.File, comment string) bool {
	known := p.explained[explanation{file, comment}]
	p.explained[explanation{file, comment}] = true
	return comment != "" && !known
}

func newPrinter(s *survey, options Options) *printer {
	p := &printer{survey: s, Options: options, names: map[*change.Definition]string{}, explained: map[explanation]bool{}}
	p.out = Output{Interfaces: map[string]*Interface{}, Tables: map[string][]*term.Term{}}
	p.nameAll()
	return p
}

// named returns a term with references in place of its placeholders.
func (p *printer) named(t *term.Term) *term.Term {
	return t.Replace(func(part *term.Term) *term.Term {
		if part.Is(term.OpIndex) {
			if output := p.draft.Changes.Of(part.Args[1]); output != nil && output.Kind == change.Output {
				return part.Args[0].Attr(p.names[output])
			}
		}
		if d := p.draft.Changes.Of(part); d != nil {
			return nameOf(d, p.names[d])
		}
		return nil
	})
}

func (p *printer) text(dir string, t *term.Term) string {
	return p.named(p.draft.valueOf(dir, t)).String()
}

func (p *printer) print() Output {
	byModule := map[string][]*change.Definition{}
	for _, d := range p.definitions {
		byModule[d.Module.Dir] = append(byModule[d.Module.Dir], d)
	}
	for _, m := range p.touched {
		p.printLocals(m, byModule[m.Dir])
		for _, d := range byModule[m.Dir] {
			switch d.Kind {
			case change.Input:
				p.printInput(m, d)
			case change.Output:
				p.printOutput(m, d)
			case change.Local:
			}
		}
		for _, input := range slices.Sorted(maps.Keys(p.retired[m])) {
			p.editor.removeBlock(*m.Declaration(input))
			p.interfaceOf(m).Lengths[input] = p.retired[m][input]
		}
		p.printTables(m)
	}
	for _, m := range p.touched {
		for _, argument := range m.Arguments() {
			p.printArgument(m, argument)
		}
	}
	p.out.Edits = p.editor.edits()
	return p.out
}

func (p *printer) interfaceOf(m *module) *Interface {
	if p.out.Interfaces[m.Dir] == nil {
		p.out.Interfaces[m.Dir] = &Interface{Lengths: map[string]string{}, Outputs: map[string]string{}}
	}
	return p.out.Interfaces[m.Dir]
}

func (p *printer) printArgument(m *module, a *flow.Argument) {
	part := source.Part{File: a.File, Syntax: a.Top}
	t := cmp.Or(p.draft.replacing(m, a), m.terms[a])
	switch {
	case p.gone[a]:
		p.editor.removeAttribute(part, a.Attr)
		return
	case t == nil:
		return
	case p.isNews(a.File, m.comments[a]):
		p.editor.commentAbove(part, a.Attr, m.comments[a])
	}
	if a.Place == flow.Repetition && a.Attr.Name == "count" && p.draft.Of(m.Loop(a.Owner)).Converted() {
		p.editor.rename(part, a.Attr, "for_each")
	}
	edits := term.Edits(a.Term(), p.named(t))
	// The parentheses or the "${...}" around an old value go with it.
	if whole := term.Extent(a.Attr.Expr); !t.IsWritten() {
		edits = []term.Edit{{Start: whole.Start.Byte, End: whole.End.Byte, Text: p.named(t).String()}}
	}
	p.editor.replace(part, a.Attr, edits)
}

// printTables makes the first resource that reads each table say which line is missing. The engine's own error only says "Invalid index".
func (p *printer) printTables(m *module) {
	var checked []decide.Table
	for _, d := range m.converted {
		for _, table := range d.Tables {
			reference := p.named(table.Term)
			if !slices.ContainsFunc(p.out.Tables[m.Dir], func(t *term.Term) bool { return term.Equal(t, reference) }) {
				p.out.Tables[m.Dir] = append(p.out.Tables[m.Dir], reference)
			}
			fits := d.Block.Addr.Mode == addr.Managed && d.Rows.Lone == nil && len(d.Block.Parts) == 1
			if !fits || slices.Contains(checked, table) || p.Preconditions == nil || !p.Preconditions(m.Dir) || !m.Allows(source.Preconditions) {
				continue
			}
			advice := " to " + reference.Name + "."
			if table.Numbers {
				advice = " to " + reference.Name + ", with a number that is not in use."
			}
			condition := term.Call("can", reference.Index(term.EachKey))
			message := term.Template(term.String("Add "), term.EachKey, term.String(advice))
			if p.editor.addToLifecycle(d.Block.Parts[0], "precondition {\ncondition = "+condition.String()+"\nerror_message = "+message.String()+"\n}") {
				checked = append(checked, table)
			}
		}
	}
}
