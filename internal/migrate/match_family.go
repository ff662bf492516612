package migrate

import (
	"fmt"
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
		if problem.Hints == nil {
			problem.Hints = kin.keys
		}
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
	}
	s.busy, s.matching, s.origins = false, &matching, make(map[addr.Key]addr.Key, len(matching.Pairs))
	for _, pair := range matching.Pairs {
		s.origins[pair.Wanted.Key] = pair.Stored.Key
	}
	return s.matching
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
			if s := p.subject(at, block); s != nil && block.Addr.HasState() {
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

// kinship is what the state showed about each list, by the keys before and after.
type kinship map[listID]lesson

type listID struct {
	// module is empty for the deployment as a whole.
	module, keys string
}

// lesson is what blocks with the same list agree on. It is empty if they disagree.
type lesson struct {
	keys     map[addr.Key]addr.Key
	mismatch bool
}

// listIDs returns the list in the subject's own module instance, and then in the deployment.
func listIDs(s *subject) [2]listID {
	keys := fmt.Sprint(s.storedKeys(), s.keys)
	return [2]listID{{"." + s.site.path.String(), keys}, {"", keys}}
}

func (k kinship) of(s *subject) lesson {
	if k != nil {
		for _, id := range listIDs(s) {
			if found, ok := k[id]; ok {
				return found
			}
		}
	}
	return lesson{}
}

// kinship returns what the matched blocks can teach the others, or nil if that would change nothing.
func (p *planner) kinship() kinship {
	inDoubt := func(s *subject) bool { return s.matching != nil && !s.matching.Settled && !s.matching.Mismatch }
	if !slices.ContainsFunc(p.subjects, inDoubt) {
		return nil
	}
	k := kinship{}
	for _, s := range p.subjects {
		taught, ok := lessonOf(s)
		if !ok {
			continue
		}
		for _, id := range listIDs(s) {
			switch earlier, known := k[id]; {
			case !known:
				k[id] = taught
			case earlier.mismatch != taught.mismatch || !maps.Equal(earlier.keys, taught.keys):
				k[id] = lesson{}
			}
		}
	}
	for _, s := range p.subjects {
		if !inDoubt(s) {
			continue
		}
		found := k.of(s)
		for stored, key := range found.keys {
			if origin, ok := s.origins[key]; !ok || origin != stored {
				return k
			}
		}
		if found.mismatch {
			return k
		}
	}
	return nil
}

// lessonOf returns what a subject shows about its list. Attributes other than
// the key that agree with the order show little, since they may follow the position.
func lessonOf(s *subject) (lesson, bool) {
	if s.matching == nil || !s.block.Addr.HasState() {
		return lesson{}, false
	}
	if s.matching.Mismatch {
		return lesson{mismatch: true}, true
	}
	keys, shows := map[addr.Key]addr.Key{}, false
	for _, pair := range s.matching.Pairs {
		if pair.Basis <= statemove.ByHint {
			keys[pair.Stored.Key] = pair.Wanted.Key
			shows = shows || pair.Basis == statemove.ByKey || pair.Shifted()
		}
	}
	return lesson{keys: keys}, shows
}
