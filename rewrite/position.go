package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/eval"
)

// purpose is what a use of the position is for.
type purpose uint8

const (
	// data puts the position itself into a value.
	data purpose = iota
	// ownElement reads the element that the key is made from.
	ownElement
	// ownKey is the key itself.
	ownKey
	// sibling reads the instance with the same key in another block.
	sibling
	// parallel reads another list that is edited in step.
	parallel
)

// treatment says how one use is rewritten.
type treatment struct {
	purpose purpose
	// steps is what an ownElement takes from the element.
	steps string
	// text replaces the read of a sibling.
	text string
	// whole is what an ownKey replaces.
	whole expression
	// leftKin is a block that it reads by position, and that keeps count.
	leftKin *config.Block
}

// member is a block whose instances a list holds, and what is read from each.
type member struct {
	block *config.Block
	steps hcl.Traversal
}

// siblingsIn reads a list of instances, or several joined by concat or coalescelist, of which
// one is usually empty. fallback is a last constant element, such as the "" of concat(R[*].id, [""]).
func (u *unit) siblingsIn(list expression) (members []member, fallback expression) {
	lists := []expression{list}
	if name, args := callOf(u.resolve(list)); name == "concat" || name == "coalescelist" {
		lists = args
		if last, ok := unwrap(args[len(args)-1]).(*hclsyntax.TupleConsExpr); ok && len(last.Exprs) == 1 && len(last.Exprs[0].Variables()) == 0 {
			lists, fallback = args[:len(args)-1], last.Exprs[0]
		}
	}
	for _, list := range lists {
		block, steps := u.instancesOf(list)
		// Only a direct read of a block keyed by position goes by its keys.
		if _, direct := wholeBlock(list); block == nil || block.Count == nil && (!direct || u.jobs[block] == nil || u.jobs[block].origin != positional) {
			return nil, nil
		}
		members = append(members, member{block, steps})
	}
	return members, fallback
}

// sharesKeys reports that two converted blocks give each position the same key.
func (j *job) sharesKeys(other *job) bool {
	return other != nil && j.unit.sameList(j.source, other.source) && slices.Equal(j.choice.parts, other.choice.parts) &&
		(other.source.limit == "" || other.source.limit == j.source.limit)
}

func (j *job) treat(use use) treatment {
	if t, ok := j.treatNumbered(use); ok {
		return t
	}
	r := use.read
	if r == nil {
		return treatment{}
	}
	if !r.shared() {
		if r.passes && !r.wraps {
			return treatment{purpose: parallel}
		}
		return treatment{}
	}
	if factor := j.factorRead(r); factor != nil {
		if t, ok := j.treatElement(r, factor); ok && factor.mapping == nil {
			t.steps = "." + factor.iterator + t.steps
			return t
		}
		return j.treatParallel(r)
	}
	if r.direct {
		if t, ok := j.treatElement(r, j.source); ok {
			return t
		}
		if text, ok := j.siblingText(r); ok {
			return treatment{purpose: sibling, text: text}
		}
	}
	if !r.passes || j.wraps(r) {
		return treatment{}
	}
	return j.treatParallel(r)
}

func (j *job) treatElement(r *read, s *source) (treatment, bool) {
	u := j.unit
	if s.mapping != nil {
		for function, purpose := range map[string]purpose{"keys": ownKey, "values": ownElement} {
			if m := argumentOf(u.resolve(r.list), function); m != nil && u.identity(m) == u.identity(s.mapping) {
				return treatment{purpose: purpose, whole: r.expr}, true
			}
		}
		return treatment{}, false
	}
	list := u.identity(s.list.expr)
	if u.identity(r.list) == list || u.code(r.list).id() == s.list.id() {
		return treatment{purpose: ownElement}, true
	}
	if p := u.project(r.list); u.identity(p.base) == list {
		return treatment{purpose: ownElement, steps: stepsText(p.steps)}, true
	}
	return treatment{}, false
}

// siblingText returns the keyed spelling of a read of blocks that share this one's keys.
func (j *job) siblingText(r *read) (string, bool) {
	members, fallback := j.unit.siblingsIn(r.list)
	var texts []string
	for _, m := range members {
		other := j.unit.converted(m.block)
		// Joined lists line up only where each is empty or whole.
		if !j.sharesKeys(other) || (len(members) > 1 || fallback != nil) && other.source.limit != j.source.limit {
			return "", false
		}
		texts = append(texts, m.block.Addr.String()+"[each.key]"+stepsText(m.steps))
	}
	if fallback != nil {
		texts = append(texts, j.unit.code(fallback).text)
	}
	if len(texts) > 1 {
		return "try(" + strings.Join(texts, ", ") + ")", true
	}
	return strings.Join(texts, ""), len(texts) == 1
}

// wraps reports that a read by position runs past the end of a list with several elements, or may.
func (j *job) wraps(r *read) bool {
	list := r.list
	if name, args := callOf(j.unit.resolve(list)); name == "concat" && len(args) == 2 {
		// concat(L, [""]) pads an empty list.
		if pad, ok := unwrap(args[1]).(*hclsyntax.TupleConsExpr); ok && len(pad.Exprs) == 1 && len(j.unit.values(args[0])) > 0 {
			list = args[0]
		}
	}
	return r.wraps && slices.ContainsFunc(j.unit.Scopes, func(scope *eval.Scope) bool {
		value, err := scope.Eval(list, eval.Instance{})
		instances := scope.Expand(j.Block).Instances
		if err != nil || !eval.IsSequence(value) || eval.Len(value) <= 1 || eval.Len(value) >= len(instances) {
			return false
		}
		last, err := scope.Eval(r.index, instances[len(instances)-1])
		index, known := eval.AsInt(last)
		return err != nil || !known || index >= eval.Len(value) || j.origin == positional
	})
}

// treatParallel tells a list that the user edits in step from one that they cannot.
func (j *job) treatParallel(r *read) treatment {
	u := j.unit
	for _, block := range u.blocksIn(r.list) {
		several := func(scope *eval.Scope) bool {
			expansion := scope.Expand(block)
			return !j.isOff(scope) && (!expansion.Known || len(expansion.Instances) > 1) && j.indexVaries(r, scope)
		}
		switch {
		case block.Count != nil && !u.shapeOf(block.Count.Expr).isToggle():
			if u.converted(block) == nil && block != j.Block && (u.Unseen || slices.ContainsFunc(u.Scopes, several)) {
				return treatment{leftKin: block}
			}
		case block.Addr.Mode == addr.Data && block.ForEach == nil && !u.reach(j.source.list.expr)[block.Addr.String()]:
			if name, _ := callOf(u.resolve(r.list)); name != "" || traversalOf(u.resolve(r.list)) != nil {
				return treatment{}
			}
		}
	}
	return treatment{purpose: parallel}
}

// indexVaries reports that a read's index is not the same for all instances.
func (j *job) indexVaries(r *read, scope *eval.Scope) bool {
	instances := scope.Expand(j.Block).Instances
	if r.direct || len(instances) < 2 {
		return true
	}
	first, _ := scope.Eval(r.index, instances[0])
	last, _ := scope.Eval(r.index, instances[len(instances)-1])
	return !r.passes || !eval.Same(first, last)
}

// treatUses decides each use, and gives a reason where the position cannot be kept.
func (j *job) treatUses() addr.Finding {
	u := j.unit
	j.treatments = make([]treatment, len(j.uses))
	var weighty, dependent []string
	var kin *config.Block
	for i, use := range j.uses {
		t := j.treat(use)
		if reason := checkPlace(use); reason.Code != "" {
			return reason
		}
		if j.treatments[i] = t; t.purpose != data || j.isNumbered() || use.place == trigger {
			continue
		}
		name := strings.Join(use.names(), ".")
		if other := u.jobs[t.leftKin]; other != nil && other.Reason.Code == addr.Excluded {
			j.note(finding(addr.SplitFamily, "%s is not selected and keeps count, so %s still follows the position.", t.leftKin.Addr, name))
			continue
		}
		if !cosmetic(use.names()) && !slices.Contains(weighty, name) {
			if weighty = append(weighty, name); t.leftKin != nil {
				kin = t.leftKin
			}
		}
		if !slices.Contains(dependent, name) {
			dependent = append(dependent, name)
		}
	}
	if len(weighty) > 0 && u.plan.Positions == Leave {
		reason := finding(addr.PositionDependent, "The position is data in %s.", strings.Join(weighty, ", "))
		if kin != nil {
			reason.Message += " It picks an instance of " + kin.Addr.String() + ", which keeps count."
		}
		return reason
	}
	if len(dependent) > 0 && u.plan.Positions == Pin {
		if reason := j.pin(); reason.Code == "" || len(weighty) > 0 {
			return reason
		}
	}
	for _, name := range dependent {
		j.note(finding(addr.PositionDependent, "%s still follows the position.", name))
	}
	return addr.Finding{}
}

func (j *job) note(note addr.Finding) {
	if !slices.Contains(j.Notes, note) {
		j.Notes = append(j.Notes, note)
	}
}

// pin freezes the position of each key. One table serves every instance of the module.
func (j *job) pin() addr.Finding {
	if j.unit.Unseen {
		reason := finding(addr.PositionDependent, "The position is data, and the positions that callers have are out of sight.")
		reason.Next = "Pass --positions live."
		return reason
	}
	pins := map[addr.Key]int{}
	for _, rekeying := range j.Rekeyings {
		for i, key := range rekeying.New {
			position := positionOf(rekeying.Old[i])
			if earlier, seen := pins[key]; seen && earlier != position {
				reason := finding(addr.DeploymentsDisagree, "One key has different positions in two instances of the module, so no one table pins it.")
				reason.Next = "Pass --positions live."
				return reason
			}
			pins[key] = position
		}
	}
	j.pins = pins
	return addr.Finding{}
}

// checkTriggers gives a reason if replace_triggered_by picks an instance that has another key.
func (j *job) checkTriggers() addr.Finding {
	for i, use := range j.uses {
		if use.place == trigger && j.treatments[i].purpose != sibling {
			reason := finding(addr.RestrictedReference, "replace_triggered_by picks an instance by position, of a block that does not get the same keys.")
			reason.Next = "Convert both blocks with the same key."
			return reason
		}
	}
	return addr.Finding{}
}

// checkPlace refuses a use where each.value cannot be read.
func checkPlace(use use) addr.Finding {
	switch {
	case use.place == destroying:
		return finding(addr.RestrictedReference, "A provisioner that runs on destroy reads the position, and could read only each.key.")
	case slices.Contains(use.node.bound, "each"):
		return finding(addr.RestrictedReference, "An iterator named each would hide the block's own (%s).", use.where())
	}
	return addr.Finding{}
}
