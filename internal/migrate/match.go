package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/statemove"
)

// rekeyed returns the rekeying of a block in the module instance at path, which
// has the new keys. It reports false for a block that is not converted.
type rekeyed func(path addr.Module, b rewrite.BlockID) (rewrite.Rekeying, bool)

// movePlan is the moves of one deployment.
type movePlan struct {
	d *deployment
	// moves start from the state as existing moved blocks leave it.
	moves  []addr.Move
	vetoes map[rewrite.BlockID]addr.Finding
	notes  map[rewrite.BlockID][]addr.Finding
	// destroys counts the resource instances that the will-destroy notes stand for.
	destroys int

	// planned is parallel to moves.
	planned []plannedMove
	// sites holds every module instance of the configuration.
	sites   []*site
	planner *planner
}

// plannedMove is a change of key, with the block and module instance that it is for.
type plannedMove struct {
	site     *site
	block    addr.Block
	from, to addr.Key
}

func (m plannedMove) id() rewrite.BlockID {
	return rewrite.BlockID{Dir: m.site.module.Dir, Block: m.block}
}

// under returns the move with a path for its module instance, which has an old one and a new one.
func (m plannedMove) under(path addr.Module) addr.Move {
	at := addr.Instance{Module: path, Block: m.block}
	return addr.Move{From: at.WithKey(m.from), To: at.WithKey(m.to)}
}

// planMoves plans the moves of one deployment of the configuration in after.
// With a nil rk nothing is being converted, and it plans for each block that
// has for_each while its state has positions.
func (r *run) planMoves(d *deployment, after *modules, rk rekeyed) *movePlan {
	plan := r.newPlanner(d, after, rk, nil).plan()
	// A block can learn from one anywhere in the deployment, and what it learns changes its followers.
	if kin := plan.planner.kinship(); kin != nil {
		plan = r.newPlanner(d, after, rk, kin).plan()
	}
	return plan
}

func (p *planner) plan() *movePlan {
	plan := &movePlan{d: p.d, vetoes: map[rewrite.BlockID]addr.Finding{}, notes: map[rewrite.BlockID][]addr.Finding{}, planner: p}
	plan.walk(p.locate(nil))
	return plan
}

func (plan *movePlan) walk(at *site) {
	p := plan.planner
	plan.sites = append(plan.sites, at)
	for _, block := range at.module.Blocks {
		if !block.Addr.HasState() {
			continue
		}
		if block.Addr.Mode == addr.Call {
			for _, key := range p.callKeys(at, block) {
				if child := p.locate(at.path.Child(block.Addr.Name, key)); child.module != nil {
					plan.walk(child)
				} else if p.rk == nil && child.deployed && slices.ContainsFunc(p.inside(child.stored), hasIndex) {
					plan.veto(rewrite.BlockID{Dir: at.module.Dir, Block: block.Addr}, addr.Unmatched, "Run init, so that the module is installed in the version that the call asks for.",
						"%s is not installed, so its indexed instances could not be looked at.", block.Addr)
				}
			}
		}
		if s := p.subject(at, block); s != nil && (p.rk != nil || p.run.selects(at.module, block)) {
			plan.add(s, p.match(s))
		}
	}
}

func hasIndex(instance addr.Instance) bool {
	_, ok := instance.Key.Index()
	return ok || slices.ContainsFunc(instance.Module, func(step addr.Step) bool { return hasIndex(addr.Instance{Key: step.Key}) })
}

// add turns the matching of one block in one module instance into moves and findings.
func (plan *movePlan) add(s *subject, matching *statemove.Matching) {
	left, allowed := matching.Left, plan.allows(s, matching)
	if allowed {
		for _, pair := range matching.Pairs {
			plan.move(s, pair)
		}
		plan.explain(s, matching.Pairs)
		if p := plan.planner; p.rk != nil && p.d.Hidden != "" && !p.run.usesBlocks() &&
			!slices.ContainsFunc(plan.notes[s.id()], func(note addr.Finding) bool { return note.Code == addr.MovesNeeded }) {
			plan.note(s.id(), addr.MovesNeeded, "Run tfeach moves in each state that has no script. %s", p.d.Hidden)
		}
	} else {
		left = s.storedKeys()
	}
	switch {
	case len(left) == 0:
	case plan.planner.rk == nil && !allowed:
		plan.note(s.id(), addr.Unmatched, "No move was planned for %s.", s.names(left))
	case plan.planner.rk == nil:
		plan.note(s.id(), addr.Unmatched, "No single key fits %s.", s.names(left))
	case len(left) == len(matching.Left) && !matching.Mismatch && !s.unevaluated:
		plan.note(s.id(), addr.WillDestroy, "The list no longer has an element for %s, which the next apply destroys.", s.names(left))
		for _, key := range left {
			if s.block.Addr.Mode == addr.Call {
				plan.destroys += len(plan.planner.inside(s.site.stored.Child(s.block.Addr.Name, key)))
			} else {
				plan.destroys++
			}
		}
	}
}

// allows reports whether the pairs can become moves, and records a veto if not.
func (plan *movePlan) allows(s *subject, matching *statemove.Matching) bool {
	switch {
	case s.unevaluated:
		return plan.veto(s.id(), addr.ValuesUnknown, "", "The keys of %s cannot be evaluated, so its instances cannot be matched to the state.", s.name(addr.Key{}))
	case s.site.unmoved != "":
		return plan.veto(s.id(), addr.StateMismatch, "Get that change into the state first: by an apply, the script of an earlier run, or tfeach moves.",
			"%s has gained or lost count or for_each, and the state still has its old instances.", s.site.unmoved)
	case matching.Mismatch && len(s.keys) == 0:
		return plan.veto(s.id(), addr.StateMismatch, "", "The values give %s no instances, and the state has %d.", s.name(addr.Key{}), len(matching.Left))
	case matching.Mismatch:
		return plan.veto(s.id(), addr.StateMismatch, "", "No instance of %s in the state fits the values, so it was applied with others.", s.name(addr.Key{}))
	case s.lostLeader != "":
		return plan.veto(s.id(), addr.StateMismatch, "Convert the two blocks together, or apply the pending change first.",
			"%s follows %s, which keeps its count and is not in the state as the values have it.", s.name(addr.Key{}), s.lostLeader)
	case len(matching.Pairs) == 0:
		return true
	case s.secrecy != "":
		return plan.veto(s.id(), s.secrecy, "", "The moves of %s would spell out keys that are %s.", s.name(addr.Key{}), secrecyWords[s.secrecy])
	}
	for _, pair := range matching.Pairs {
		from, to := pair.Stored.Key, pair.Wanted.Key
		switch {
		case from == to:
		case s.declares[from]:
			return plan.veto(s.id(), addr.MoveConflict, "Choose a key that does not look like a position.",
				"%s would move to %s while another instance takes its old key, which the engine cannot follow.", s.name(from), to)
		case s.block.Addr.Mode == addr.Call && plan.d.state.Garbles(to):
			return plan.veto(s.id(), addr.EngineTooOld, "Choose another key, or apply with Terraform 1.3 or later first.",
				"Terraform %s wrote the state, and could not read it again with %s in it.", plan.d.state.Writer, s.name(to))
		case s.holds[to]:
			return plan.veto(s.id(), addr.MoveConflict, "", "The state has both %s and %s.", s.name(from), s.name(to))
		}
	}
	return true
}

var secrecyWords = map[addr.Reason]string{addr.SensitiveKey: "sensitive", addr.PrivateValues: "kept out of git"}

func (plan *movePlan) move(s *subject, pair statemove.Pair) {
	keys := []addr.Key{pair.Stored.Key, pair.Wanted.Key}
	if pair.Stored.Key.IsNone() {
		// Another deployment may have index 0, and a destination can have only one source.
		keys = slices.Insert(keys, 1, addr.IntKey(0))
	}
	for i := range len(slices.Compact(keys)) - 1 {
		move := plannedMove{s.site, s.block.Addr, keys[i], keys[i+1]}
		plan.planned, plan.moves = append(plan.planned, move), append(plan.moves, move.under(s.site.stored))
	}
}

// explain notes the pairs that the order of the list does not account for.
func (plan *movePlan) explain(s *subject, pairs []statemove.Pair) {
	var shifted, differing []string
	for _, pair := range pairs {
		switch {
		case pair.Basis == statemove.ByDefault:
			differing = append(differing, s.name(pair.Stored.Key)+" as "+pair.Wanted.Key.String())
		case pair.Shifted() && !s.problem.Unordered:
			shifted = append(shifted, s.name(pair.Stored.Key)+" is "+pair.Wanted.Key.String())
		}
	}
	if len(shifted) > 0 {
		next := ""
		if plan.planner.run.opts.Positions == rewrite.Pin {
			next = "Any pinned positions are those of the edited list. To pin the deployed ones, undo the edit, convert, and then make it again."
		}
		plan.notes[s.id()] = append(plan.notes[s.id()],
			plan.finding(addr.MatchedByState, next, "The list is not as it was at the last apply: the state shows that %s.", enumerate(shifted)))
	}
	if len(differing) > 0 {
		plan.note(s.id(), addr.MatchedByState, "What the state has matches no element, so the position was kept and the next apply changes %s.", strings.Join(differing, ", "))
	}
}

func (plan *movePlan) note(id rewrite.BlockID, code addr.Reason, format string, args ...any) {
	plan.notes[id] = append(plan.notes[id], plan.finding(code, "", format, args...))
}

// veto records the first reason why a block cannot be moved. It returns false.
func (plan *movePlan) veto(id rewrite.BlockID, code addr.Reason, next, format string, args ...any) bool {
	if _, vetoed := plan.vetoes[id]; !vetoed {
		plan.vetoes[id] = plan.finding(code, next, format, args...)
	}
	return false
}

func (plan *movePlan) finding(code addr.Reason, next, format string, args ...any) addr.Finding {
	sentence := strings.TrimSuffix(fmt.Sprintf(format, args...), ".")
	if label := plan.label(); label != "." {
		sentence += " (deployment " + label + ")"
	}
	return addr.Finding{Code: code, Message: sentence + ".", Next: next}
}

// label names the deployment in a message.
func (plan *movePlan) label() string {
	dir := plan.planner.run.rel(plan.d.Dir)
	switch {
	case plan.d.Name == "":
		return dir
	case dir == ".":
		return plan.d.Name
	default:
		return plan.d.Name + " of " + dir
	}
}

// stateMoves returns the moves for the state as it is stored. Where they start
// from addresses that pending moved blocks lead to, those blocks' moves come first.
func (plan *movePlan) stateMoves() []addr.Move {
	p := plan.planner
	if len(p.pending) == 0 || len(plan.moves) == 0 {
		return plan.moves
	}
	statements := make([]statemove.Statement, len(plan.moves))
	for i, move := range plan.moves {
		statements[i].Move = move
	}
	final, _ := p.state.Settle(statements)
	stored, settled, moved := p.d.state.Instances(), p.state.Instances(), final.Instances()
	for i := range stored {
		if at := settled[i].String(); at != stored[i].String() && at != moved[i].String() {
			return slices.Concat(p.pending, plan.moves)
		}
	}
	return plan.moves
}
