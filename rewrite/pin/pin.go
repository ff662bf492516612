// Package pin freezes what a position gives today, in a table by key:
//
//	cidr_block = cidrsubnet(var.cidr, 8, count.index)
//	zone       = element(var.zones, count.index)
//
// becomes
//
//	cidr_block = cidrsubnet(var.cidr, 8, var.host_numbers[each.key])
//	zone       = var.host_zones[each.key]
//
// The table stands beside the list, where the user edits it: in the same
// locals block, module call or variable file. It reaches the block as the list
// does, so each caller has its own. One that passes none keeps the live positions.
package pin

import (
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Table is what each key is pinned to.
type Table struct {
	// Lists holds the lists that decide the lines, the keys' own first.
	Lists []*term.Term
	// The table's name is Prefix, then the noun for one element of the list, then what it Holds, such as "numbers".
	// Noun is for where the list has no name.
	Prefix, Noun, Holds string
	// OfBlock reports a Noun that is a block's, and that the name of a list must not replace.
	OfBlock bool
	// Numbers tells a table of numbers from one of picks. Feeds is an argument that is made from it, or "".
	Numbers bool
	Feeds   string
	Type    *term.Term
	// Key is the key of an element, for a table that has a line for each element of the first list. It is nil for any other.
	Key *term.Term
	// Fields names the parts of a key, where that is not the element itself.
	Fields []string
	// Lines holds the table of each module instance in which it is known.
	Lines map[*eval.Scope][]Line
	// Live computes the table from the positions, for a caller that passes none. It may be nil.
	Live *term.Term
}

// Line is one key of a table.
type Line struct {
	Key   string
	Value *term.Term
}

// Place puts a table where the user edits its list, and returns the term that reads it in the module.
// It returns nil if two module instances need different lines in one place.
func Place(set *change.Set, m *facts.Module, t Table) *term.Term {
	table := placer{set, t}.place(m, false)
	if d := set.Of(table); d == nil || d.Kind != change.Input || !d.Value.IsNull() {
		return table
	}
	if t.Live == nil {
		set.Of(table).Value = term.Object()
		return table
	}
	return set.Add(&change.Definition{Module: m, Name: set.Of(table).Name, Value: term.Call("coalesce", table, t.Live)})
}

type placer struct {
	set *change.Set
	Table
}

// place returns the table in a module. inline allows it to be written where it is needed, as an argument beside the list's own.
func (p placer) place(m *facts.Module, inline bool) *term.Term {
	names := m.Within(p.Lists...)
	lines, agree := p.merged(m.Scopes)
	list := first(names, func(name *term.Term) bool { return name.Is(term.OpVariable) && m.HoldsElements(name, p.Lists...) })
	input := first(names, func(name *term.Term) bool { return name.Is(term.OpVariable) })
	switch local := first(names, func(name *term.Term) bool { return name.Is(term.OpLocal) }); {
	case list != nil:
		return p.input(m, list.Name)
	case input != nil && (m.Open || !agree):
		return p.input(m, input.Name)
	case !agree || m.Open && len(m.BlocksWithin(p.Lists...)) > 0:
		return p.input(m, "")
	case local != nil:
		return p.set.Add(p.define(change.Local, m, local.Name, lines))
	case inline:
		return lines
	default:
		return p.set.Add(p.define(change.Local, m, "", lines))
	}
}

func first(names []*term.Term, test func(*term.Term) bool) *term.Term {
	if i := slices.IndexFunc(names, test); i >= 0 {
		return names[i]
	}
	return nil
}

func (p placer) define(kind change.Kind, m *facts.Module, beside string, value *term.Term) *change.Definition {
	noun := p.Noun
	if p.isOf(beside) {
		noun = words.Element(beside)
	}
	name := p.Prefix + noun + "_" + strings.TrimPrefix(p.Holds, noun+"_")
	return &change.Definition{Kind: kind, Module: m, Name: name, Comment: p.advice(kind, m, noun, beside), Beside: beside, Type: p.Type, Value: value}
}

// isOf reports that the table has a line for each element of the list with a name.
func (p placer) isOf(list string) bool {
	return list != "" && !p.OfBlock && words.NameOf(p.Lists[0]) == list
}

// advice says what the table is for, and what to give a new element.
func (p placer) advice(kind change.Kind, m *facts.Module, noun, beside string) string {
	each := "each " + words.Last(noun)
	if kind == change.Input && p.isOf(beside) {
		each += " in " + term.Variable(beside).String()
	}
	what, then := "The "+strings.ReplaceAll(words.Singular(p.Holds), "_", " ")+" of "+each, "Add a line for a new one."
	if p.Numbers {
		what, then = "A fixed number for "+each, "Give a new one a number that is not in use."
	}
	if p.Numbers && p.Feeds != "" {
		what += ", from which " + p.Feeds + " is made"
	}
	if fields := words.KeyOf(p.Fields); fields != "" {
		what += ". Keyed by " + fields
	}
	// Its callers read this, and not the code.
	if m.Open && kind == change.Input {
		then = "Set it so that removing one leaves the others as they are. By default it follows the order of the list."
	}
	return what + ". " + then
}

// merged returns one table for some scopes, and whether they agree on each key that they share.
func (p placer) merged(scopes []*eval.Scope) (table *term.Term, agree bool) {
	var items []*term.Term
	seen := map[string]*term.Term{}
	for _, scope := range scopes {
		for _, line := range p.Lines[scope] {
			switch earlier := seen[line.Key]; {
			case earlier == nil:
				seen[line.Key], items = line.Value, append(items, term.String(line.Key), line.Value)
			case !term.Equal(earlier, line.Value):
				return nil, false
			}
		}
	}
	return term.Object(items...), true
}

// input declares the table as an input, and gives it a value wherever the input called list gets its own.
func (p placer) input(m *facts.Module, list string) *term.Term {
	d := p.define(change.Input, m, list, term.Null())
	var files []string
	byCall, byFile := map[*source.Block][]*eval.Scope{}, map[string][]*eval.Scope{}
	for _, scope := range m.Scopes {
		switch {
		case len(p.Lines[scope]) == 0:
		case scope.Parent != nil && (list == "" || scope.Call.Attrs[list] != nil):
			byCall[scope.Call] = append(byCall[scope.Call], scope)
		default:
			file := fileOf(scope, list)
			if byFile[file] = append(byFile[file], scope); len(byFile[file]) == 1 {
				files = append(files, file)
			}
		}
	}
	for _, file := range files {
		switch lines, agree := p.merged(byFile[file]); {
		case !agree:
			return nil
		case file != "":
			d.Settings = append(d.Settings, change.Setting{File: file, Value: lines})
		case m.Open:
			// Other callers pass other lists, which a default table would not fit. So can a test.
		case m.TestSets(list):
			return nil
		default:
			d.Value = lines
		}
	}
	for _, call := range m.Callers {
		caller := m.Program.Module(call.In.Dir)
		if caller == nil || call.Parts[0].File.JSON {
			continue
		}
		// With no lines to write, a caller needs the table only to offer it to those who give it the list.
		if len(byCall[call.Block]) == 0 && (!m.Open || caller.VariableOf(call.Passes(list)) == nil) {
			continue
		}
		// An example of a published module has no state to keep steady, and the input is optional.
		if m.Open && caller.IsExample() {
			continue
		}
		value := p.argument(caller, call.Block, call.Passes(list), byCall[call.Block])
		if value == nil {
			return nil
		}
		d.Arguments = append(d.Arguments, change.Argument{Call: call, Value: value})
	}
	if !p.Numbers || p.Prefix != "" || p.Key == nil || len(m.Within(p.Key)) > 0 {
		return p.set.Add(d)
	}
	// Modules that are given one list need the same positions, and their caller one input for them all.
	return p.set.AddOnce(d, p.Key)
}

// fileOf returns the variable file in which a table can stand beside a root's input, or "".
func fileOf(scope *eval.Scope, input string) string {
	if scope.Parent != nil || scope.Deployment() == nil {
		return ""
	}
	return scope.Deployment().Values[input].Beside
}

// argument returns what a call passes for the table of the module instances that it makes.
func (p placer) argument(caller *facts.Module, call *source.Block, list *term.Term, children []*eval.Scope) *term.Term {
	byParent := map[*eval.Scope][]*eval.Scope{}
	for _, child := range children {
		byParent[child.Parent] = append(byParent[child.Parent], child)
	}
	outer, agree := p, true
	outer.Lists, outer.Lines = []*term.Term{list}, map[*eval.Scope][]Line{}
	if caller.VariableOf(list) == nil {
		outer.Key = nil
	}
	if list.Has((*term.Term).IsInstance) {
		outer.Lists = append(outer.Lists, caller.Term(call.Repetition().Expr))
	}
	for parent, children := range byParent {
		_, same := p.merged(children)
		agree = agree && same
		for _, child := range children {
			outer.Lines[parent] = append(outer.Lines[parent], p.Lines[child]...)
		}
	}
	if agree {
		return outer.place(caller, true)
	}
	return outer.byInstance(caller, call, p, byParent)
}

// byInstance gives each instance of a call with for_each a table of its own. Under count it would be found by position.
func (p placer) byInstance(caller *facts.Module, call *source.Block, inner placer, byParent map[*eval.Scope][]*eval.Scope) *term.Term {
	if call.ForEach == nil {
		return nil
	}
	// The tables are named after what the call loops over.
	p.Lists = slices.Concat([]*term.Term{caller.Term(call.ForEach.Expr)}, p.Lists)
	p.Type, p.Lines, p.Holds = term.Call("map", p.Type), map[*eval.Scope][]Line{}, words.Singular(p.Noun)+"_"+p.Holds
	for parent, children := range byParent {
		for _, child := range children {
			key, _ := child.Path[len(child.Path)-1].Key.Name()
			lines, _ := inner.merged([]*eval.Scope{child})
			p.Lines[parent] = append(p.Lines[parent], Line{key, lines})
		}
	}
	tables := p.place(caller, false)
	if tables == nil {
		return nil
	}
	return term.Call("try", tables.Index(term.EachKey), term.Null())
}
