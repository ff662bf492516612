package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// quietFor is how long work may take before it gets a progress bar.
const quietFor = 500 * time.Millisecond

// progress draws one bar for the current stage of long work, on a terminal only.
type progress struct {
	out      io.Writer
	terminal bool
	started  time.Time

	mu    sync.Mutex
	stage string
	bar   *progressbar.ProgressBar
}

func newProgress(out *os.File) *progress {
	return &progress{out: out, terminal: isTerminal(out), started: time.Now()}
}

// update is safe for concurrent use. Drawing is best effort, so its errors are dropped.
func (p *progress) update(stage string, done, total int) {
	if !p.terminal || time.Since(p.started) < quietFor {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A total can grow after it was reached, and a finished bar no longer draws.
	if p.bar == nil || stage != p.stage || p.bar.IsFinished() {
		p.clear()
		p.stage = stage
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetWidth(30),
			progressbar.OptionThrottle(50*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	if total != p.bar.GetMax() {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(done)
}

// clear removes the bar, so that the report starts on a clean line.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
