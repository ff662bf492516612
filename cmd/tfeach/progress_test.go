package main

import (
	"strings"
	"testing"
	"time"
)

func TestProgressNeedsATerminalAndLongWork(t *testing.T) {
	for name, test := range map[string]struct {
		terminal bool
		running  time.Duration
		drawn    bool
	}{
		"long":  {true, time.Hour, true},
		"short": {true, -time.Hour, false},
		"piped": {false, time.Hour, false},
	} {
		var out strings.Builder
		bar := &progress{out: &out, terminal: test.terminal, started: time.Now().Add(-test.running)}
		bar.update("Reading", 2, 2)
		bar.update("Reading", 3, 9)
		bar.clear()
		if drawn := strings.Contains(out.String(), "3/9"); drawn != test.drawn || strings.Contains(out.String(), "\n") {
			t.Errorf("%s: drew %q", name, out.String())
		}
	}
}
