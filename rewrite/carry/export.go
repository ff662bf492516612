package carry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// handles holds what callers refer to an instance by, best first.
var handles = []*term.Term{row.Element.Attr("id"), row.Element.Attr("self_link"), row.Element.Attr("arn"), row.Element.Attr("name"), row.Element}

// listing is an output that is made only of converted blocks' instances.
type listing struct {
	output *source.Output
	list   *term.Term
	blocks []*source.Block
	// rank is the place in handles of what it lists, or len(handles) for anything else.
	rank int
}

// Export gives a published module one keyed output for each converted block, beside the output
// that best identifies its instances, so that callers can key their own blocks. It returns their placeholders.
func (c *Carrier) Export(m *facts.Module) (outputs []*term.Term) {
	if !m.Open || !canGainOutput(m) {
		return nil
	}
	served := map[*source.Block]bool{}
	serve := func(l listing, keyed *term.Term) {
		outputs = append(outputs, keyed)
		for _, block := range l.blocks {
			served[block] = true
		}
	}
	var offers []listing
	for _, outputName := range slices.Sorted(maps.Keys(m.Outputs)) {
		l := listing{output: m.Outputs[outputName]}
		l.list = unwrapped(m, m.Term(l.output.Value))
		if !c.gather(&l, m, l.list) || l.rank == len(handles) {
			continue
		}
		// A caller in the repository may need the same output.
		if shared := c.shared[name{m, change.Output, outputName}]; shared != nil {
			serve(l, shared.Map)
		} else {
			offers = append(offers, l)
		}
	}
	slices.SortStableFunc(offers, func(a, b listing) int { return cmp.Or(a.rank-b.rank, len(a.blocks)-len(b.blocks)) })
	for _, l := range offers {
		if slices.ContainsFunc(l.blocks, func(block *source.Block) bool { return served[block] }) {
			continue
		}
		if keyed := c.export(m, l.output, l.list); keyed != nil {
			serve(l, keyed)
		}
	}
	return outputs
}

func (c *Carrier) export(m *facts.Module, output *source.Output, list *term.Term) *term.Term {
	declared := m.OutputBlock(output.Name)
	// What depends_on holds back, a second output would hand out early.
	if declared == nil || declared.File.JSON || declared.Syntax.Body.Attributes["depends_on"] != nil {
		return nil
	}
	description := m.Description(declared)
	if declared.Syntax.Body.Attributes["deprecated"] != nil || strings.Contains(strings.ToLower(description), "deprecated") {
		return nil
	}
	v := c.View(m, list, Nobody)
	if v == nil {
		return nil
	}
	stem := strings.TrimSuffix(output.Name, "_list")
	keyedName := stem + "_by_" + cmp.Or(v.By, "key")
	// Where ids stands beside ids_list, it is the map.
	if m.Outputs[keyedName] != nil || stem != output.Name && m.Outputs[stem] != nil {
		return nil
	}
	// A heredoc is too long to repeat.
	if description == "" || strings.Contains(description, "\n") {
		description = "The same as " + output.Name
	}
	exported := *v
	exported.Map, exported.Keys = c.beside(change.Definition{Kind: change.Output, Module: m, Beside: output.Name}, v, v.Map, v.Keys)
	c.Changes.Of(exported.Map).Name = keyedName
	c.Changes.Of(exported.Map).Comment = words.AsMap(description, "Keyed by "+v.meaning()+".")
	if list == m.Term(output.Value) {
		c.shared[name{m, change.Output, output.Name}] = &exported
	}
	return exported.Map
}

// meaning says what the keys are, after "Keyed by".
func (v *View) meaning() string {
	switch fields := words.KeyOf(v.Fields); {
	case fields != "":
		return fields
	case v.By != "" && v.By != "key":
		return v.By
	default:
		return cmp.Or(v.Described, "the key of each instance")
	}
}

// unwrapped returns a list without what only tidies it, or stands in for it where there are no instances.
func unwrapped(m *facts.Module, list *term.Term) *term.Term {
	call := m.Resolve(list)
	switch inner, guard := facts.OrEmpty(call); {
	case guard != nil:
		return unwrapped(m, inner)
	case slices.Contains([]string{"compact", "tolist", "sort", "distinct"}, call.Function()):
		return unwrapped(m, call.Args[0])
	case slices.Contains([]string{"try", "concat", "coalescelist"}, call.Function()) && len(call.Args) == 2 && isFiller(call.Args[1]):
		return unwrapped(m, call.Args[0])
	default:
		return list
	}
}

// isFiller reports null, "", [] or [""].
func isFiller(t *term.Term) bool {
	if t.Is(term.OpTuple) && len(t.Args) == 1 {
		t = t.Args[0]
	}
	return t.IsNull() || t.IsEmpty() || term.Equal(t, term.String(""))
}

// gather adds the blocks behind a list to l. It reports whether the list is made only
// of converted blocks' instances, here or in a called module.
func (c *Carrier) gather(l *listing, m *facts.Module, list *term.Term) bool {
	if call, output := m.OutputOf(list); call != nil {
		callee := m.Called(call)
		return callee != nil && c.gather(l, callee, callee.Term(output.Value))
	}
	if joined := m.Resolve(list); joined.Function() == "concat" {
		return !slices.ContainsFunc(joined.Args, func(part *term.Term) bool { return !c.gather(l, m, part) })
	}
	block, projection := m.Instances(list)
	if block == nil || c.Converted(m, block) == nil {
		return false
	}
	l.blocks, l.rank = append(l.blocks, block), max(l.rank, rankOf(m, block, projection.Each))
	return true
}

// rankOf returns the place in handles of what is read from each instance, or len(handles) if that is of no use as one.
func rankOf(m *facts.Module, block *source.Block, each *term.Term) int {
	rank := slices.IndexFunc(handles, func(handle *term.Term) bool { return term.Equal(each, handle) })
	if rank < 0 {
		return len(handles)
	}
	// A name that the block only copies is one that callers gave, and mostly the key itself.
	if set := block.Attrs[each.Name]; set != nil && !isComposed(m.Resolve(m.Term(set.Expr))) {
		return len(handles)
	}
	return rank
}

// isComposed reports text that is put together from several parts.
func isComposed(t *term.Term) bool {
	return t.Is(term.OpTemplate) && len(t.Args) > 1 || t.Function() == "format" || t.Function() == "join"
}
