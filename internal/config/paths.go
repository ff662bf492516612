package config

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/fspath"
)

func commonAncestor(a, b string) string {
	for dir := range fspath.Upwards(a) {
		if fspath.Within(dir, b) {
			return dir
		}
	}
	return a // They are on different drives.
}

// passesThrough reports whether the way down from the common ancestor of from and to enters a folder with one of these names.
func passesThrough(from, to string, names []string) bool {
	steps := strings.Split(strings.ToLower(fspath.Relative(commonAncestor(from, to), to)), "/")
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
