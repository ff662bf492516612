package decide

import (
	"errors"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
)

// This file asks each instance of the module what it shows about a loop.

// scopes returns those that the conversion must suit. It leaves out an example in
// which a guard is unknown until apply, since count does not plan there either.
func (d *Decision) scopes() []*eval.Scope {
	return slices.DeleteFunc(slices.Clone(d.Module.Scopes), func(scope *eval.Scope) bool {
		return facts.IsSample(scope) && slices.ContainsFunc(d.Count.Guards, func(g shape.Guard) bool { return facts.UntilApply(d.Module.Value(scope, g.Term)) })
	})
}

// checkOutputs leaves a block whose instances come from an output that does not exist. No caller's values can mend that.
func checkOutputs(d *Decision) addr.Finding {
	m := d.Module
	for part := range m.Canonical(m.Term(d.Block.Repetition().Expr)).All() {
		if !part.Is(term.OpAttr) {
			continue
		}
		if call := m.BlockOf(part.Args[0]); m.Callee(call) != nil && call.Repetition() == nil && m.Callee(call).Outputs[part.Name] == nil {
			return finding(addr.BrokenModule, "Its instances cannot be evaluated: %s has no output %s.", call.Addr, addr.Quote(part.Name))
		}
	}
	return addr.Finding{}
}

func checkExpansions(d *Decision) addr.Finding {
	if len(d.Module.Scopes) == 0 && !d.Module.Open {
		return finding(addr.ValuesUnknown, "No deployment has an instance of the module, so there are no values to choose a key by.")
	}
	for _, scope := range d.scopes() {
		expansion := scope.Expand(d.Block)
		if errors.Is(expansion.Err, eval.ErrTooManyInstances) {
			return finding(addr.TooManyInstances, "The block has more than %d instances, or its deployment more than %d.", eval.MaxInstances, eval.MaxDeploymentInstances)
		}
		if expansion.Err != nil && !d.Module.MayLack(scope) {
			return finding(addr.BrokenModule, "Its instances cannot be evaluated: %s.", expansion.Err)
		}
		if reason := d.unknown(scope, "The number of instances", firstCause(scope, expansion.Symbol)); reason.Code != "" {
			return reason
		}
	}
	return addr.Finding{}
}

// firstCause follows a count that is unknown because another block's is.
func firstCause(scope *eval.Scope, symbol *eval.Symbol) *eval.Symbol {
	for range scope.Module.Blocks {
		if symbol == nil || len(symbol.Origin.Module) != len(scope.Path) {
			break
		}
		block := scope.Module.Block(symbol.Origin.Block)
		if block == nil || scope.Expand(block).Symbol == nil {
			break
		}
		symbol = scope.Expand(block).Symbol
	}
	return symbol
}

// unknown gives the reason that an unknown value is to leave the loop, if it is one.
func (d *Decision) unknown(scope *eval.Scope, what string, symbol *eval.Symbol) addr.Finding {
	switch {
	case symbol == nil:
		return addr.Finding{}
	case symbol.Cause == eval.UntilApply:
		return finding(addr.UnknownUntilApply, "%s is not known until apply, because of %s.", what, symbol.Origin)
	case d.Module.MayLack(scope):
		return addr.Finding{}
	default:
		return finding(addr.ValuesUnknown, "%s depends on %s, whose value tfeach does not have.", what, symbol.Origin)
	}
}

// rekey pairs each instance with its key, in every scope.
func rekey(d *Decision, rows *Rows) (map[*eval.Scope]Rekeying, addr.Finding) {
	chosen, scopes := rows.Chosen, d.scopes()
	list := "The list"
	if origin := rows.Origins()[0]; origin.IsReference() {
		list = facts.Describe(origin)
	}
	for _, scope := range scopes {
		// Another caller of a published module may switch the block on with such a list.
		symbol := chosen.Unknown[scope]
		matters := !d.isOff(scope) || d.Module.Open && symbol != nil && symbol.Cause == eval.UntilApply
		if !matters || rows.Carried || !chosen.Works() && chosen.Verdict.Code == addr.UnknownUntilApply {
			continue
		}
		if reason := d.unknown(scope, list, symbol); reason.Code != "" {
			return nil, reason
		}
	}
	if !chosen.Works() {
		return nil, chosen.Verdict
	}
	rekeyings := make(map[*eval.Scope]Rekeying, len(scopes))
	for _, scope := range scopes {
		keys, known := rows.in(d, scope)
		switch expansion := scope.Expand(d.Block); {
		case d.isOff(scope):
			rekeyings[scope] = Rekeying{}
		case known && expansion.Known:
			if rekeyings[scope], known = d.pair(scope, expansion.Instances, keys); !known {
				return nil, finding(addr.NoKey, "%s does not have one element for each instance.", list)
			}
		case !d.Module.MayLack(scope):
			return nil, finding(addr.ValuesUnknown, "%s cannot be evaluated in one of the deployments.", list)
		}
	}
	return rekeyings, addr.Finding{}
}

// in returns the rows of one scope, if they are known.
func (r *Rows) in(d *Decision, scope *eval.Scope) ([]key.Row, bool) {
	if r.Lone != nil {
		if lone, known := eval.AsBool(d.Module.Value(scope, r.Lone)); lone || !known {
			return []key.Row{{Key: addr.StringKey(addr.SharedKey)}}, known
		}
	}
	rows, known := r.Chosen.Rows[scope]
	return rows, known
}

// pair gives each instance the key of its row. A filter may have left some rows with no instance.
func (d *Decision) pair(scope *eval.Scope, instances []eval.Instance, rows []key.Row) (r Rekeying, complete bool) {
	if d.ForEach == nil || d.IsBroken() {
		for i, one := range rows {
			if r.New = append(r.New, one.Key); d.ForEach == nil {
				r.Old = append(r.Old, addr.IntKey(i))
			}
		}
		return r, d.IsBroken() || len(rows) == len(instances)
	}
	exists := make(map[addr.Key]bool, len(instances))
	for _, instance := range instances {
		exists[instance.Key] = true
	}
	var elements []cty.Value
	if list := d.Module.Value(scope, d.ForEach.List); eval.IsSequence(list) {
		elements = eval.Values(list)
	}
	for _, one := range rows {
		old := strconv.Itoa(one.Position)
		if d.ForEach.Old != row.Position && one.Position < len(elements) {
			old, _ = facts.Text(facts.At(scope, d.ForEach.Old, elements[one.Position], one.Position))
		}
		if exists[addr.StringKey(old)] {
			r.Old, r.New = append(r.Old, addr.StringKey(old)), append(r.New, one.Key)
		}
	}
	return r, len(r.Old) == len(instances)
}
