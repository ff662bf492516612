package source

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/legacy"
)

// Block returns the block with this address, or nil.
func (m *Module) Block(address addr.Block) *Block { return m.byAddr[address] }

// OldSyntax lists the 0.11 spellings that remain after the upgrade, since only a provider's schema could mend them.
func (m *Module) OldSyntax() []legacy.Remnant {
	var bodies []*hclsyntax.Body
	for _, file := range m.nativeFiles() {
		bodies = append(bodies, file.Body)
	}
	return legacy.Remnants(bodies...)
}

// NeedsOldUpgrade reports a module for Terraform 0.11 that only terraform 0.12upgrade is sure to make valid for later versions.
func (m *Module) NeedsOldUpgrade() bool {
	return !m.Requires(Expressions) && legacy.IsUnfinished(m.nativeFiles()...)
}

func (m *Module) nativeFiles() (files []legacy.File) {
	for _, file := range m.Files {
		if !file.JSON && !file.Test && !file.Inactive && file.diags == nil {
			files = append(files, legacy.File{Disk: file.Disk, Body: file.Body})
		}
	}
	return files
}

// blockModes holds the block types that take count and for_each.
var blockModes = map[string]addr.Mode{"resource": addr.Managed, "data": addr.Data, "ephemeral": addr.Ephemeral, "module": addr.Call}

// labelCounts holds the top-level block types that declare a name.
var labelCounts = map[string]int{"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "variable": 1, "output": 1}

// assembler gathers the declarations of a module's files.
type assembler struct {
	*Module
	// declared holds each declaration followed by its overrides, in source order.
	declared [][]Part
	index    map[declarationName]int
}

type declarationName struct{ blockType, first, last string }

// assemble builds a module from parsed files.
func assemble(dir string, files []*File, diags hcl.Diagnostics) *Module {
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	a := assembler{index: map[declarationName]int{}, Module: &Module{
		Dir: dir, Files: files, Diags: diags,
		Variables: map[string]*Variable{}, Locals: map[string]*hclsyntax.Attribute{},
		Outputs: map[string]*Output{}, byAddr: map[addr.Block]*Block{},
	}}
	for _, file := range files {
		a.report(file.diags)
	}
	syntaxErrors := len(a.Diags)
	for _, override := range []bool{false, true} {
		for _, file := range files {
			if file.Override == override && !file.Test && !file.Inactive {
				a.addFile(file)
			}
		}
	}
	for _, parts := range a.declared {
		a.decode(parts)
	}
	a.readDirectives()
	if syntaxErrors > 0 {
		// What a half-parsed file lacks or repeats is not the cause.
		a.Diags = a.Diags[:syntaxErrors]
	}
	return a.Module
}

func (a *assembler) report(diags hcl.Diagnostics) { a.Diags = append(a.Diags, diags...) }

func (a *assembler) addFile(file *File) {
	for _, block := range file.Body.Blocks {
		if block.Body == nil {
			continue
		}
		switch block.Type {
		case "locals":
			a.addLocals(file, block)
		case "moved":
			a.addMoved(block)
		case "terraform":
			a.addSettings(file, block)
		default:
			if labelCounts[block.Type] > 0 {
				a.declare(Part{file, block})
			}
		}
	}
}

func (a *assembler) declare(part Part) {
	block := part.Syntax
	if want := labelCounts[block.Type]; len(block.Labels) != want {
		a.report(ErrorAt(block.DefRange(), "Wrong number of labels", "A %s block takes %d, and this one has %d.", block.Type, want, len(block.Labels)))
		return
	}
	name := declarationName{block.Type, block.Labels[0], block.Labels[len(block.Labels)-1]}
	i, exists := a.index[name]
	switch {
	case exists && part.File.Override:
		a.declared[i] = append(a.declared[i], part)
	case exists:
		a.duplicate(block.Type+" "+addr.Quote(strings.Join(block.Labels, ".")), block.DefRange(), a.declared[i][0].Syntax.DefRange())
	case part.File.Override:
		a.nothingToOverride(block.DefRange())
	default:
		a.index[name] = len(a.declared)
		a.declared = append(a.declared, []Part{part})
	}
}

func (a *assembler) duplicate(what string, again, first hcl.Range) {
	a.report(ErrorAt(again, "Duplicate declaration", "The %s is already declared in %s, line %d.", what, filepath.Base(first.Filename), first.Start.Line))
}

func (a *assembler) nothingToOverride(subject hcl.Range) {
	a.report(ErrorAt(subject, "Nothing to override", "This is an override file, and no other file of the module declares this name."))
}

func (a *assembler) addLocals(file *File, block *hclsyntax.Block) {
	for _, attr := range hcltree.InOrder(block.Body.Attributes) {
		first, exists := a.Locals[attr.Name]
		switch {
		case exists && !file.Override:
			a.duplicate("local value "+addr.Quote(attr.Name), attr.NameRange, first.NameRange)
		case !exists && file.Override:
			a.nothingToOverride(attr.NameRange)
		default:
			a.Locals[attr.Name] = attr
		}
	}
}

func (a *assembler) addMoved(block *hclsyntax.Block) {
	from, fromOK := addressIn(block.Body.Attributes["from"])
	to, toOK := addressIn(block.Body.Attributes["to"])
	if !fromOK || !toOK {
		a.report(ErrorAt(block.DefRange(), "Invalid moved block", "Both from and to must be the address of a resource or module call, with literal keys."))
		return
	}
	a.Moved = append(a.Moved, Moved{addr.Move{From: from, To: to}, block.Range()})
}

func addressIn(attr *hclsyntax.Attribute) (addr.Instance, bool) {
	if attr == nil {
		return addr.Instance{}, false
	}
	traversal, _ := hcl.AbsTraversalForExpr(attr.Expr)
	return addr.FromTraversal(traversal)
}

func (a *assembler) decode(parts []Part) {
	syntax := parts[0].Syntax
	attrs, nested := syntax.Body.Attributes, []*hclsyntax.Block(syntax.Body.Blocks)
	for _, override := range parts[1:] {
		attrs, nested = merge(attrs, nested, override.Syntax.Body)
	}
	name := syntax.Labels[len(syntax.Labels)-1]
	switch syntax.Type {
	case "variable":
		variable, diags := decodeVariable(name, attrs)
		a.Variables[name] = variable
		a.report(diags)
	case "output":
		if attrs["value"] == nil {
			a.report(ErrorAt(syntax.DefRange(), "Missing output value", "An output block needs a value argument."))
			return
		}
		a.Outputs[name] = &Output{Name: name, Value: attrs["value"].Expr, Sensitive: isSecret(attrs), Typed: isConcrete(attrs["type"])}
	default:
		a.addBlock(&Block{
			Addr: addr.Block{Mode: blockModes[syntax.Type], Name: name}, Parts: parts,
			Line: parts[0].File.diskLine(syntax), Attrs: attrs, Nested: nested,
		})
	}
}

func (a *assembler) addBlock(block *Block) {
	if block.Addr.Mode == addr.Call {
		block.Source = (&Static{Module: a.Module}).Text(block.Attrs["source"])
	} else {
		block.Addr.Type = block.Parts[0].Syntax.Labels[0]
	}
	for _, part := range block.Parts {
		if attrs := part.Syntax.Body.Attributes; attrs["count"] != nil && attrs["for_each"] != nil {
			a.report(ErrorAt(attrs["for_each"].NameRange, "Both count and for_each", "A block can have only one of the two."))
		}
	}
	// Split between a file and its override they are no error, and count wins.
	if block.Count = block.Attrs["count"]; block.Count == nil {
		block.ForEach = block.Attrs["for_each"]
	}
	a.Blocks = append(a.Blocks, block)
	a.byAddr[block.Addr] = block
}

// merge applies an override. Its arguments replace those of the same name and
// its nested blocks replace all of their type, but lifecycle merges by argument.
func merge(attrs hclsyntax.Attributes, nested []*hclsyntax.Block, override *hclsyntax.Body) (hclsyntax.Attributes, []*hclsyntax.Block) {
	merged := hclsyntax.Attributes{}
	maps.Copy(merged, attrs)
	maps.Copy(merged, override.Attributes)
	replaced := map[string]bool{}
	for _, block := range override.Blocks {
		replaced[hcltree.BlockType(block)] = true
		delete(merged, hcltree.BlockType(block))
	}
	var blocks []*hclsyntax.Block
	var lifecycle *hclsyntax.Block
	for _, block := range nested {
		if name := hcltree.BlockType(block); !replaced[name] && override.Attributes[name] == nil {
			blocks = append(blocks, block)
		} else if name == "lifecycle" {
			lifecycle = block
		}
	}
	for _, block := range override.Blocks {
		if block.Type == "lifecycle" && lifecycle != nil {
			both, body := *block, *block.Body
			body.Attributes, body.Blocks = merge(lifecycle.Body.Attributes, lifecycle.Body.Blocks, block.Body)
			both.Body = &body
			block = &both
		}
		blocks = append(blocks, block)
	}
	return merged, blocks
}

// Repetition returns the block's count or for_each, or nil.
func (b *Block) Repetition() *hclsyntax.Attribute { return cmp.Or(b.Count, b.ForEach) }
