// Package decide says which loops convert, by which keys, and what each use of
// a position becomes. It makes no text and calls nothing back: a decision is
// data, and says what it rests on.
package decide

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/carry"
	"github.com/tfeach/tfeach/rewrite/change"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
)

// Positions is what to do where a block uses its position as data.
type Positions string

// The values of --positions.
const (
	// Pin freezes today's positions in a table.
	Pin Positions = "pin"
	// Live keeps reading the element's position in the list.
	Live Positions = "live"
	// Leave leaves the block.
	Leave Positions = "leave"
)

// Policy is what the user and the earlier rounds ask for.
type Policy struct {
	// Numbered converts a plain number.
	Numbered  bool
	Positions Positions
	// PublishValues allows keys from private values.
	PublishValues bool

	// Keys holds the keys that the user chose.
	Keys map[*source.Block]key.Choice
	// Excluded holds the blocks that the user has ruled out, and Leave those that must be left whatever key they could have.
	Excluded, Leave map[*source.Block]addr.Finding
	// Stored holds a block's instances in a state, where a table may have to hold something else than the code gives.
	Stored map[*source.Block]map[*eval.Scope]Stored
}

// Decision is what becomes of one loop.
type Decision struct {
	*loop.Loop
	// Ignored marks a loop that cannot shift, or that the user has ruled out.
	Ignored bool
	// Reason has a code unless the loop is converted.
	Reason addr.Finding
	Notes  []addr.Finding
	// RestsOn holds the terms that decide the keys and their order.
	RestsOn []*term.Term

	// Rows is shared by the loops of a family that have the same instances.
	Rows *Rows
	// Rekeyings has an entry for each scope in which the keys are known.
	Rekeyings map[*eval.Scope]Rekeying
	// Bodies holds the new term of each argument that read the position. A row.Position that remains is the live one.
	Bodies map[*flow.Argument]*term.Term
	// Live holds the reads in the bodies that keep the live position, and InStep those of them whose list the user must edit in step.
	Live, InStep []*loop.Read
	// Tables holds the tables that the bodies read by key.
	Tables []Table
	// Addresses holds the new term for each of the loop's picks that changes.
	Addresses map[*term.Term]*term.Term
}

// Rekeying is the keys of a block's instances before and after, parallel and in list order.
type Rekeying struct{ Old, New []addr.Key }

// Converted reports whether the loop is rewritten.
func (d *Decision) Converted() bool { return d != nil && d.Reason.Code == "" }

func (d *Decision) note(note addr.Finding) {
	if !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

func finding(code addr.Reason, format string, args ...any) addr.Finding {
	return addr.Finding{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Decisions is the result for a program.
type Decisions struct {
	Program *loop.Program
	Changes change.Set
	// Exports holds the new outputs that are written although nothing in the program reads them.
	Exports []*term.Term
	// FromState reports that Policy.Stored has changed a table.
	FromState bool
	byLoop    map[*loop.Loop]*Decision
}

// Of returns the decision on a loop. It returns nil for no loop, and for one that has the chosen key already.
func (ds *Decisions) Of(l *loop.Loop) *Decision { return ds.byLoop[l] }

// decider holds what the families of one program share while they are decided.
type decider struct {
	*Decisions
	Policy
	// applied has the instances in the order of the state. Its changes are not made.
	carrier, applied carry.Carrier
	modules          map[*loop.Module]*memory

	numbering              *numbering
	renumbered, secondPass bool
}

// memory lets the loops of one module that have the same list share its keys and its tables.
type memory struct {
	keys   term.Map[[]*key.Key]
	tables term.Map[*term.Term]
}

// Decide decides every loop.
func Decide(program *loop.Program, policy Policy) *Decisions {
	for {
		dc := &decider{Policy: policy, numbering: &numbering{}}
		if dc.decide(program); dc.renumbered {
			dc = &decider{Policy: policy, numbering: dc.numbering, secondPass: true}
			dc.decide(program)
		}
		leave := dc.reordered()
		if maps.Copy(leave, dc.unsolved()); len(leave) == 0 {
			return dc.Decisions
		}
		maps.Copy(leave, policy.Leave)
		policy.Leave = leave
	}
}

func (dc *decider) view(m *facts.Module, block *source.Block) *carry.View {
	return dc.Of(dc.Program.Module(m.Dir).Loop(block)).view()
}

func (dc *decider) decide(program *loop.Program) {
	dc.Decisions, dc.modules = &Decisions{Program: program, byLoop: map[*loop.Loop]*Decision{}}, map[*loop.Module]*memory{}
	dc.carrier = carry.Carrier{Changes: &dc.Changes, Converted: dc.view}
	dc.applied = carry.Carrier{Changes: &change.Set{}, Converted: dc.appliedView}
	for _, m := range program.Modules {
		dc.modules[m] = &memory{}
		for _, l := range m.Loops {
			if reason := dc.ignores(l); reason.Code != "" {
				dc.byLoop[l] = &Decision{Loop: l, Ignored: true, Reason: reason}
			}
		}
	}
	for _, f := range program.Families(func(l *loop.Loop) bool { return dc.Of(l) == nil }) {
		dc.decideFamily(f)
	}
	for _, m := range program.Modules {
		dc.Exports = append(dc.Exports, dc.carrier.Export(m.Module)...)
	}
}

func (dc *decider) ignores(l *loop.Loop) addr.Finding {
	if l.Count.IsToggle() {
		return finding(addr.Toggle, "The count is 0 or 1.")
	}
	if l.ForEach != nil && l.ForEach.Keyed && l.Module.IsMap(l.ForEach.List) {
		return finding(addr.NoKey, "Its keys are those of a map. Change them there, and `tfeach moves` writes the moves.")
	}
	return dc.Excluded[l.Block]
}
