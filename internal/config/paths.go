package config

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// realPath resolves symbolic links. A path that leads nowhere stays as it is.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// under returns path, taken as relative to dir unless it is absolute.
func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// relative returns path as seen from dir, with forward slashes.
func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

// upwards yields path and then each folder above it.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; yield(dir) && filepath.Dir(dir) != dir; {
			dir = filepath.Dir(dir)
		}
	}
}

func commonAncestor(a, b string) string {
	for dir := range upwards(a) {
		if within(dir, b) {
			return dir
		}
	}
	return a // They are on different drives.
}

// passesThrough reports whether the way down from the common ancestor of from and to enters a folder with one of these names.
func passesThrough(from, to string, names []string) bool {
	steps := strings.Split(strings.ToLower(relative(commonAncestor(from, to), to)), "/")
	return slices.ContainsFunc(steps, func(step string) bool { return slices.Contains(names, strings.TrimLeft(step, "_.")) })
}

var globEscapes = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// globUnder makes a pattern absolute. Only the pattern's own wildcards count, not those in the folder's name.
func globUnder(dir, pattern string) string {
	if filepath.IsAbs(pattern) {
		return filepath.ToSlash(filepath.Clean(pattern))
	}
	return path.Join(globEscapes.Replace(filepath.ToSlash(dir)), filepath.ToSlash(pattern))
}
