// Package fspath relates the paths of files and folders to one another.
package fspath

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether a path leads to something.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Real resolves symbolic links. A path that leads nowhere stays as it is.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Under returns path, taken as relative to dir unless it is absolute.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Relative returns path as seen from dir, with forward slashes.
// A path on another volume stays absolute.
func Relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

// Upwards yields path and then each folder above it.
func Upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path; yield(dir) && filepath.Dir(dir) != dir; {
			dir = filepath.Dir(dir)
		}
	}
}
