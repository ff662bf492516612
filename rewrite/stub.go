//go:build !wip

package rewrite

import "github.com/tfeach/tfeach/internal/config"

// Plan decides which blocks to convert, and returns the edits.
func Plan(in Input) *Result { return &Result{} }

// Candidate reports, from the source alone, whether a module may have a block for Plan to list.
func Candidate(m *config.Module) bool { return true }
