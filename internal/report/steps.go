package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/fspath"
)

// A step is a command to paste, with what it is for.
type step struct{ purpose, command string }

// remedies returns one step for each reason that kept blocks from being
// converted, the commonest first.
func (r *Report) remedies(in Invocation) []step {
	type remedy struct {
		code addr.Reason
		flag string
	}
	blocks := map[remedy]int{}
	var remedies []remedy
	for _, b := range r.Blocks {
		if b.Status == Left && !b.Undecided || b.Reason.Code == addr.PlainNumber {
			key := remedy{b.Reason.Code, flagFor(b.Reason, in)}
			if blocks[key]++; blocks[key] == 1 {
				remedies = append(remedies, key)
			}
		}
	}
	slices.SortStableFunc(remedies, func(a, b remedy) int { return cmp.Compare(blocks[b], blocks[a]) })

	var steps []step
	for _, remedy := range remedies {
		n := Plural(blocks[remedy], "block")
		if remedy.flag == "" {
			steps = append(steps, step{fmt.Sprintf("See what to do about %s (%s)", n, remedy.code), "tfeach explain " + string(remedy.code)})
		} else {
			// Another reason may lie behind the first, hence "up to".
			steps = append(steps, step{fmt.Sprintf("Also convert up to %s (%s)", n, remedy.code), in.again(remedy.flag)})
		}
	}
	return steps
}

// flagFor returns the flag that would lift a reason, or "". The code's flag is
// no help if it was already given or conflicts with one that was, or if the case has a next step without it.
func flagFor(reason addr.Finding, in Invocation) string {
	flag := lookup(reason.Code).Flag
	name, _, _ := strings.Cut(flag, " ")
	given := func(other string) bool { return slices.Contains(in.Args, other) }
	if name == "--no-state" && (given("--verify") || given("--state") || given("--plan-json")) {
		return ""
	}
	if given(name) || reason.Next != "" && !strings.Contains(reason.Next, name) {
		return ""
	}
	return flag
}

// nextSteps returns what to run after this command.
func (r *Report) nextSteps(in Invocation) []step {
	switch {
	case in.Command == CheckCommand && r.Count(Converted)+r.undecided() > 0:
		return []step{{"Preview the conversion", in.again()}}
	case len(r.Changes) == 0:
		return nil
	case in.Outcome == Previewed:
		return []step{{"Write the patch", in.again("--write")}}
	case in.Outcome != Written:
		return nil
	}
	var steps []step
	for _, script := range r.Scripts {
		steps = append(steps, step{
			"Move the state before anyone applies this code, or its instances are destroyed",
			"sh " + ShellWord(fspath.Relative(in.Dir, r.Base+"/"+script)),
		})
	}
	if r.HasNote(addr.MovesNeeded) {
		steps = append(steps, step{
			"In each root that got no moves, here or elsewhere, run this before the new code is applied, or its instances are destroyed",
			"tfeach moves --write",
		})
	}
	if len(r.Moves) > 0 {
		steps = append(steps, step{
			"Check that the plan holds moves only, and apply it everywhere before you edit a list",
			commandLine(VerifyCommand, in.VerifyArgs),
		})
	}
	return steps
}
