package moves

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/statemove"
)

// move is a change of key that the existing moved blocks do not make.
type move struct {
	b *block
	// The state has the instance at from, and the trail of moved blocks takes it to reached.
	from, reached, to addr.Key
	trail             []*statement
	// rightSoFar reports that the instance was made for the key that it has reached.
	rightSoFar bool
}

// result turns the matchings into moves and findings.
func (m *matcher) result() *Result {
	r := &Result{Deployment: m.Deployment, matcher: m, Left: map[BlockID]addr.Finding{}, Notes: map[BlockID][]addr.Finding{}}
	r.collect(m.modules[0])
	if m.Rekeyed == nil {
		for _, call := range m.uninstalled {
			r.leave(call, r.finding(addr.Unmatched, "%s is not installed, so its indexed instances could not be looked at.", call.Block).
				WithNext("Run init, so that the module is installed in the version that the call asks for."))
		}
	}
	r.describeBlocks()
	r.accountForTheRest()
	if m.Rekeyed == nil && m.OtherStates != "" && m.opts.Style.UsesBlocks() && len(r.moves) > 0 {
		r.leaveVarying()
	}
	// Only the pairs are needed from here on, and values and traits are most of the memory.
	m.view = nil
	for _, in := range m.modules {
		for _, b := range in.blocks {
			b.problem.Wanted, b.problem.Stored, b.relations = nil, nil, relations{}
			b.alone, b.matching, b.known = statemove.Matching{}, statemove.Matching{Mismatch: b.matching.Mismatch}, nil
		}
	}
	return r
}

func (r *Result) collect(in *module) {
	m := r.matcher
	for _, code := range in.Blocks {
		for _, child := range in.entered[code.Addr] {
			r.collect(child)
		}
		if b := in.blocks[code.Addr]; b != nil && !b.kept && code.Addr.HasState() && (m.Rekeyed != nil || m.opts.Selects(in.Module, code)) {
			b.moving, r.blocks = true, append(r.blocks, b)
			r.add(b)
		}
	}
}

// add records the moves of one block in one module instance, and what becomes of the instances that get none.
func (r *Result) add(b *block) {
	converting := r.Deployment.Rekeyed != nil
	var moves []move
	for _, pair := range b.matching.Pairs {
		if reached, trail := b.follow(pair.Stored.Key); reached != pair.Wanted.Key {
			moves = append(moves, move{b, pair.Stored.Key, reached, pair.Wanted.Key, trail, converting || pair.Stored.Keyed})
		}
	}
	// Instances that were made for their keys need nothing, unless they have moves.
	inPlace := !converting && len(moves) == 0 && !slices.ContainsFunc(b.problem.Stored, func(stored statemove.Candidate) bool { return !stored.Keyed })
	if why, ok := r.whyNot(b, moves); ok && !inPlace {
		b.refused = true
		r.leave(b.id(), why)
		if !converting {
			r.note(b.id(), addr.Unmatched, "No move was planned for %s.", b.names(b.unplaced()))
		}
		return
	}
	r.moves = append(r.moves, moves...)
	r.explain(b, moves)
	if other := r.Deployment.OtherStates; converting && other != "" && !r.matcher.opts.Style.UsesBlocks() &&
		!slices.ContainsFunc(r.Notes[b.id()], func(note addr.Finding) bool { return note.Code == addr.MovesNeeded }) {
		r.note(b.id(), addr.MovesNeeded, "Run tfeach moves in each state that has no script. %s", other)
	}
	if b.unevaluated && len(b.holds) > 0 {
		r.note(b.id(), addr.ValuesUnknown, "The keys of %s cannot be evaluated, so its instances were not checked.", b.name(addr.Key{}))
	} else if len(b.matching.Left) > 0 {
		r.noteKeyless(b, inPlace)
	}
}

// unplaced returns the stored keys that the code does not declare or, failing those, all of them.
func (b *block) unplaced() []addr.Key {
	if keys := slices.DeleteFunc(b.storedKeys(), func(key addr.Key) bool { return b.declares[key] }); len(keys) > 0 {
		return keys
	}
	return b.storedKeys()
}

// noteKeyless reports the stored instances that get no key.
func (r *Result) noteKeyless(b *block, inPlace bool) {
	left, unclaimed := b.matching.Left, len(b.matching.Pairs) < len(b.keys)
	switch {
	case r.Deployment.Rekeyed != nil, r.matcher.opts.AllowDestroy, inPlace && !unclaimed:
		r.note(b.id(), addr.WillDestroy, "The list no longer has an element for %s, which the next apply destroys.", b.names(left))
		for _, key := range left {
			if b.code.Addr.Mode == addr.Call {
				r.Destroys += len(r.matcher.state.inside(b.in.stored.Child(b.code.Addr.Name, key)))
			} else {
				r.Destroys++
			}
		}
	default:
		finding := r.finding(addr.Unmatched, "No single key fits %s, which the next apply would destroy.", b.names(left))
		if finding.Fix = addr.FixAllowDestroy; unclaimed {
			finding.Next = "If you know its new key, add a moved block for it."
		}
		r.Notes[b.id()] = append(r.Notes[b.id()], finding)
	}
}

// noteReplaced reports what stopped a plan whose moves are right. It names no key, since one may be private.
func (r *Result) noteReplaced(instances []addr.Instance) {
	var names []string
	for _, instance := range instances {
		names = append(names, instance.WithoutKeys().String())
	}
	if len(names) > 0 {
		id := BlockID{Dir: r.Deployment.Folder.Dir}
		r.Notes[id] = append(r.Notes[id], r.finding(addr.StillReplaced, "The moves are right, but the plan replaces instances of %s, whose arguments differ from the state.",
			sets.Enumerate(sets.Sorted(names))).WithNext("If such an argument reads a table of pinned positions, give this deployment a table that holds what its state has."))
	}
}

var secrecyWords = map[addr.Reason]string{addr.SensitiveKey: "sensitive", addr.PrivateValues: "kept out of git"}

// whyNot returns the reason, if there is one, why a block's pairs cannot become moves.
func (r *Result) whyNot(b *block, moves []move) (addr.Finding, bool) {
	name := b.name(addr.Key{})
	switch {
	case b.failure != nil && len(b.holds) > 0:
		return r.finding(addr.ValuesUnknown, "The keys of %s cannot be evaluated: %s.", name, b.failure), true
	case b.unevaluated && len(b.holds) > 0:
		return r.finding(addr.ValuesUnknown, "The keys of %s cannot be evaluated, so its instances cannot be matched to the state.", name), true
	case b.in.unmoved != "":
		return r.finding(addr.StateMismatch, "%s has gained or lost count or for_each, and the state still has its old instances.", b.in.unmoved).
			WithNext("Get that change into the state first: by an apply, the script of an earlier run, or tfeach moves."), true
	case b.matching.Mismatch && len(b.keys) == 0:
		return r.finding(addr.StateMismatch, "The values give %s no instances, and the state has %d.", name, len(b.matching.Left)), true
	case b.matching.Mismatch:
		return r.finding(addr.StateMismatch, "No instance of %s in the state fits the values, so it was applied with others.", name), true
	case b.lostLeader != nil:
		return r.finding(addr.StateMismatch, "%s follows %s, which keeps its count and is not in the state as the values have it.", name, b.lostLeader.name(addr.Key{})).
			WithNext("Convert the two blocks together, or apply the pending change first."), true
	case len(moves) > 0 && b.secrecy != "":
		finding := r.finding(b.secrecy, "The moves of %s would spell out keys that are %s.", name, secrecyWords[b.secrecy])
		if b.secrecy == addr.PrivateValues {
			finding.Fix = addr.FixPublishValues
		}
		return finding, true
	}
	leaving := make(map[addr.Key]bool, len(moves))
	for _, move := range moves {
		leaving[move.from] = true
	}
	for _, move := range moves {
		if finding, ok := r.whyNotMove(move, leaving); ok {
			return finding, true
		}
	}
	return addr.Finding{}, false
}

// whyNotMove is whyNot for one move. leaving holds the sources of all the block's moves.
func (r *Result) whyNotMove(move move, leaving map[addr.Key]bool) (addr.Finding, bool) {
	b, state, style := move.b, r.Deployment.State, r.matcher.opts.Style
	from, to := b.name(move.from), b.name(move.to)
	switch {
	case r.Deployment.Rekeyed != nil && b.declares[move.reached]:
		return r.finding(addr.MoveConflict, "%s would move to %s while another instance takes its old key, which the engine cannot follow.", from, move.to).
			WithNext("Choose a key that does not look like a position."), true
	case b.holds[move.to] && !leaving[move.to]:
		return r.finding(addr.MoveConflict, "The state has both %s and %s.", from, to), true
	case style != InState && b.holds[move.to], style.UsesBlocks() && b.declares[move.from]:
		return r.finding(addr.MoveConflict, "The instance at %s belongs at %s. Its key is in use, so only the state itself can be put right.", from, to).
			WithNext("Run tfeach moves --apply."), true
	case b.code.Addr.Mode == addr.Call && state.Garbles(move.to):
		return r.finding(addr.EngineTooOld, "Terraform %s wrote the state, and could not read it again with %s in it.", state.Writer, to).
			WithNext("Choose another key, or apply with Terraform 1.3 or later first."), true
	}
	return addr.Finding{}, false
}

// explain notes the pairs that the order of the list does not account for.
func (r *Result) explain(b *block, moves []move) {
	moving := make(map[addr.Key]bool, len(moves))
	var misled []string
	for _, move := range moves {
		if moving[move.from] = true; !move.followsOn() {
			misled = append(misled, b.name(move.from))
		}
	}
	if len(misled) > 0 {
		r.note(b.id(), addr.MatchedByState, "The moved blocks give %s another key than the state shows.", sets.Enumerate(misled))
	}
	var shifted, differing []string
	for _, pair := range b.matching.Pairs {
		switch {
		case pair.Basis == statemove.ByDefault && b.secrecy == "":
			differing = append(differing, b.name(pair.Stored.Key)+" as "+pair.Wanted.Key.String())
		case pair.Basis == statemove.ByDefault:
			differing = append(differing, b.name(pair.Stored.Key))
		case moving[pair.Stored.Key] && (pair.Stored.Keyed || pair.Shifted() && !b.problem.Unordered):
			shifted = append(shifted, b.name(pair.Stored.Key)+" is "+pair.Wanted.Key.String())
		}
	}
	if len(shifted) > 0 {
		r.note(b.id(), addr.MatchedByState, "The list is not as it was at the last apply: the state shows that %s.", sets.Enumerate(shifted))
	}
	if len(differing) > 0 {
		r.note(b.id(), addr.MatchedByState, "What the state has matches no element, so the position was kept and the next apply changes %s.", sets.Enumerate(differing))
	}
}

// leaveVarying leaves the blocks whose keys could be others in a state that was not found.
func (r *Result) leaveVarying() {
	elsewhere := viewOf(r.Deployment.Elsewhere(eval.Env{Callee: r.Deployment.Callee}))
	reasons, seen := map[BlockID]addr.Finding{}, map[*block]bool{}
	for _, move := range r.moves {
		b := move.b
		if !seen[b] && !slices.Equal(keysOf(elsewhere.expand(b.in.path, b.code)), keysOf(r.matcher.view.expand(b.in.path, b.code))) {
			reasons[b.id()] = addr.Finding{
				Code:    addr.StateUnavailable,
				Message: "The keys come from a root variable or the workspace, and moved blocks would reach every deployment of the root. " + r.Deployment.OtherStates,
				Fix:     addr.FixStateMv,
			}
		}
		seen[b] = true
	}
	r.withdraw(reasons)
}

// withdraw leaves blocks in every module instance, and drops their moves and those inside them.
func (r *Result) withdraw(reasons map[BlockID]addr.Finding) {
	for _, b := range r.blocks {
		if why, ok := reasons[b.id()]; ok {
			b.refused = true
			r.leave(b.id(), why)
		}
	}
	dropped := map[BlockID][]string{}
	r.moves = slices.DeleteFunc(r.moves, func(move move) bool {
		if move.b.refused {
			dropped[move.b.id()] = append(dropped[move.b.id()], move.b.name(move.from))
		}
		return move.b.stays()
	})
	for id, names := range dropped {
		if r.Deployment.Rekeyed == nil {
			r.note(id, addr.Unmatched, "No move was written for %s.", sets.Enumerate(names))
		}
	}
}

// stays reports that the block gets no moves, or is inside a call that gets none.
func (b *block) stays() bool {
	for in := b.in; in.parent != nil; in = in.parent {
		if call := in.parent.blocks[in.path[len(in.path)-1].Call()]; call != nil && call.refused {
			return true
		}
	}
	return b.refused
}

func (b *block) names(keys []addr.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = b.name(key)
	}
	return sets.Enumerate(names)
}

// leave records the first reason why a block gets no moves.
func (r *Result) leave(id BlockID, why addr.Finding) {
	if _, left := r.Left[id]; !left {
		r.Left[id] = why
	}
}

func (r *Result) note(id BlockID, code addr.Reason, format string, args ...any) {
	r.Notes[id] = append(r.Notes[id], r.finding(code, format, args...))
}

func (r *Result) finding(code addr.Reason, format string, args ...any) addr.Finding {
	sentence := strings.TrimSuffix(fmt.Sprintf(format, args...), ".")
	if label := r.label(); label != "." {
		sentence += " (deployment " + label + ")"
	}
	return addr.Finding{Code: code, Message: sentence + "."}
}

// label names the deployment in a message.
func (r *Result) label() string {
	name, dir := r.Deployment.Name, fspath.Relative(r.matcher.opts.Base, r.Deployment.Folder.Dir)
	switch {
	case name == "":
		return dir
	case dir == ".":
		return name
	default:
		return name + " of " + dir
	}
}
