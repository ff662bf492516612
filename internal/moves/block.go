package moves

import (
	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/statemove"
)

// block is a repeated block in one deployed module instance, beside its stored instances.
type block struct {
	in   *module
	code *source.Block
	// keys is in list order. old is parallel to it, for a block that is being converted.
	keys, old []addr.Key
	// The configuration declares some keys, and the state holds some.
	declares, holds map[addr.Key]bool
	// kept marks a block that keeps its count, and is matched only for what it shows of others.
	kept bool
	// unevaluated reports that the keys, or the arguments that go with them, cannot be told.
	unevaluated bool
	// failure is the error in the for_each, if that is the cause.
	failure error
	secrecy addr.Reason
	// claims holds the existing moved blocks that change its keys, by their source.
	claims map[addr.Key]*statement
	// foreignClaims reports that the moved blocks were written for other values.
	foreignClaims bool

	problem statemove.Problem
	// alone is what the block's own attributes show, and matching what is known so far.
	alone, matching statemove.Matching
	// known holds the stored key of each key, where attributes show it. origins
	// holds all of them once the block is decided.
	known, origins map[addr.Key]addr.Key
	// differs reports that some instance fits no element, and only keeps its position.
	decided, differs bool
	// lostLeader is a kept block that this one follows, and whose instances could not be told apart.
	lostLeader *block
	// moving marks a block that is selected for moves, and refused one that gets none after all.
	moving, refused bool

	relations
}

func (b *block) id() BlockID { return BlockID{b.in.Dir, b.code.Addr} }

// address returns where the state has an instance.
func (b *block) address(key addr.Key) addr.Instance {
	return addr.Instance{Module: b.in.stored, Block: b.code.Addr, Key: key}
}

// name returns a stored instance's address for a message.
func (b *block) name(key addr.Key) string {
	address := b.address(key)
	if b.in.secrecy != "" {
		address.Module = address.Module.WithoutKeys()
	}
	if b.secrecy != "" && isName(key) {
		address.Key = addr.Key{}
	}
	return address.String()
}

func (b *block) storedKeys() []addr.Key {
	keys := make([]addr.Key, len(b.problem.Stored))
	for i, stored := range b.problem.Stored {
		keys[i] = stored.Key
	}
	return keys
}

// inDoubt reports whether other blocks could show more than the block's own keys do.
func (b *block) inDoubt() bool { return !b.alone.Settled && !b.alone.Mismatch }

// unclear reports that the state does not show which stored instance is which.
func (b *block) unclear() bool {
	return b.kept && (b.matching.Mismatch || b.lostLeader != nil || b.differs)
}

// follow returns the key that the existing moved blocks take an instance to, and
// those blocks. One that moves a declared key away fails the plan, and is not followed.
func (b *block) follow(key addr.Key) (addr.Key, []*statement) {
	var trail []*statement
	for b.claims[key] != nil && !b.declares[key] && len(trail) < len(b.claims) {
		trail = append(trail, b.claims[key])
		key = b.claims[key].To.Key
	}
	return key, trail
}

// assumeOrder decides a block with no state to go by.
func (b *block) assumeOrder() {
	b.decided, b.alone.Settled, b.origins = true, true, make(map[addr.Key]addr.Key, len(b.keys))
	if b.old == nil {
		for _, key := range b.keys {
			b.origins[key] = key
		}
	}
	b.pairAbsent()
}

// pairAbsent pairs by position the instances that this state lacks. One that
// was not read may have them, and runs the same moved blocks.
func (b *block) pairAbsent() {
	for i, old := range b.old {
		if _, paired := b.origins[b.keys[i]]; !paired && !b.holds[old] && (i > 0 || !b.holds[addr.Key{}]) {
			b.origins[b.keys[i]] = old
			b.matching.Pairs = append(b.matching.Pairs, statemove.Pair{
				Stored: statemove.Candidate{Key: old, Position: i}, Wanted: statemove.Candidate{Key: b.keys[i], Position: i}, Basis: statemove.ByOrder,
			})
		}
	}
}
