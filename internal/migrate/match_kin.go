package migrate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/statemove"
)

// kinship is what the state showed about each list, by the keys before and after.
type kinship map[listID]lesson

type listID struct {
	// module is empty for the deployment as a whole.
	module, keys string
}

// lesson is what blocks with the same list agree on. It is empty if they disagree.
type lesson struct {
	// keys is as statemove.Problem.Hints.
	keys     map[addr.Key]addr.Key
	mismatch bool
	// firm lessons come from blocks that store their keys, and outweigh the rest.
	firm, disputed bool
}

// merge returns what two lessons about one list show together.
func (l lesson) merge(other lesson) lesson {
	switch {
	case l.firm && !other.firm:
		return l
	case other.firm && !l.firm:
		return other
	}
	disputed := lesson{firm: l.firm, disputed: true}
	if l.disputed || l.mismatch != other.mismatch {
		return disputed
	}
	taken := sets.Of(slices.Collect(maps.Values(l.keys)))
	l.keys = maps.Clone(l.keys)
	for stored, key := range other.keys {
		if earlier, ok := l.keys[stored]; ok && earlier != key || !ok && taken[key] && !key.IsNone() {
			return disputed
		}
		l.keys[stored] = key
	}
	return l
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
			if earlier, known := k[id]; known {
				k[id] = earlier.merge(taught)
			} else {
				k[id] = taught
			}
		}
	}
	for _, s := range p.subjects {
		if !inDoubt(s) {
			continue
		}
		found := k.of(s)
		left := sets.Of(s.matching.Left)
		for stored, key := range found.keys {
			origin, ok := s.origins[key]
			if known := ok && origin == stored || key.IsNone() && left[stored]; !known {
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
		return lesson{mismatch: true, firm: true}, true
	}
	taught, shifted := lesson{keys: map[addr.Key]addr.Key{}, firm: s.leftOver}, false
	for _, pair := range s.matching.Pairs {
		if pair.Basis <= statemove.ByHint {
			taught.keys[pair.Stored.Key] = pair.Wanted.Key
			taught.firm, shifted = taught.firm || pair.Basis == statemove.ByKey, shifted || pair.Shifted()
		}
	}
	if taught.firm {
		for _, stored := range s.matching.Left {
			taught.keys[stored] = addr.Key{}
		}
	}
	return taught, taught.firm || shifted
}
