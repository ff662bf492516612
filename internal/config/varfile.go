package config

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/sets"
)

// varFile is a file of root variable values.
type varFile struct {
	path   string
	values map[string]cty.Value
	// encrypted files have no values, and are no error.
	encrypted bool
	diags     hcl.Diagnostics
}

func isVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

// varFileStem returns NAME for the path of NAME.tfvars or NAME.tfvars.json.
func varFileStem(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".json"), ".tfvars")
}

func isAutoLoaded(name string) bool {
	return isVarFile(name) && (varFileStem(name) == "terraform" || strings.HasSuffix(varFileStem(name), ".auto"))
}

// autoLoaded returns the files that the engine reads unasked, in its order.
func autoLoaded(root string) []string {
	var first, rest []string
	entries, _ := os.ReadDir(root) // The module's own diagnostics cover a failure.
	for _, entry := range entries {
		if path := filepath.Join(root, entry.Name()); varFileStem(path) == "terraform" && isVarFile(path) {
			first = append(first, path)
		} else if isAutoLoaded(path) {
			rest = append(rest, path)
		}
	}
	return append(first, rest...)
}

var armourPattern = regexp.MustCompile(`^(\$ANSIBLE_VAULT;|-----BEGIN (PGP MESSAGE|AGE ENCRYPTED FILE)|age-encryption\.org/|U2FsdGVk)`)

func isCiphertext(src []byte) bool {
	return !isUTF16(src) && bytes.IndexByte(src, 0) >= 0 || armourPattern.Match(src) || bytes.Contains(src, []byte("ENC[AES256_GCM,"))
}

func readVarFile(path string) *varFile {
	file := &varFile{path: path}
	src, diags := readFile(path)
	if file.encrypted = isCiphertext(src); file.encrypted {
		return file
	}
	if diags == nil {
		diags = checkText(path, src)
	}
	if diags != nil {
		file.diags = diags
		return file
	}
	exprs, diags := parseVarFile(path, src)
	file.values = map[string]cty.Value{}
	for _, assigned := range exprs {
		if diags.HasErrors() {
			break
		}
		file.values[assigned.Name], diags = assigned.Expr.Value(nil)
	}
	file.diags = withoutValues(diags)
	return file
}

// parseVarFile returns the assignments in source order. It takes JSON under either name.
func parseVarFile(path string, src []byte) ([]*hcl.Attribute, hcl.Diagnostics) {
	var assignments []*hcl.Attribute
	if strings.HasSuffix(path, ".json") || bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(src, byteOrderMark)), []byte("{")) {
		document, diags := parseJSONValue(path, src)
		if diags.HasErrors() {
			return nil, diags
		}
		pairs, diags := hcl.ExprMap(document)
		for _, pair := range pairs {
			if name := nameOf(pair); name != "//" {
				assignments = append(assignments, &hcl.Attribute{Name: name, Expr: pair.Value})
			}
		}
		return assignments, diags
	}
	file := &File{Path: path}
	if file.parse(src); file.diags != nil {
		return nil, file.diags
	}
	if len(file.Body.Blocks) > 0 {
		return nil, errorAt(file.Body.Blocks[0].TypeRange, "Block in place of NAME = VALUE", "")
	}
	for _, attr := range hcltree.InOrder(file.Body.Attributes) {
		assignments = append(assignments, attr.AsHCLAttribute())
	}
	return assignments, nil
}

// withoutValues keeps the kind and line of the first error. Its detail, and a snippet of its range, could show a secret.
func withoutValues(diags hcl.Diagnostics) hcl.Diagnostics {
	if !diags.HasErrors() {
		return nil
	}
	start := diags[0].Subject.Start
	subject := hcl.Range{Filename: diags[0].Subject.Filename, Start: start, End: start}
	return errorAt(subject, diags[0].Summary, "A variable file holds only constant NAME = VALUE assignments. Its text is not shown, since it may be secret.")
}

// count returns how many of the file's variables the root declares, and how many it does not.
func (f *varFile) count(root *Module) (declared, undeclared int) {
	for name := range f.values {
		if root.Variables[name] != nil {
			declared++
		}
	}
	return declared, len(f.values) - declared
}

// opaque reports that there is no telling which variables the file sets.
func (f *varFile) opaque() bool { return f.encrypted || f.diags != nil }

var sampleName = regexp.MustCompile(`(?i)(^|[._-])(examples?|samples?|template|tmpl|tpl|dist)($|[._-])`)

// holdsValues reports a variable file that is not a sample.
func holdsValues(entry fs.DirEntry) bool {
	name := entry.Name()
	return isVarFile(name) && !entry.IsDir() && name[0] != '.' && !sampleName.MatchString(name)
}

var layerName = regexp.MustCompile(`(?i)^_?(common|shared|globals?|defaults?|base)$`)

// namedLikeLayer reports whether a file, or a folder of its own, is named for values that all environments share.
func namedLikeLayer(path, root string) bool {
	dir := filepath.Dir(path)
	return layerName.MatchString(varFileStem(path)) && varFileStem(path) != filepath.Base(root) ||
		!fspath.Within(dir, root) && layerName.MatchString(filepath.Base(dir)) && filepath.Base(dir) != filepath.Base(root)
}

// varFilesBelow returns the variable files under top that belong to no other module or unit. Git-ignored ones count.
func varFilesBelow(top, root string) []string {
	return filesBelow(top, root, func(dir string, entry fs.DirEntry) bool {
		return holdsValues(entry) && (dir != root || !isAutoLoaded(entry.Name()))
	})
}

func filesBelow(top, root string, wanted func(dir string, entry fs.DirEntry) bool) []string {
	var paths []string
	walk(top, MaxSearchedFolders, func(dir string) []string {
		entries, _ := os.ReadDir(dir)
		if dir != root && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isConfigFile(e) || isUnitFile(e) }) {
			return nil
		}
		for _, entry := range entries {
			if wanted(dir, entry) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
		// env/test is an environment, but test beside the module's own files is not.
		return slices.DeleteFunc(subfolders(dir, entries), func(below string) bool {
			return dir == top && passesThrough(top, below, sampleFolders)
		})
	})
	return sets.Sorted(paths)
}

// varFilesBeside returns the variable files in the folders around a root, if there is no other root that they could be for.
func (t *Tree) varFilesBeside(root string) []string {
	parent := filepath.Dir(root)
	if !fspath.Within(t.Base, parent) || t.rootsBelow[parent] != 1 {
		return nil
	}
	return varFilesBelow(parent, "")
}

func (t *Tree) hasVarFiles(root string) bool {
	return len(t.givenVarFiles(root)) > 0 || len(autoLoaded(root)) > 0 || len(varFilesBelow(root, root)) > 0 || len(t.varFilesBeside(root)) > 0
}
