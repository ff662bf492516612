package migrate

import (
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/moves"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/source"
)

// This file keeps the required_version of a published module true, so that a caller whose engine is too old is told so.

// featuresOf returns which of the features that a conversion writes are in a module, given the blocks that are moved in their own.
func featuresOf(m *source.Module, own map[moves.BlockID]moves.Rekeying) []source.Feature {
	features := []source.Feature{source.ResourceForEach}
	if slices.ContainsFunc(m.Blocks, func(b *source.Block) bool { return b.Addr.Mode == addr.Call && b.ForEach != nil }) {
		features = append(features, source.ModuleForEach)
	}
	getsMoves := func(b *source.Block) bool {
		_, ok := own[moves.BlockID{Dir: m.Dir, Block: b.Addr}]
		return ok
	}
	if len(m.Moved) > 0 || slices.ContainsFunc(m.Blocks, getsMoves) {
		features = append(features, source.MovedBlocks)
	}
	if slices.ContainsFunc(m.Files, func(file *source.File) bool { return !file.Test && hcltree.Calls(file.Body, "try") }) {
		features = append(features, source.Try)
	}
	return features
}

// raiseVersions edits each published module that is converted. It waits for the moves, since a module's own need a newer engine.
func (a *attempt) raiseVersions(own map[moves.BlockID]moves.Rekeying) {
	for dir := range a.converted {
		if m := a.edited.modules[dir]; a.survey.open(dir) {
			a.edited.raiseVersion(m, slices.MaxFunc(featuresOf(m, own), source.Feature.Compare))
		}
	}
}

// raiseVersion makes a module's required_version admit only engines which have a feature.
// It does nothing where there is none, or it is not the module's own to edit.
func (e *edited) raiseVersion(m *source.Module, needed source.Feature) {
	if m.Requires(needed) || !m.Allows(needed) {
		return
	}
	r := e.survey.run
	for _, file := range m.Files {
		if file.JSON || file.Test || file.Inactive || len(r.tree.Twins(file.Real)) > 1 || r.hidden(m.Dir, file.Path) {
			continue
		}
		for _, block := range file.Body.Blocks {
			if attr := block.Body.Attributes["required_version"]; block.Type == "terraform" && attr != nil {
				at, constraint := attr.Expr.Range(), needed.Raise(source.LiteralString(attr))
				// One edit cannot overlap.
				text, _ := patch.Apply(file.Src, []patch.Edit{{Start: at.Start.Byte, End: at.End.Byte, Text: addr.Quote(constraint)}})
				e.modules[m.Dir] = m.With(map[string][]byte{file.Path: text})
				e.texts[e.survey.code.load(m.Dir).File(file.Path)] = text
				return
			}
		}
	}
}
