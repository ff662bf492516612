// Package patch applies byte edits, renders unified diffs, and writes a set of
// files all or nothing.
package patch

import "io/fs"

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Change is the new content of one file.
type Change struct {
	// Path is absolute, with symbolic links resolved.
	Path string
	// Old is the content that was read, and nil for a file that did not exist.
	Old, New []byte
	// Mode is the mode of a new file.
	Mode fs.FileMode
}
