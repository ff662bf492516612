package moves

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/statemove"
)

// inQuestion reports whether a block's stored keys may not be the ones to keep.
func (m *matcher) inQuestion(in *module, code *source.Block) bool {
	switch {
	case code.Repetition() == nil || !in.deployed:
		return false
	case m.Rekeyed != nil:
		keys, ok := m.Rekeyed(in.path, BlockID{in.Dir, code.Addr})
		return ok && (keys.Old != nil || len(keys.New) == 0)
	case m.existing.claims(in, code.Addr) != nil:
		return true
	case code.ForEach != nil:
		return m.Unread || m.state.Count(in.stored, code.Addr) > 0
	default:
		return slices.ContainsFunc(m.state.Keys(in.stored, code.Addr), isName)
	}
}

// mayHaveShifted reports whether a counted block has instances that could be mixed up.
func (m *matcher) mayHaveShifted(in *module, code *source.Block) bool {
	if code.Count == nil || !code.Addr.HasState() || !in.deployed {
		return false
	}
	declared, stored := len(m.view.expand(in.path, code).Instances), m.state.Count(in.stored, code.Addr)
	return min(declared, stored) > 0 && max(declared, stored) > 1
}

func (m *matcher) newBlock(in *module, code *source.Block, keys []addr.Key) *block {
	return &block{
		in: in, code: code, secrecy: in.secrecy, keys: keys, declares: sets.Of(keys),
		holds: sets.Of(m.state.Keys(in.stored, code.Addr)), claims: m.existing.claims(in, code.Addr),
	}
}

// pose sets the problem of a block in question. Unless forced, it reports false if the keys cannot be evaluated yet.
func (m *matcher) pose(in *module, code *source.Block, force bool) (b *block, ready bool) {
	if m.Rekeyed != nil {
		b = m.poseConverted(in, code)
	} else {
		b = m.poseAsItIs(in, code)
	}
	if m.state.Empty() {
		b.assumeOrder()
		return b, true
	}
	if b.unevaluated && !force {
		return nil, false
	}
	b.alone = m.solveAlone(b)
	return b, true
}

func (m *matcher) poseConverted(in *module, code *source.Block) *block {
	keys, _ := m.Rekeyed(in.path, BlockID{in.Dir, code.Addr})
	b := m.newBlock(in, code, keys.New)
	b.old = keys.Old
	if len(b.holds) == 0 {
		return b
	}
	positions := make(map[addr.Key]int, len(keys.Old))
	for i, key := range keys.Old {
		positions[key] = i
	}
	if first, ok := positions[addr.IntKey(0)]; ok {
		positions[addr.Key{}] = first
	}
	for _, key := range withoutShadowed(m.state.Keys(in.stored, code.Addr)) {
		current, _ := b.follow(key)
		position, listed := positions[current]
		if !listed {
			position = len(keys.Old) + len(b.problem.Stored)
		}
		if !listed && b.declares[current] {
			continue
		}
		b.problem.Stored = append(b.problem.Stored, statemove.Candidate{Key: key, Position: position})
	}
	if len(b.problem.Stored) > 0 {
		evaluated := keysOf(m.view.expand(in.path, code))
		b.unevaluated = len(evaluated) != len(b.keys) || slices.ContainsFunc(evaluated, func(key addr.Key) bool { return !b.declares[key] })
	}
	return b
}

// poseAsItIs sets the problem of a block that is not being converted. Nothing
// says that the stored instances come from this very list.
func (m *matcher) poseAsItIs(in *module, code *source.Block) *block {
	expansion := m.view.expand(in.path, code)
	keys, ordered := keysOf(expansion), code.Count != nil
	if expansion.Known && !ordered {
		if inOrder, ok := m.view.scope(in.path).Order(code); ok {
			keys, ordered = inOrder, true
		}
	}
	b := m.newBlock(in, code, keys)
	b.unevaluated, b.problem.Strict, b.problem.Unordered = !expansion.Known, true, !ordered
	b.failure = expansion.Err
	b.secrecy, b.foreignClaims = cmp.Or(b.secrecy, m.opts.secrecy(expansion.Marks)), m.Overridden
	stored := withoutShadowed(m.state.Keys(in.stored, code.Addr))
	numerals := b.hadNumerals(stored)
	var former, listed map[addr.Key]int
	if code.Count != nil && expansion.Known {
		former, listed = b.formerIndexes(), elementIndexes(m.view.scope(in.path), code.Count.Expr)
	}
	for _, key := range stored {
		candidate := statemove.Candidate{Key: key}
		candidate.Claim, _ = b.follow(key)
		position, positional := statemove.PositionOf(key, len(stored))
		switch {
		case positional && (numerals || !isName(key)):
			if candidate.Position = position; isName(key) && b.claims[key] == nil {
				candidate.Claim = addr.Key{}
			}
		case code.ForEach != nil:
			// A module's own moved blocks may have brought it here, whatever this caller's values are.
			if candidate.Position, positional = m.state.indexes[b.address(key).String()]; positional {
				b.foreignClaims = true
			} else {
				candidate.Keyed, candidate.Position = true, -1
			}
		default:
			// The conversion was reverted. The list may still hold the key, and its moved blocks the order.
			var known bool
			if candidate.Position, known = former[key]; !known {
				candidate.Position, b.problem.Unordered = -1, true
			}
			if index, ok := listed[key]; ok && index >= 0 && b.claims[key] == nil {
				candidate.Claim = addr.IntKey(index)
			}
		}
		b.problem.Stored = append(b.problem.Stored, candidate)
	}
	return b
}

func (m *matcher) poseKept(in *module, code *source.Block) *block {
	b := m.newBlock(in, code, keysOf(m.view.expand(in.path, code)))
	b.kept = true
	for _, key := range withoutShadowed(m.state.Keys(in.stored, code.Addr)) {
		if index, _ := key.Index(); !isName(key) {
			b.problem.Stored = append(b.problem.Stored, statemove.Candidate{Key: key, Position: index})
		}
	}
	b.alone = m.solveAlone(b)
	return b
}

// solveAlone gives the problem its traits, and matches the block by them.
func (m *matcher) solveAlone(b *block) statemove.Matching {
	p := &b.problem
	slices.SortStableFunc(p.Stored, func(a, b statemove.Candidate) int { return a.Position - b.Position })
	if b.unevaluated || len(p.Stored) == 0 {
		return statemove.Matching{Left: b.storedKeys(), Settled: true}
	}
	traits := wantedTraits(m.view.scope(b.in.path), b.code)
	for position, key := range b.keys {
		p.Wanted = append(p.Wanted, statemove.Candidate{Key: key, Position: position, Traits: traits[key]})
	}
	for i := range p.Stored {
		stored := &p.Stored[i]
		stored.Traits = m.storedTraits(b, stored.Key)
		// An instance that holds the key which a moved block gives it was made for that key.
		if claim, named := stored.Claim.Name(); named && !b.declares[stored.Claim] && b.code.ForEach != nil {
			stored.Keyed = stored.Keyed || stored.Traits.Mentions(claim)
		}
	}
	// Moved blocks that were written for other values, and plainly do not fit these, show nothing.
	strands := func(stored statemove.Candidate) bool { return !stored.Keyed && !b.declares[stored.Claim] }
	if b.foreignClaims && !p.Unordered && len(p.Stored) == len(p.Wanted) && slices.ContainsFunc(p.Stored, strands) {
		for i := range p.Stored {
			if !p.Stored[i].Keyed {
				p.Stored[i].Claim = addr.Key{}
			}
		}
	}
	matching := statemove.Match(*p)
	if matching.Mismatch && b.code.Addr.Mode == addr.Call && m.callee(b.in, b.code) == nil {
		// A module that cannot be read may store none of its inputs as they are.
		for i := range p.Wanted {
			p.Wanted[i].Traits = statemove.Traits{}
		}
		matching = statemove.Match(*p)
	}
	// Values that give no instances at all are more likely another deployment's than an edit.
	if len(b.keys) == 0 && !p.Stored[len(p.Stored)-1].Keyed {
		matching.Mismatch = true
	}
	return matching
}

// formerIndexes returns the index that the existing moved blocks took each key from.
func (b *block) formerIndexes() map[addr.Key]int {
	former := map[addr.Key]int{}
	for from, claim := range b.claims {
		if index, ok := from.Index(); ok {
			key, _ := b.follow(claim.To.Key)
			former[claim.To.Key], former[key] = index, index
		}
	}
	return former
}

// elementIndexes maps each text in the list that a count measures to the index
// of the element that holds it, or to -1 if several do.
func elementIndexes(scope *eval.Scope, count hclsyntax.Expression) map[addr.Key]int {
	var measured []hclsyntax.Expression
	hcltree.Visit(count, func(node hclsyntax.Node) {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "length" {
			measured = append(measured, call.Args...)
		}
	})
	if len(measured) != 1 {
		return nil
	}
	list, err := scope.Eval(measured[0], eval.Instance{})
	if err != nil || !eval.IsSequence(list) {
		return nil
	}
	indexes := map[addr.Key]int{}
	for i, element := range eval.Values(list) {
		leaves := statemove.Traits{}
		addLeaves(leaves, element)
		for _, text := range leaves.Texts("") {
			key := addr.StringKey(text)
			if earlier, taken := indexes[key]; taken && earlier != i {
				indexes[key] = -1
			} else {
				indexes[key] = i
			}
		}
	}
	return indexes
}

// hadNumerals reports whether stored keys such as "0" are positions. They are
// only where they were once all there was, and no longer are.
func (b *block) hadNumerals(stored []addr.Key) bool {
	switch {
	case len(b.keys) == 0 || areNumerals(b.keys):
		return false
	case !slices.ContainsFunc(b.keys, isNumeral):
		return true
	default:
		return areNumerals(stored) && slices.ContainsFunc(stored, func(key addr.Key) bool { return !b.declares[key] })
	}
}

func isNumeral(key addr.Key) bool {
	name, _ := key.Name()
	_, err := strconv.Atoi(name)
	return err == nil
}

// areNumerals reports whether the keys are "0", "1" and so on, in any order.
func areNumerals(keys []addr.Key) bool {
	return !slices.ContainsFunc(keys, func(key addr.Key) bool {
		_, ok := statemove.PositionOf(key, len(keys))
		return !ok || !isNumeral(key)
	})
}

// withoutShadowed drops an instance with no key where there is also one at
// index 0, which it would otherwise stand for. The keys are sorted.
func withoutShadowed(keys []addr.Key) []addr.Key {
	if len(keys) > 1 && keys[0].IsNone() && keys[1] == addr.IntKey(0) {
		return keys[1:]
	}
	return keys
}

// secrecy returns why keys with these marks must not be written down, if they must not.
func (o Options) secrecy(marks cty.ValueMarks) addr.Reason {
	switch {
	case marks.Has(addr.Sensitive):
		return addr.SensitiveKey
	case marks.Has(addr.Private) && !o.PublishValues && o.Style != InState:
		return addr.PrivateValues
	default:
		return ""
	}
}
