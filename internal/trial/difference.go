package trial

import (
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/source"
)

// difference is a part of an instance's arguments that is one thing with an element in the list, and another without.
type difference struct {
	with, without cty.Value
	path          []field
	// name is the path as a message gives it: with no indexes, and no keys of a private map.
	name string
}

// field is an attribute or key, or else a position.
type field struct {
	name     string
	position int
}

// differences yields the innermost places in which one argument differs between two sets.
// It passes over those that fail to evaluate, and those whose changes the engine ignores.
func differences(name string, with, without cty.Value, ignored func([]field) bool) iter.Seq[difference] {
	return func(yield func(difference) bool) {
		d := difference{path: []field{{name: name}}, name: name}
		d.with, d.without = d.in(with), d.in(without)
		d.descend(false, ignored, yield)
	}
}

func (d difference) descend(secret bool, ignored func([]field) bool, yield func(difference) bool) bool {
	if eval.Same(d.with, d.without) || eval.Failed(d.with) || eval.Failed(d.without) || ignored(d.path) {
		return true
	}
	var with, without []entry
	if eval.IsCollection(d.with) && eval.IsCollection(d.without) && !d.with.Type().IsSetType() {
		first, _ := d.with.Unmark()
		second, _ := d.without.Unmark()
		with, without = entriesOf(first), entriesOf(second)
	}
	if len(with) == 0 || !slices.EqualFunc(with, without, func(a, b entry) bool { return a.key == b.key }) {
		return yield(d)
	}
	secret = secret || isSecret(d.with)
	for i := range with {
		inner := difference{with[i].value, without[i].value, append(slices.Clip(d.path), field{with[i].key, i}), d.name}
		if !secret && with[i].key != "" {
			inner.name = d.name + "." + with[i].key
		}
		if !inner.descend(secret, ignored, yield) {
			return false
		}
	}
	return true
}

// in returns the same part of other arguments, or cty.NilVal.
func (d difference) in(arguments cty.Value) cty.Value {
	if arguments != cty.NilVal && !arguments.Type().HasAttribute(d.path[0].name) {
		return cty.EmptyTupleVal // It is a dynamic block with no elements.
	}
	for _, step := range d.path {
		if !eval.IsCollection(arguments) {
			return cty.NilVal
		}
		arguments, _ = fieldOf(arguments, step.position, step.name)
	}
	return arguments
}

// isLabel reports an argument that only labels or describes its object, and is changed in place.
func (d difference) isLabel() bool {
	for i, step := range d.path {
		lastWord := strings.ToLower(step.name[strings.LastIndexByte(step.name, '_')+1:])
		// A tag block holds a label, and a tag argument names an image.
		if slices.Contains([]string{"comment", "description", "labels", "tags"}, lastWord) || step.name == "tag" && i < len(d.path)-1 {
			return true
		}
	}
	return false
}

// ignoredIn returns the test for the paths that a block's ignore_changes covers.
func ignoredIn(block *source.Block) func([]field) bool {
	traversals, all := eval.IgnoredChanges(block)
	return func(path []field) bool {
		return all || slices.ContainsFunc(traversals, func(ignored hcl.Traversal) bool { return covers(ignored, path) })
	}
}

func covers(ignored hcl.Traversal, path []field) bool {
	if len(ignored) > len(path) {
		return false
	}
	for i, step := range ignored {
		name := addr.StepName(ignored, i)
		if index, ok := step.(hcl.TraverseIndex); ok {
			if position, ok := eval.AsInt(index.Key); ok && path[i] == (field{position: position}) {
				continue
			}
			name, _, _ = eval.AsString(index.Key)
		}
		if name != path[i].name {
			return false
		}
	}
	return true
}
