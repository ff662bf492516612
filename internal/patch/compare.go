package patch

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// maxMinimal is the most lines, of both sides together, that are searched for
// a minimal difference at once. The search is quadratic in the lines that differ.
const maxMinimal = 1000

// span is a run of lines, from start up to end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// difference says that some old lines became some new ones. One side may be empty.
type difference struct{ old, new span }

// comparison collects the differences between two texts, in order.
type comparison struct {
	old, new []string
	differ   *diffmatchpatch.DiffMatchPatch
	found    []difference
}

// compare returns the differences between two lists of lines. It cuts both at
// their anchors and compares the pieces, which keeps the time near-linear and
// lines up block headers in preference to braces and blank lines.
func compare(before, after []string) []difference {
	c := comparison{old: before, new: after, differ: diffmatchpatch.New()}
	c.differ.DiffTimeout = 0 // A time limit would make the patch depend on the machine's speed.
	var from anchor
	for _, to := range append(anchors(before, after), anchor{len(before), len(after)}) {
		c.piece(span{from.old, to.old}, span{from.new, to.new})
		from = anchor{to.old + 1, to.new + 1}
	}
	return c.found
}

func (c *comparison) piece(a, b span) {
	for a.len() > 0 && b.len() > 0 && c.old[a.start] == c.new[b.start] {
		a.start++
		b.start++
	}
	for a.len() > 0 && b.len() > 0 && c.old[a.end-1] == c.new[b.end-1] {
		a.end--
		b.end--
	}
	switch {
	case a.len() == 0 || b.len() == 0:
		c.add(a, b)
	case a.len()+b.len() > maxMinimal:
		midA, midB := a.start+a.len()/2, b.start+b.len()/2
		c.piece(span{a.start, midA}, span{b.start, midB})
		c.piece(span{midA, a.end}, span{midB, b.end})
	default:
		c.minimal(a, b)
	}
}

func (c *comparison) minimal(a, b span) {
	before, after, _ := c.differ.DiffLinesToRunes(
		strings.Join(c.old[a.start:a.end], ""), strings.Join(c.new[b.start:b.end], ""))
	i, j := a.start, b.start
	for _, d := range c.differ.DiffMainRunes(before, after, false) {
		n := utf8.RuneCountInString(d.Text) // Each rune stands for a line.
		switch d.Type {
		case diffmatchpatch.DiffDelete:
			c.add(span{i, i + n}, span{j, j})
			i += n
		case diffmatchpatch.DiffInsert:
			c.add(span{i, i}, span{j, j + n})
			j += n
		case diffmatchpatch.DiffEqual:
			i += n
			j += n
		}
	}
}

// add records a difference, joining it to the one before if they touch.
func (c *comparison) add(a, b span) {
	if a.len() == 0 && b.len() == 0 {
		return
	}
	if n := len(c.found); n > 0 && c.found[n-1].old.end == a.start {
		c.found[n-1].old.end, c.found[n-1].new.end = a.end, b.end
		return
	}
	c.found = append(c.found, difference{a, b})
}

// anchor is the position, in both texts, of a line that each has exactly once.
type anchor struct{ old, new int }

// anchors returns the longest series of anchors that is in order in both texts.
func anchors(before, after []string) []anchor {
	inBefore, inAfter := onlyPositions(before), onlyPositions(after)
	type link struct {
		anchor
		previous *link
	}
	var tails []*link // tails[n] ends the series of n+1 anchors that ends soonest.
	for i, line := range before {
		j, ok := inAfter[line]
		if !ok || j < 0 || inBefore[line] < 0 {
			continue
		}
		n := sort.Search(len(tails), func(n int) bool { return tails[n].new > j })
		l := &link{anchor: anchor{i, j}}
		if n > 0 {
			l.previous = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, nil)
		}
		tails[n] = l
	}
	if len(tails) == 0 {
		return nil
	}
	series := make([]anchor, 0, len(tails))
	for l := tails[len(tails)-1]; l != nil; l = l.previous {
		series = append(series, l.anchor)
	}
	slices.Reverse(series)
	return series
}

// onlyPositions maps each line to its position, or to -1 if it is repeated.
func onlyPositions(lines []string) map[string]int {
	at := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := at[line]; seen {
			i = -1
		}
		at[line] = i
	}
	return at
}
