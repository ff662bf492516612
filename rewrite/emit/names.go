package emit

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/decide"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// This file names the new locals, inputs and outputs.

// noun names one element of a loop's list in the user's words.
func (m *module) noun(d *decide.Decision) string {
	rows := d.Rows
	switch {
	case rows.Made != nil && rows.Made.Name != "":
		return words.Singular(rows.Made.Name)
	case rows.Made != nil || rows.Lone != nil || rows.Numbered:
		return m.madeNoun(d)
	case words.NameOf(rows.Written) != "":
		return words.Element(words.NameOf(rows.Written))
	default:
		return m.blockNoun(d)
	}
}

// madeNoun names the instances after the local that counted them, or else after their block.
func (m *module) madeNoun(d *decide.Decision) string {
	if size := d.Count.Size; size.Is(term.OpLocal) || size.Is(term.OpVariable) {
		if counted := words.Counted(size.Name); counted != "" {
			return words.Singular(counted)
		}
	}
	return m.blockNoun(d)
}

func (m *module) blockNoun(d *decide.Decision) string {
	return words.OfBlock(d.Block.Addr, m.HasNamesake(d.Block))
}

// keysName names the keys in order. An input that is only put behind its guards keeps its name, as people write it.
func (m *module) keysName(d *decide.Decision) (name, other string) {
	rows, own := d.Rows, words.Singular(words.OfInstances(d.Block.Addr))
	switch {
	case rows.Made != nil && rows.Made.Name == "" && rows.Lone == nil:
		// A list that tfeach puts together has the shorter name.
		return m.blockNoun(d) + "_keys", ""
	case rows.Key != row.Element || rows.Made != nil || rows.Lone != nil || rows.Map != nil:
		return m.noun(d) + "_keys", own + "_keys"
	case strings.HasSuffix(own, rows.Iterator):
		return words.Plural(m.noun(d)), own + "_keys"
	default:
		return words.Plural(m.noun(d)), own + "_" + words.Plural(rows.Iterator)
	}
}

// listName names the instances in order. A name that an input has would suggest the input's elements.
func (m *module) listName(d *decide.Decision) (name, other string) {
	name = words.OfInstances(d.Block.Addr)
	if m.Variables[name] != nil {
		name = "ordered_" + name
		return name, ""
	}
	return name, "ordered_" + name
}

type slot struct {
	dir, name string
	kind      change.Kind
}

// nameAll gives each definition the name that it would like, or else its other name, or else one with a number.
// Where several would like one name, none gets it, so that they read alike.
func (p *printer) nameAll() {
	wanted, taken := map[slot]int{}, map[slot]bool{}
	for _, d := range p.definitions {
		wanted[slot{d.Module.Dir, d.Name, d.Kind}]++
	}
	for _, d := range p.definitions {
		free := func(name string) bool { return !taken[slot{d.Module.Dir, name, d.Kind}] && !p.declares(d, name) }
		name := d.Name
		if wanted[slot{d.Module.Dir, name, d.Kind}] > 1 || !free(name) {
			name = cmp.Or(d.OtherName, name)
		}
		if !hclsyntax.ValidIdentifier(name) {
			name = "_" + strings.Join(words.Split(name), "_")
		}
		p.names[d] = name
		for n := 2; !d.Replaces && !free(p.names[d]); n++ {
			p.names[d] = name + "_" + strconv.Itoa(n)
		}
		taken[slot{d.Module.Dir, p.names[d], d.Kind}] = true
	}
}

// declares reports that the user's own code has a definition of that kind and name, and keeps it.
func (p *printer) declares(d *change.Definition, name string) bool {
	switch m := d.Module; d.Kind {
	case change.Input:
		return m.Variables[name] != nil
	case change.Output:
		return m.Outputs[name] != nil
	default:
		return m.Locals[name] != nil && !p.gone[p.locals[p.draft.modules[m.Dir]][name]]
	}
}
