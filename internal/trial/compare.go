package trial

import (
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/source"
)

// comparison is one edit, set against the deployment as it is.
type comparison struct {
	survey   *survey
	edit     edit
	outcomes map[*site]*outcome
	// shifts gathers the findings of all the edits of the list.
	shifts map[*site]*Shift
}

// outcome is what the edit does to one site.
type outcome struct {
	Shift
	// part is as much of the block as reads the list.
	part *source.Block
	// follows reports that the edit adds or removes one of its instances, or of a call's above it.
	follows bool
	// indexed reports that it has count, and one instance more or fewer.
	indexed bool
	ignored func([]field) bool
	// changed holds the instances that shift in more than their labels, and steady the others that survive.
	changed, steady []addr.Key
	// labelled reports that an instance shifts in its labels.
	labelled bool
	// variants holds the arguments under the other variants of the edit, once they are needed.
	variants map[variant]lazyArguments
}

func (c *comparison) compare(at *site) {
	part := at.reading(c.edit.list)
	with, without := at.arguments, argumentsIn(c.survey.try(c.edit, at.scope.Path), at.block, part)
	if with == nil || without == nil {
		return
	}
	if c.edit.kind == Prepend {
		with, without = without, with
	}
	o := &outcome{part: part, follows: !with.hasKeysOf(without), variants: map[variant]lazyArguments{}}
	o.indexed, o.ignored = o.follows && at.block.Count != nil, ignoredIn(at.block)
	c.outcomes[at], o.follows = o, o.follows || c.follower(at) != nil

	var gained []addr.Key
	shared := map[string]bool{}
	names := namesOf(part)
	for key := range without {
		if with[key] == nil {
			gained = append(gained, key)
			continue
		}
		before, after := with.of(key), without.of(key)
		weighty := false
		for _, name := range names {
			shifts, known := shared[name]
			if !known {
				shifts = c.compareArgument(at, key, name, before, after)
			}
			if weighty = weighty || shifts; at.shared[name] {
				shared[name] = shifts
			}
		}
		if weighty {
			o.changed = append(o.changed, key)
		} else if o.indexed {
			o.steady = append(o.steady, key)
		}
	}
	// A key that the shorter list alone gives is a survivor's new one. If just as
	// many go, it is only the next element's turn, as under slice(L, 0, 2).
	if len(gained) > 0 && len(with) > len(without) {
		o.Keys, o.changed = true, append(o.changed, gained...)
	}
}

// compareArgument records how one argument of an instance shifts, and reports whether in more than a label.
func (c *comparison) compareArgument(at *site, key addr.Key, name string, with, without cty.Value) (weighty bool) {
	o := c.outcomes[at]
	for difference := range differences(name, with, without, o.ignored) {
		// Under count the instance now stands for another element, so there is no need to ask why it differs.
		if !o.indexed && !c.isShift(at, o, key, difference) {
			continue
		}
		if o.Keys = o.indexed; difference.isLabel() {
			o.Labels, o.labelled = appendNew(o.Labels, difference.name), true
		} else {
			o.Arguments, weighty = appendNew(o.Arguments, difference.name), true
		}
	}
	return weighty
}

func namesOf(block *source.Block) []string {
	names := slices.Collect(maps.Keys(block.Attrs))
	for _, nested := range block.Nested {
		names = append(names, hcltree.BlockType(nested))
	}
	return sets.Sorted(names)
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// isShift tells a difference that comes of the element's position from one that is meant, as in a list of all the ids.
func (c *comparison) isShift(at *site, o *outcome, key addr.Key, d difference) bool {
	under := func(v variant) cty.Value {
		if _, known := o.variants[v]; !known {
			e := c.edit
			e.variant = v
			o.variants[v] = argumentsIn(c.survey.try(e, at.scope.Path), at.block, o.part)
			// An instance may differ in many places.
			for key, evaluate := range o.variants[v] {
				o.variants[v][key] = sync.OnceValue(evaluate)
			}
		}
		return d.in(o.variants[v].of(key))
	}
	switch {
	case picksAnother(d.with, d.without), c.edit.list.has(d.with) && c.edit.list.has(d.without):
		// One element has taken the place of another, which no move shows where they are sorted.
		return true
	case eval.Same(under(moved), d.without):
		// To move the element does as much as to remove it, so only its place mattered.
		return true
	case !o.follows || eval.IsCollection(d.with):
		// It holds the list, or counts it.
		return false
	default:
		// Another element's instance changes, though nothing of this element is in it: a length or a rank is.
		return eval.Same(under(renamed), d.with)
	}
}

// has reports a string that is one of the list's own. A number may be so by chance, as a length.
func (l *List) has(v cty.Value) bool {
	text, _, _ := eval.AsString(v)
	return v.Type() == cty.String && l.texts[text]
}

// picksAnother reports the same attribute of two instances of one block.
func picksAnother(a, b cty.Value) bool {
	first, isSymbol := eval.SymbolOf(a)
	second, bothSymbols := eval.SymbolOf(b)
	if !isSymbol || !bothSymbols || first.Instance == nil || second.Instance == nil {
		return false
	}
	return first.Instance.Block == second.Instance.Block && first.Instance.String() != second.Instance.String()
}

// follower returns the outermost call above a site that has an instance for each element, if any.
func (c *comparison) follower(at *site) *outcome {
	var outermost *outcome
	for call := at.call; call != nil; call = call.call {
		if o := c.outcomes[call]; o != nil && o.follows {
			outermost = o
		}
	}
	return outermost
}

// settle records the shifts, and returns the cost.
func (c *comparison) settle(readers []*site) Cost {
	c.spread(readers)
	// A call is to blame for what it passes, but only as far as the blocks below it change.
	weighty, labelled := map[*outcome]bool{}, map[*outcome]bool{}
	blocks := map[*source.Block]bool{}
	cost := Cost{Kind: c.edit.kind}
	for _, at := range readers {
		o := c.outcomes[at]
		if o == nil {
			continue
		}
		blamed := c.blamed(at)
		if !at.isLoaded() || o.Keys && at.block.Count == nil {
			weighty[blamed], labelled[blamed] = weighty[blamed] || len(o.changed) > 0, labelled[blamed] || o.labelled
			if cost.Instances += len(o.changed); len(o.changed) > 0 {
				blocks[at.block] = true
			}
		}
	}
	for _, at := range readers {
		if o := c.outcomes[at]; weighty[o] || labelled[o] {
			c.record(at, o.Shift, weighty[o])
		}
	}
	cost.Blocks = len(blocks)
	return cost
}

// blamed returns the outcome of a call that gives a site's module instance a position, or else the site's own.
func (c *comparison) blamed(at *site) *outcome {
	if call := c.follower(at); call != nil && (call.Keys || len(call.Arguments)+len(call.Labels) > 0) {
		return call
	}
	return c.outcomes[at]
}

func (c *comparison) record(at *site, found Shift, weighty bool) {
	if !weighty {
		found = Shift{Labels: slices.Concat(found.Arguments, found.Labels)}
	} else if !found.Keys && len(found.Arguments) == 0 {
		found = Shift{Arguments: found.Labels}
	}
	if c.shifts[at] == nil {
		c.shifts[at] = &Shift{Module: at.scope.Module, Block: at.block}
	}
	c.shifts[at].Add(found)
}

// Add merges in another shift of the same block.
func (s *Shift) Add(other Shift) {
	s.Keys = s.Keys || other.Keys
	s.Arguments = sets.Sorted(slices.Concat(s.Arguments, other.Arguments))
	s.Labels = sets.Sorted(slices.Concat(s.Labels, other.Labels))
}

// OnlyLabels reports that nothing shifts but tags, labels and descriptions.
func (s *Shift) OnlyLabels() bool { return !s.Keys && len(s.Arguments) == 0 }

// spread adds the counted instances that refer to one that shifts. Their arguments look the same, since an id goes by its address.
func (c *comparison) spread(readers []*site) {
	type member struct {
		at  *site
		key addr.Key
	}
	var pending []member
	referrers := map[string][]member{}
	for _, at := range readers {
		o := c.outcomes[at]
		if o == nil {
			continue
		}
		for _, key := range o.changed {
			pending = append(pending, member{at, key})
		}
		for _, key := range o.steady {
			own := at.arguments.of(key).AsValueMap()
			maps.DeleteFunc(own, func(name string, _ cty.Value) bool { return at.shared[name] })
			for _, part := range cty.DeepValues(cty.ObjectVal(own)) {
				if symbol, ok := eval.SymbolOf(part); ok && symbol.Instance != nil {
					referrers[symbol.Instance.String()] = append(referrers[symbol.Instance.String()], member{at, key})
				}
			}
		}
	}
	reached := map[member]bool{}
	for i := 0; i < len(pending) && len(referrers) > 0; i++ {
		address := addr.Instance{Module: pending[i].at.scope.Path, Block: pending[i].at.block.Addr, Key: pending[i].key}
		for _, next := range referrers[address.String()] {
			if o := c.outcomes[next.at]; !reached[next] {
				reached[next], pending = true, append(pending, next)
				o.Keys, o.changed = true, append(o.changed, next.key)
			}
		}
	}
}
