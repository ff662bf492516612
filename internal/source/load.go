package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/legacy"
)

// LoadModule reads the module in an absolute folder, as OpenTofu does if tofu
// is set. It never returns nil: what went wrong is in Diags.
func LoadModule(dir string, tofu bool) *Module { return loadWith(dir, tofu, (*File).parse) }

// Parse is LoadModule for texts in memory, by file name. dir need not exist.
func Parse(dir string, texts map[string]string) *Module {
	var files []*File
	for name, text := range texts {
		if _, ok := kindOf(filepath.Base(name)); ok {
			file := newFile(fspath.Under(dir, name))
			file.parse([]byte(text))
			files = append(files, file)
		}
	}
	markInactive(files, false)
	upgradeToggles(files)
	tightenTypes(files)
	return assemble(dir, files, nil)
}

func loadWith(dir string, tofu bool, parse func(*File, []byte)) *Module {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return assemble(dir, nil, unreadable(dir, err))
	}
	var files []*File
	for _, entry := range entries {
		if _, ok := kindOf(entry.Name()); ok && !entry.IsDir() {
			files = append(files, loadFile(dir, entry, parse))
		} else if entry.Name() == "tests" {
			files = append(files, loadTests(filepath.Join(dir, "tests"), false, parse)...)
		}
	}
	files = withMocks(dir, files, parse)
	markInactive(files, tofu)
	upgradeToggles(files)
	tightenTypes(files)
	return assemble(dir, files, nil)
}

// upgradeToggles makes the 0.11 upgrade that needs the declarations of other files.
func upgradeToggles(files []*File) {
	toggles := map[string]bool{}
	for _, file := range files {
		legacy.AddToggles(toggles, file.Body)
	}
	for _, file := range files {
		if file.diags != nil || file.JSON {
			continue
		}
		if upgraded, body := legacy.UpgradeToggles(file.Path, file.Src, file.Body, toggles); body != file.Body {
			file.Src, file.Body = upgraded, body
		}
	}
}

// tightenTypes gives 0.11 lists and maps the types that their uses in the module allow.
func tightenTypes(files []*File) {
	var uniform map[string]bool
	isNew := false
	for _, file := range files {
		// Other modules use the variables of a linked file in other ways.
		if file.diags != nil || file.JSON || file.Real != file.Path || bytes.Equal(file.Src, file.Disk) {
			continue
		}
		loosened := legacy.Loosened(file.Path, file.Disk, file.Body)
		if len(loosened) > 0 && uniform == nil {
			uniform = map[string]bool{}
			for _, user := range files {
				if user.diags == nil && !user.Test && !user.Inactive {
					legacy.AddUniform(uniform, user.Body)
					isNew = isNew || !user.JSON && !legacy.IsOld(user.Disk)
				}
			}
		}
		// From 0.12 on, "list" has meant list(any), so no caller of a newer module passes anything else.
		for name := range loosened {
			uniform[name] = uniform[name] || isNew
		}
		file.Src, file.Body = legacy.Tighten(file.Path, file.Src, file.Body, loosened, uniform)
	}
}

func loadFile(dir string, entry fs.DirEntry, parse func(*File, []byte)) *File {
	file := newFile(filepath.Join(dir, entry.Name()))
	if entry.Type()&fs.ModeSymlink != 0 {
		file.Real = fspath.Real(file.Path)
	}
	var disk []byte
	if disk, file.diags = ReadFile(file.Path); file.diags == nil {
		parse(file, disk)
	}
	return file
}

// markInactive marks the files that the engine skips. A module with nothing for Terraform to read is OpenTofu's.
func markInactive(files []*File, tofu bool) {
	shadowed := map[string]bool{}
	var tofuOnly []*File
	forTerraform := false
	for _, file := range files {
		if kind, _ := kindOf(filepath.Base(file.Path)); kind.shadows != "" {
			shadowed[strings.TrimSuffix(file.Path, kind.suffix)+kind.shadows] = true
			tofuOnly = append(tofuOnly, file)
		} else if !file.Test {
			forTerraform = true
		}
	}
	if forTerraform && !tofu {
		for _, file := range tofuOnly {
			file.Inactive = true
		}
		return
	}
	for _, file := range files {
		file.Inactive = shadowed[file.Path]
	}
}

// With returns the module with other native text in the files that src names
// by path. A path that the module lacks adds a file. The text is taken as it
// is, with no upgrade; Disk and each block's Line are kept.
func (m *Module) With(src map[string][]byte) *Module {
	files := slices.Clone(m.Files)
	for path, text := range src {
		file := newFile(path)
		if i, found := m.fileIndex(path); found {
			*file = *files[i]
			files[i] = file
		} else if filepath.Dir(path) == m.Dir {
			files = append(files, file)
		} else {
			continue
		}
		file.Src = text
		file.Body, file.diags = ParseNative(path, text)
	}
	changed := assemble(m.Dir, files, nil)
	for _, block := range changed.Blocks {
		if original := m.Block(block.Addr); original != nil {
			block.Line = original.Line
		}
	}
	return changed
}

func (m *Module) fileIndex(path string) (int, bool) {
	return slices.BinarySearchFunc(m.Files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) })
}

// File returns the file with this Path, or nil.
func (m *Module) File(path string) *File {
	if i, found := m.fileIndex(path); found {
		return m.Files[i]
	}
	return nil
}

// Text returns the text of a range in one of the module's files.
func (m *Module) Text(rng hcl.Range) string {
	file := m.File(rng.Filename)
	if file == nil {
		return ""
	}
	return string(rng.SliceBytes(file.Src))
}
