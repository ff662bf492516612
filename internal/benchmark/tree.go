package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// treeSize is the least number of bytes that a tree has in .tf files.
	treeSize = 10_000_000
	// maxOtherFile keeps archives and the like out of a copy of the corpus.
	maxOtherFile = 256 << 10
)

// The generated tree has many roots, each with a module of its own. NAME differs in each.
var (
	//go:embed testdata/root.tf
	rootSource string
	//go:embed testdata/module.tf
	moduleSource string
	//go:embed testdata/plain.tf
	plainSource string
)

// plainFiles is how many files without a list each generated root has. With
// them it has about as many bytes for each block to convert as public code has.
const plainFiles = 20

func (b *bench) generatedTree() {
	tree, size := b.repository("generated"), 0
	for i := 0; size < treeSize && b.err == nil; i++ {
		stack := fmt.Sprint("stack", i)
		files := map[string]string{"main.tf": rootSource, "network/main.tf": moduleSource}
		for j := range plainFiles {
			files[fmt.Sprint("service", j, ".tf")] = strings.ReplaceAll(plainSource, "NAME", fmt.Sprint("service", j))
		}
		for name, text := range files {
			text = strings.ReplaceAll(text, "NAME", stack)
			b.write(filepath.Join(tree, stack, name), text)
			size += len(text)
		}
	}
	b.tree("generated", tree, size)
}

// corpusTree copies the corpus's folders, again and again if need be, until the tree is large enough.
func (b *bench) corpusTree() {
	if b.corpus == "" {
		return
	}
	entries, err := os.ReadDir(b.corpus)
	b.ok(err)
	tree, size := b.repository("corpus"), 0
	for round := 0; size < treeSize && b.err == nil; round++ {
		for _, entry := range entries {
			if round == 0 || size < treeSize {
				size += b.copyTree(filepath.Join(b.corpus, entry.Name()), filepath.Join(tree, fmt.Sprint(round), entry.Name()), copyText)
			}
		}
		if size == 0 {
			b.ok(fmt.Errorf("%s holds no .tf file", b.corpus))
		}
	}
	b.tree("real", tree, size)
}

func (b *bench) tree(kind, tree string, size int) {
	// Real code has files that do not parse or are not formatted.
	format := command{dir: tree, args: []string{"terraform", "fmt", "-check", "-recursive"}, statuses: []int{2, 3}}
	check := command{dir: tree, args: []string{b.tfeach, "check"}, statuses: []int{1, 2}, prints: "can shift"}
	convert := command{dir: tree, args: []string{b.tfeach, "convert", "--no-state"}, statuses: []int{1}, prints: "diff --git"}
	wide := convert
	wide.args = []string{b.tfeach, "convert", "--no-state", "--library", "--positions", "live"}
	large := b.repository(filepath.Base(tree) + "-tenfold")
	for i := range 10 {
		b.copyTree(tree, filepath.Join(large, fmt.Sprint(i)), os.Link)
	}
	largeCheck, largeConvert := check, convert
	largeCheck.dir, largeConvert.dir = large, large

	costs := b.fastest(format, check, convert, wide, largeCheck, largeConvert)
	name := func(size int) string { return fmt.Sprintf("%.0f MB of %s modules", float64(size)/1e6, kind) }
	b.row("`check`, "+name(size), costs[1], "`terraform fmt`", costs[0], target{faster: 4})
	b.row("`convert`, "+name(size), costs[2], "`terraform fmt`", costs[0], target{faster: 2})
	b.row("`convert --library --positions live`, "+name(size), costs[3], "`terraform fmt`", costs[0], target{})

	b.row("`check`, "+name(10*size), costs[4], "a tenth of it", costs[1], target{slower: 12, memory: 1 << 30})
	b.row("`convert`, "+name(10*size), costs[5], "a tenth of it", costs[2], target{slower: 12, memory: 1 << 30})
}

// copyTree copies a folder without git's and the engine's own files, and returns the size of its .tf files.
func (b *bench) copyTree(from, to string, copyFile func(from, to string) error) (size int) {
	b.ok(filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".terraform") {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil || entry.IsDir() || entry.Name() == ".git" || filepath.Ext(path) != ".tf" && info.Size() > maxOtherFile {
			return err
		}
		relative, _ := filepath.Rel(from, path)
		copied := filepath.Join(to, relative)
		if err := os.MkdirAll(filepath.Dir(copied), 0o755); err != nil {
			return err
		}
		if link, err := os.Readlink(path); err == nil {
			return os.Symlink(link, copied)
		}
		if filepath.Ext(path) == ".tf" {
			size += int(info.Size())
		}
		return copyFile(path, copied)
	}))
	return size
}

// copyText skips binary files. One of ciphertext can hold terraform fmt up for a minute, which would flatter tfeach.
func copyText(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return err
	}
	return os.WriteFile(to, text, 0o644)
}
