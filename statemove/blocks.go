package statemove

import (
	"bytes"
	"fmt"

	"github.com/tfeach/tfeach/internal/addr"
)

// Blocks returns the moves as moved blocks, laid out as "terraform fmt" would.
func Blocks(moves []addr.Move) []byte {
	var text bytes.Buffer
	for i, move := range moves {
		if i > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "moved {\n  from = %s\n  to   = %s\n}\n", move.From, move.To)
	}
	return text.Bytes()
}
