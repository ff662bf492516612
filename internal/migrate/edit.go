package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/deploy"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/rewrite/emit"
)

// edited is the source of a component with the edits of one attempt made, in memory.
type edited struct {
	survey *survey
	emit.Output
	// texts holds the new text of each file, and modules the modules of those files.
	texts   map[*source.File][]byte
	modules map[string]*source.Module
	// code is the whole of the new version.
	code *modules
	// settings holds the changes to variable files, and values the deployments that read those, with their new values.
	settings []patch.Change
	values   map[*deploy.Deployment]*deploy.Deployment
}

// applyEdits makes the edits, and parses the result.
func (a *attempt) applyEdits() {
	s := a.survey
	fail := func(dir, format string, args ...any) {
		a.leaveAny(dir, nil, addr.Finding{Code: addr.SelfCheckFailed, Message: fmt.Sprintf(format, args...)})
	}
	e := edited{survey: s, texts: map[*source.File][]byte{}, modules: map[string]*source.Module{}}
	e.Output = a.spell(a.result, emit.Options{Preconditions: s.takesPreconditions})
	e.values = map[*deploy.Deployment]*deploy.Deployment{}
	e.applySettings(func(setting emit.Setting, err error) { leavePinned(a, setting, err) })
	unclaimed := len(e.Edits)
	for _, dir := range s.dirs {
		module, texts := s.code.load(dir), map[string][]byte{}
		for _, file := range module.Files {
			edits, ok := e.Edits[file]
			if !ok {
				continue
			}
			unclaimed--
			text, err := patch.Apply(file.Src, edits)
			switch {
			case err != nil:
				fail(dir, "In %s, %v.", s.run.rel(file.Path), err)
			case bytes.Equal(text, file.Src):
			case file.JSON:
				fail(dir, "The rewrite edits %s, which is JSON.", s.run.rel(file.Path))
			default:
				texts[file.Path], e.texts[file] = text, text
			}
		}
		if len(texts) == 0 && a.converted[dir] == nil {
			continue
		}
		e.modules[dir] = module.With(texts)
		for _, diag := range e.modules[dir].Diags.Errs() {
			fail(dir, "The rewritten code does not load: %v", diag)
		}
	}
	if unclaimed > 0 {
		fail("", "The rewrite edits a module that is not part of the conversion.")
	}
	e.code = s.code.with(e.modules)
	a.edited = e
}

// takesPreconditions reports whether the engines that run a module can be taken to have preconditions.
func (s *survey) takesPreconditions(dir string) bool {
	// Scripts are what an engine too old for moved blocks needs.
	if !s.run.opts.Moves.UsesBlocks() {
		return false
	}
	// A better error message is not worth the callers whose engine is older.
	shared := func(dir string) bool { return s.open(dir) || s.run.tree.Published(dir) != "" }
	return !slices.ContainsFunc(s.lineage(dir), shared) || s.code.load(dir).Requires(source.Preconditions)
}

// checkEdits leaves the blocks behind each edit that must not be made, however right it is.
func (a *attempt) checkEdits() {
	for _, dir := range slices.Sorted(maps.Keys(a.edited.modules)) {
		for _, file := range a.survey.code.load(dir).Files {
			if reason := cmp.Or(a.edited.divides(file), a.edited.reveals(dir, file)); reason.Code != "" {
				a.leaveAny(dir, namedIn(file, a.converted[dir]), reason)
			}
		}
	}
}

// divides objects to an edit of a linked file, unless every module that includes the file makes the same one.
func (e edited) divides(file *source.File) addr.Finding {
	text, r := e.texts[file], e.survey.run
	if text == nil {
		return addr.Finding{}
	}
	same := func(other *source.File) bool { return other.Real == file.Real && bytes.Equal(e.texts[other], text) }
	for _, twin := range r.tree.Twins(file.Real) {
		if !slices.ContainsFunc(e.survey.code.load(twin).Files, same) {
			return addr.Finding{
				Code:    addr.SharedFile,
				Message: fmt.Sprintf("%s is also part of the module in %s, which would not be changed in the same way.", r.rel(file.Real), r.tree.Describe(twin)),
			}
		}
	}
	return addr.Finding{}
}

// reveals objects where a file is kept out of git, and the patch would show its lines
// or copy a string from it, as an ordered list or a shared local can.
func (e edited) reveals(dir string, file *source.File) addr.Finding {
	r := e.survey.run
	if r.opts.PublishValues || !r.hidden(dir, file.Path) {
		return addr.Finding{}
	}
	public := func(module *source.Module) map[string]bool {
		return stringsIn(slices.DeleteFunc(slices.Clone(module.Files), func(f *source.File) bool { return r.hidden(dir, f.Path) })...)
	}
	before, after := public(e.survey.code.load(dir)), public(e.modules[dir])
	shown := e.texts[file] != nil
	for text := range stringsIn(file) {
		shown = shown || after[text] && !before[text]
	}
	if !shown {
		return addr.Finding{}
	}
	return addr.Finding{Code: addr.PrivateValues, Message: fmt.Sprintf("The patch would show text from %s, which is kept out of git.", r.rel(file.Path))}
}

// stringsIn returns the literal text in some files.
func stringsIn(files ...*source.File) map[string]bool {
	found := map[string]bool{}
	for _, file := range files {
		hcltree.Visit(file.Body, func(node hclsyntax.Node) {
			if literal, ok := node.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String && literal.Val.IsKnown() {
				found[literal.Val.AsString()] = true
			}
		})
	}
	delete(found, "")
	return found
}

// namedIn returns the converted blocks that a file declares or mentions.
func namedIn(file *source.File, converted map[addr.Block]*rewrite.Outcome) []addr.Block {
	mentioned := map[addr.Block]bool{}
	for _, reference := range hcltree.References(file.Body) {
		address, _ := addr.BlockOf(reference)
		mentioned[address] = true
	}
	var blocks []addr.Block
	for address, outcome := range converted {
		if mentioned[address] || slices.ContainsFunc(outcome.Block.Parts, func(part source.Part) bool { return part.File == file }) {
			blocks = append(blocks, address)
		}
	}
	return blocks
}

// touched returns the modules whose 0.11 spellings are upgraded: those that are edited, and their callers.
func (e edited) touched() []string {
	if len(e.modules) == 0 {
		return nil
	}
	above := sets.Reachable(slices.Collect(maps.Keys(e.modules)), e.survey.run.tree.Callers)
	return slices.DeleteFunc(above, func(dir string) bool { return !sets.Has(e.survey.dirs, dir) })
}

// changes returns the edits and upgrades, once for each file on disk.
func (e edited) changes() []patch.Change {
	byPath := map[string]patch.Change{}
	for _, change := range e.settings {
		byPath[change.Path] = change
	}
	for _, dir := range e.touched() {
		for _, file := range e.survey.code.load(dir).Files {
			if text := e.texts[file]; text != nil {
				byPath[file.Real] = patch.Change{Path: file.Real, Old: file.Disk, New: text}
			} else if upgrades(e.survey.run, dir, file) && byPath[file.Real].Path == "" {
				byPath[file.Real] = patch.Change{Path: file.Real, Old: file.Disk, New: file.Src}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b patch.Change) int { return cmp.Compare(a.Path, b.Path) })
}

// upgrades reports whether the patch mends a file's 0.11 spellings. It would show the lines of a private file.
func upgrades(r *run, dir string, file *source.File) bool {
	return upgraded(file) && (r.opts.PublishValues || !r.hidden(dir, file.Path))
}

func upgraded(file *source.File) bool { return !file.JSON && !bytes.Equal(file.Src, file.Disk) }
