package migrate

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/readme"
	"github.com/tfeach/tfeach/rewrite/emit"
)

// interfaces returns how the inputs and outputs of each module change, by its path in the repository.
func (a *attempt) interfaces() map[string]*readme.Module {
	changed := map[string]*readme.Module{}
	for dir, after := range a.edited.modules {
		before, i := a.survey.code.load(dir), a.edited.Interfaces[dir]
		if i != nil || before.RequiredVersion() != after.RequiredVersion() {
			changed[a.survey.run.rel(dir)] = readme.Compare(before, after, cmp.Or(i, &emit.Interface{}).Maps)
		}
	}
	return changed
}

// readmeName also matches translations, and the README.yaml from which some projects generate the rest.
var readmeName = regexp.MustCompile(`(?i)^readme([._-][\w-]+)?\.(md|markdown|yaml)$`)

// readmeChanges updates the READMEs of some modules, and those at the top of the repository, which all components share.
func (r *run) readmeChanges(modules map[string]*readme.Module) (changes []patch.Change) {
	if len(modules) == 0 {
		return nil
	}
	// Links can lead to one file from several folders. It is updated for the first.
	done := map[string]bool{}
	for _, dir := range append(slices.Sorted(maps.Keys(modules)), ".") {
		folder := fspath.Under(r.tree.Base, dir)
		files, _ := os.ReadDir(folder)
		for _, file := range files {
			if !readmeName.MatchString(file.Name()) {
				continue
			}
			path := fspath.Real(filepath.Join(folder, file.Name()))
			if done[path] || !fspath.Within(folder, path) {
				continue
			}
			done[path] = true
			old := r.editableText(path)
			edits := readme.Examples(old, dir, modules)
			if m := modules[dir]; m != nil {
				edits = append(edits, readme.Lists(old, m)...)
			}
			if text, err := patch.Apply(old, edits); err == nil && !bytes.Equal(text, old) {
				changes = append(changes, patch.Change{Path: path, Old: old, New: text})
			}
		}
	}
	return changes
}

// editableText returns nil for a file that would stop the write, or whose lines the patch must not show.
func (r *run) editableText(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 || r.tree.Private(path) {
		return nil
	}
	text, _ := os.ReadFile(path)
	return text
}
