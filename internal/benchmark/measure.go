package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

type command struct {
	dir  string
	args []string
	// statuses holds the exit statuses, beside 0, that are no failure.
	statuses []int
	// prints is text that its output must hold, to show that it did the work.
	prints string
	// prepare runs before each run, and is not timed.
	prepare func()
}

// cost is what one run took. memory is its peak in bytes, or 0 where the system does not tell.
type cost struct {
	wall, cpu time.Duration
	memory    int64
}

func (c cost) times(n int) cost {
	return cost{c.wall * time.Duration(n), c.cpu * time.Duration(n), c.memory}
}

func (c cost) String() string {
	return fmt.Sprintf("%.3f s (%.3f)", c.wall.Seconds(), c.cpu.Seconds())
}

func (b *bench) run(c command) cost {
	if c.prepare != nil {
		c.prepare()
	}
	if b.err != nil {
		return cost{}
	}
	var output bytes.Buffer
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &output, &output
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TFEACH_ENGINE=terraform", "TF_WORKSPACE=", "XDG_STATE_HOME="+filepath.Join(b.dir, "backups"))
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && slices.Contains(c.statuses, exit.ExitCode()) {
		err = nil
	}
	if err == nil && !bytes.Contains(output.Bytes(), []byte(c.prints)) {
		err = fmt.Errorf("it did not print %q", c.prints)
	}
	if err != nil {
		b.err = fmt.Errorf("%v in %s: %w\n%s", c.args, c.dir, err, output.Bytes()[max(0, output.Len()-2000):])
		return cost{}
	}
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMemory(cmd.ProcessState)}
}

// fastest returns the least time of each command, and the most memory. The
// commands take turns, so that a slow spell of the machine touches them alike.
func (b *bench) fastest(commands ...command) []cost {
	costs := make([]cost, len(commands))
	for round := range max(b.runs, 1) {
		for i, c := range commands {
			got := b.run(c)
			if round > 0 {
				got = cost{min(got.wall, costs[i].wall), min(got.cpu, costs[i].cpu), max(got.memory, costs[i].memory)}
			}
			costs[i] = got
		}
	}
	return costs
}

const tableHead = `| Work | Time (CPU) | Memory | Baseline | Time (CPU) | Ratio (CPU) | Target | Met |
|---|---|---|---|---|---|---|---|
`

// A target bounds the ratio of wall times, as a speed-up or as a slow-down. The zero target has no bound.
type target struct {
	faster, slower float64
	memory         int64
}

func (b *bench) row(work string, got cost, baseline string, base cost, want target) {
	if b.err != nil {
		return
	}
	wall, cpu := base.wall.Seconds()/got.wall.Seconds(), base.cpu.Seconds()/got.cpu.Seconds()
	unit, goal, met := "as fast", fmt.Sprintf("at least %g", want.faster), wall >= want.faster
	if want.slower > 0 {
		wall, cpu = 1/wall, 1/cpu
		unit, goal, met = "the time", fmt.Sprintf("at most %g", want.slower), wall <= want.slower
	}
	if want.memory > 0 {
		goal, met = fmt.Sprintf("%s, under %d MiB", goal, want.memory>>20), met && got.memory < want.memory
	}
	verdict := "no"
	if want == (target{}) {
		goal, verdict = "", ""
	} else if met {
		verdict = "yes"
	}
	fmt.Printf("| %s | %s | %d MiB | %s | %s | %.2f× %s (%.2f) | %s | %s |\n", work, got, got.memory>>20, baseline, base, wall, unit, cpu, goal, verdict)
}
