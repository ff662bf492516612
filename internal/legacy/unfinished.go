package legacy

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// File is one file of a module: its text on disk, and its body once upgraded.
type File struct {
	Disk []byte
	Body *hclsyntax.Body
}

// IsUnfinished reports a module that is written for 0.11, and that Upgrade may have left invalid for later versions.
// 0.11 took a block for a map, so only the provider knows whether one of its nested blocks is still right.
func IsUnfinished(files ...File) bool {
	var bodies []*hclsyntax.Body
	for _, file := range files {
		bodies = append(bodies, file.Body)
	}
	// The old parser is slow, so the habit that every such module has is looked for first.
	if !slices.ContainsFunc(bodies, wrapsValue) || slices.ContainsFunc(files, func(file File) bool { return !IsOld(file.Disk) }) {
		return false
	}
	return slices.ContainsFunc(bodies, hasProviderBlock) || len(Remnants(bodies...)) > 0
}

// IsOld reports a file that 0.11 could read.
func IsOld(src []byte) bool { return parseOld(src) != nil || parseOld(endHeredocs(src)) != nil }

func hasProviderBlock(body *hclsyntax.Body) bool {
	for _, block := range body.Blocks {
		header := headerOf(nil, block)
		isProviders := func(nested *hclsyntax.Block) bool {
			return len(nested.Labels) == 0 && !isMetaBlock(header, nested.Type)
		}
		if isResource(header) && slices.ContainsFunc(block.Body.Blocks, isProviders) {
			return true
		}
	}
	return false
}
