package migrate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/statemove"
)

// match returns the final matching of a subject, or nil while that is under way.
// Where the block's own arguments leave doubt it asks, in turn, the blocks that
// refer to it, those that it refers to, and those that share its list.
func (p *planner) match(s *subject) *statemove.Matching {
	if s.matching != nil || s.busy {
		return s.matching
	}
	s.busy = true
	matching := *p.tell(s)
	if !matching.Settled && !matching.Mismatch {
		problem, kin := s.problem, p.kin.of(s)
		problem.Hints = map[addr.Key]addr.Key{}
		maps.Copy(problem.Hints, kin.keys)
		maps.Copy(problem.Hints, s.problem.Hints)
		leads := len(leadersOf(s)) > 0
		if leads {
			problem.Wanted = p.wanted(s, true)
		}
		// Ids that match nowhere say only that the leaders were replaced.
		if leads || kin.keys != nil {
			if again := statemove.Match(problem); !again.Mismatch {
				matching = again
			}
		}
		if kin.mismatch && !slices.ContainsFunc(matching.Pairs, func(pair statemove.Pair) bool { return pair.Basis <= statemove.ByTraits }) {
			matching = statemove.Matching{Mismatch: true, Left: s.storedKeys()}
		}
		if leads && slices.ContainsFunc(p.tell(s).Pairs, func(pair statemove.Pair) bool { return pair.Basis > statemove.ByHint }) {
			s.lostLeader = p.unclearLeader(s)
		}
	}
	s.unclear = matching.Mismatch || s.lostLeader != "" ||
		slices.ContainsFunc(matching.Pairs, func(pair statemove.Pair) bool { return pair.Basis == statemove.ByDefault })
	s.busy, s.matching, s.origins = false, &matching, make(map[addr.Key]addr.Key, len(matching.Pairs))
	for _, pair := range matching.Pairs {
		s.origins[pair.Wanted.Key] = pair.Stored.Key
	}
	if p.d.Hidden != "" && p.run.usesBlocks() && !matching.Mismatch {
		s.pairAbsent()
	}
	return s.matching
}

// pairAbsent pairs by position the instances that this state lacks. A deployment
// that is out of sight may have them, and runs the same moved blocks.
func (s *subject) pairAbsent() {
	for i, old := range s.old {
		if _, paired := s.origins[s.keys[i]]; !paired && !s.holds[old] && (i > 0 || !s.holds[addr.Key{}]) {
			s.origins[s.keys[i]] = old
			s.matching.Pairs = append(s.matching.Pairs, statemove.Pair{
				Stored: statemove.Candidate{Key: old, Position: i}, Wanted: statemove.Candidate{Key: s.keys[i], Position: i}, Basis: statemove.ByOrder,
			})
		}
	}
}

// tell matches a subject by its own arguments and by its followers, which needs no other block's final matching.
func (p *planner) tell(s *subject) *statemove.Matching {
	if s.told != nil {
		return s.told
	}
	matching := statemove.Match(s.problem)
	s.told = &matching
	if matching.Mismatch && s.block.Addr.Mode == addr.Call && s.callee == nil {
		// A module that cannot be read may store none of its inputs as they are.
		for i := range s.problem.Wanted {
			s.problem.Wanted[i].Traits = nil
		}
		matching = statemove.Match(s.problem)
	}
	switch {
	case p.state.Empty():
		matching.Settled = true
	case matching.Mismatch && len(s.placed) > 0:
		// The instances that have their keys bear the values out, so these are what is left over.
		matching.Mismatch, matching.Settled, s.leftOver = false, true, true
	case len(s.keys) == 0 && len(s.problem.Stored) > 0 && !s.unevaluated:
		matching.Mismatch = true
	case !matching.Settled && !matching.Mismatch && s.block.Addr.Mode == addr.Managed:
		if s.problem.Hints = p.followed(s); s.problem.Hints != nil {
			matching = statemove.Match(s.problem)
		}
	}
	return s.told
}

// leadersOf returns the instances whose attributes a subject's arguments hold.
func leadersOf(s *subject) map[addr.Block]bool {
	leaders := map[addr.Block]bool{}
	for _, wanted := range s.problem.Wanted {
		for unknown := range wanted.Traits.Unknowns() {
			if symbol, ok := eval.SymbolOf(unknown); ok && symbol.Instance != nil {
				leaders[symbol.Instance.Block] = true
			} else {
				leaders[addr.Block{}] = true // computed from one
			}
		}
	}
	return leaders
}

// followed returns the keys that a subject's followers show: if the follower
// declared as "a" holds the id of the leader declared as "a", then the stored
// follower holds the id of the stored leader.
func (p *planner) followed(leader *subject) map[addr.Key]addr.Key {
	at := leader.site
	if at.followers == nil {
		at.followers = map[addr.Block][]*subject{}
		for _, block := range at.module.Blocks {
			if s := cmp.Or(p.subject(at, block), p.bystander(at, block)); s != nil && block.Addr.HasState() {
				for address := range leadersOf(s) {
					at.followers[address] = append(at.followers[address], s)
				}
			}
		}
	}
	for _, follower := range at.followers[leader.block.Addr] {
		if keys := p.linksTo(leader, p.tell(follower).Pairs); len(keys) > 0 {
			return keys
		}
	}
	return nil
}

// linksTo returns the new key of each stored leader that the pairs refer to, or nil if they disagree.
func (p *planner) linksTo(leader *subject, pairs []statemove.Pair) map[addr.Key]addr.Key {
	holders := map[string]map[string][]addr.Key{}
	keys, origins := map[addr.Key]addr.Key{}, map[addr.Key]addr.Key{}
	for _, pair := range pairs {
		if pair.Basis > statemove.ByHint {
			continue
		}
		for unknown, texts := range pair.Wanted.Traits.Resolve(pair.Stored.Traits) {
			symbol, ok := eval.SymbolOf(unknown)
			if !ok || symbol.Instance == nil || symbol.Instance.Block != leader.block.Addr || !slices.Equal(symbol.Instance.Module, leader.site.path) {
				continue
			}
			if holders[symbol.Attribute] == nil {
				holders[symbol.Attribute] = p.holdersOf(leader, symbol.Attribute)
			}
			var found []addr.Key
			for _, text := range texts {
				found = append(found, holders[symbol.Attribute][text]...)
				if len(found) > 1 {
					break
				}
			}
			if len(found) != 1 {
				continue
			}
			stored, key := found[0], symbol.Instance.Key
			if earlier, ok := origins[key]; ok && earlier != stored || !ok && !keys[stored].IsNone() {
				return nil
			}
			keys[stored], origins[key] = key, stored
		}
	}
	return keys
}

// holdersOf returns, for each value of an attribute, up to two stored instances that have it.
func (p *planner) holdersOf(s *subject, attribute string) map[string][]addr.Key {
	holders := map[string][]addr.Key{}
	for _, stored := range s.problem.Stored {
		object, _ := p.state.Object(s.address(stored.Key))
		if text, ok := storedText(object, attribute); ok && len(holders[text]) < 2 {
			holders[text] = append(holders[text], stored.Key)
		}
	}
	return holders
}
