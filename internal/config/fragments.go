package config

import (
	"path/filepath"
	"slices"

	"github.com/tfeach/tfeach/internal/sets"
)

// dropFragments forgets the folders that only hold files for other modules to
// link to, and returns the rest. Each fragment stands for those modules.
func (t *Tree) dropFragments(dirs []string) []string {
	t.fragments = map[string][]string{}
	for _, dir := range dirs {
		if users := t.fragmentUsers(dir); len(users) > 0 {
			t.fragments[dir] = users
		}
	}
	for dir := range t.fragments {
		for _, callee := range t.Callees(dir) {
			t.modules[callee].callers = slices.DeleteFunc(t.modules[callee].callers, func(caller string) bool { return caller == dir })
		}
		delete(t.modules, dir)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return t.fragments[dir] != nil })
}

// fragmentUsers returns the modules that link to a folder's files, if every file
// is linked to and nothing shows that the folder is used as a whole.
func (t *Tree) fragmentUsers(dir string) []string {
	info := t.modules[dir]
	if len(info.callers) > 0 || len(info.possibleUnits) > 0 || info.gitCaller != "" || t.deployed(dir) || filepath.Base(filepath.Dir(dir)) == "modules" {
		return nil
	}
	var users []string
	for _, file := range info.files {
		if !slices.ContainsFunc(t.linkers[file], func(linker string) bool { return !t.isSampleOf(dir, linker) && !t.modules[linker].ignored }) {
			return nil
		}
		users = append(users, t.linkers[file]...)
	}
	if len(autoLoaded(dir)) > 0 || len(varFilesBelow(dir, dir)) > 0 {
		return nil
	}
	return sets.Sorted(users)
}

// withoutFragments puts the modules that link to a fragment in its place.
func (t *Tree) withoutFragments(dirs []string) []string {
	var modules []string
	for _, dir := range dirs {
		if users := t.fragments[dir]; users == nil {
			modules = append(modules, dir)
		} else if !t.excluded(dir) {
			modules = append(modules, users...)
		}
	}
	return modules
}
