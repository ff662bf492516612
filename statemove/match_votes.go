package statemove

import "hash/maphash"

// byColumns pairs instances that are alike in every column up to a rank, and then those alike in some.
func (m *matcher) byColumns(upTo rank, basis Basis) {
	for _, exact := range []bool{false, true} {
		for _, g := range m.groups(upTo, exact) {
			if len(g.wanted) == 1 && len(g.stored) == 1 {
				m.pair(g.wanted[0], g.stored[0], basis)
			}
		}
	}
	m.byVotes(upTo, basis)
}

// group is the instances of both sides that have something in common.
type group struct{ wanted, stored []int }

// groups gathers the free instances by their trusted columns up to a rank. The groups are disjoint.
func (m *matcher) groups(upTo rank, exact bool) map[uint64]group {
	type cell struct {
		path  Path
		value uint64
	}
	signature := func(candidate Candidate) (sum uint64) {
		for path, leaves := range candidate.Traits {
			if c := m.columns[path]; c != nil && c.trusted && c.rank <= upTo && len(leaves.texts) > 0 {
				value := leaves.loose
				if exact {
					value = leaves.exact
				}
				sum += maphash.Comparable(traitSeed, cell{path, value})
			}
		}
		return sum
	}
	groups := map[uint64]group{}
	wanted, stored := m.free()
	for _, w := range wanted {
		sum := signature(m.Wanted[w])
		groups[sum] = group{wanted: append(groups[sum].wanted, w)}
	}
	for _, s := range stored {
		sum := signature(m.Stored[s])
		groups[sum] = group{groups[sum].wanted, append(groups[sum].stored, s)}
	}
	delete(groups, 0)
	return groups
}

// byVotes pairs instances that were edited in part. A value that just one
// instance of each side has is a vote, and a pair must be the clear favourite of both.
func (m *matcher) byVotes(of rank, basis Basis) {
	if wanted, stored := m.free(); len(wanted) == 0 || len(stored) == 0 {
		return
	}
	votes := map[[2]int]int{}
	for _, c := range m.columns {
		if c.rank != of || !c.trusted {
			continue
		}
		stored := soleHolders(m.Stored, c.stored, c.path)
		for token, w := range soleHolders(m.Wanted, c.wanted, c.path) {
			if s, ok := stored[token]; ok && s >= 0 && w >= 0 && !m.taken[w] && m.partner[s] < 0 && !m.gone[s] {
				votes[[2]int{w, s}]++
			}
		}
	}
	ofWanted, ofStored := make([]favourite, len(m.Wanted)), make([]favourite, len(m.Stored))
	for pair, count := range votes {
		ofWanted[pair[0]].consider(pair[1], count)
		ofStored[pair[1]].consider(pair[0], count)
	}
	// One part of a compound key does not outvote another.
	stronger := of
	if of == partOfKey {
		stronger++
	}
	for w, best := range ofWanted {
		if s := best.index; best.clear && ofStored[s].clear && ofStored[s].index == w && !m.contradicted(w, s, stronger) {
			m.pair(w, s, basis)
		}
	}
}

// soleHolders maps each token at a path to the one candidate that has it, or to -1.
func soleHolders(all []Candidate, holders []int, path Path) map[uint64]int {
	sole := map[uint64]int{}
	for _, i := range holders {
		for _, token := range all[i].Traits[path].tokens {
			if earlier, ok := sole[token]; ok && earlier != i {
				sole[token] = -1
			} else {
				sole[token] = i
			}
		}
	}
	return sole
}

type favourite struct {
	index, votes int
	clear        bool
}

func (f *favourite) consider(index, votes int) {
	if votes >= f.votes {
		*f = favourite{index, votes, votes > f.votes}
	}
}
