package emit

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
)

// A resource that reads one instance by its position needs no list of them all:
//
//	aws_subnet.public[0].id                  aws_subnet.public[var.zones[0]].id
//	element(aws_subnet.public[*].id, n)      aws_subnet.public[element(var.zones, n)].id

// pick returns the keyed spelling of such a read, or nil.
func (m *module) pick(at loop.Site) *term.Term {
	t := at.Term
	if !t.Is(term.OpIndex) && (t.Function() != "element" || len(t.Args) != 2) {
		return nil
	}
	block, each := t.Args[0], term.Item
	if block.Is(term.OpSplat) {
		block, each = block.Args[0], block.Args[1]
	}
	d := m.decisionOn(block)
	if start, _ := each.Path(); d == nil || d.ForEach != nil || !start.Is(term.OpItem) || !needsNoFilter(at) {
		return nil
	}
	// A position from elsewhere may be unknown here, and nothing could then check that the same instance is read.
	position := t.Args[1]
	if slices.ContainsFunc(m.Within(position), func(name *term.Term) bool { return !name.IsInstance() }) {
		return nil
	}
	// A longer key would be written twice.
	if start, _ := d.Rows.Key.Path(); start != row.Element || d.Rows.Lone != nil {
		return nil
	}
	// Where a guard is off there was no instance to read, so the list needs none.
	list := m.current(loop.Site{Term: m.listOf(d).Elements()})
	picked := list.Index(position)
	if !t.Is(term.OpIndex) {
		picked = term.Call("element", list, position)
	}
	return each.Substitute(term.Item, block.Index(d.Rows.Key.Substitute(row.Element, picked)))
}

// needsNoFilter reports a site that can read instances by a computed key. -refresh-only and -target evaluate locals, outputs,
// data sources, a call's inputs and conditions while an instance is missing, but not a resource's own arguments.
// Before Terraform 1.6, try() around such a read is unknown while any instance of the block has an unknown attribute.
func needsNoFilter(at loop.Site) bool {
	inResource := at.Argument != nil && at.Owner != nil && at.Owner.Addr.Mode == addr.Managed
	return inResource && at.Place == flow.Anywhere && at.Path[0] != "lifecycle" && !at.IsTried()
}
