package property

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/enginetest"
)

// batch is several configurations of one class in one root.
type batch struct {
	t *testing.T
	enginetest.Deployment
	flags   string
	configs map[string]*config
	// held holds the blocks that must not shift.
	held   map[*block]bool
	failed map[*config]bool
	// patches holds each configuration's part of the patch.
	patches map[*config]string
}

func newBatch(t *testing.T, seeds []uint64) *batch {
	b := &batch{
		t: t, flags: flagsOf(seeds[0]), Deployment: enginetest.Deployment{Engine: enginetest.Program(t, engineOf(seeds[0])), Dir: t.TempDir()},
		configs: map[string]*config{}, held: map[*block]bool{}, failed: map[*config]bool{}, patches: map[*config]string{},
	}
	enginetest.GitInit(t, b.Dir)
	for _, seed := range seeds {
		c := newConfig(seed)
		b.configs[c.name] = c
		b.write(b.Dir, c.files)
	}
	return b
}

func (b *batch) write(dir string, files map[string]string) {
	for name, text := range files {
		enginetest.WriteFile(b.t, filepath.Join(dir, name), string(hclwrite.Format([]byte(text))))
	}
}

func (b *batch) advance(s stage) {
	for _, c := range b.configs {
		b.write(b.Dir, c.values(s))
	}
}

// run tests the batch. If an error cuts it short, it returns the seeds that have not failed.
func (b *batch) run(total *tally) (again []uint64) {
	b.advance(deployed)
	b.Init(b.t)
	if b.engine("the original does not apply", "apply", "-auto-approve") {
		b.advance(converted)
		if result := b.convert(); b.keepsEverything() && b.noLongerShifts() && b.plansFromNothing() {
			b.count(total, result)
			return nil
		}
	}
	for _, c := range b.configs {
		if !b.failed[c] {
			again = append(again, c.seed)
		}
	}
	slices.Sort(again)
	return again
}

var configName = regexp.MustCompile(`(?:^|module\.)(c\d+)`)

// owner returns the configuration that a path, an address or an output of the root belongs to.
func (b *batch) owner(text string) *config {
	found := configName.FindStringSubmatch(text)
	if found == nil || b.configs[found[1]] == nil {
		b.t.Fatalf("no configuration accounts for: %s", text)
	}
	return b.configs[found[1]]
}

// fail reports the first fault of a configuration.
func (b *batch) fail(c *config, format string, args ...any) {
	if b.failed[c] {
		return
	}
	b.failed[c] = true
	b.t.Errorf("seed %d (%s %s): %s", c.seed, engineOf(c.seed), b.flags, fmt.Sprintf(format, args...))
	if *keep == "" {
		b.t.Log(b.patches[c])
		return
	}
	dir := filepath.Join(*keep, c.name)
	b.write(dir, c.files)
	b.write(dir, c.values(deployed))
	enginetest.WriteFile(b.t, filepath.Join(dir, "patch"), b.patches[c])
}

// engine runs a command, and blames each error on the configuration where it lies.
func (b *batch) engine(complaint string, args ...string) bool {
	result := enginetest.Run(b.t, b.Dir, nil, b.Engine, append(args, "-json")...)
	blamed := false
	for line := range strings.Lines(result.Stdout) {
		var event struct{ Diagnostic tfjson.Diagnostic }
		if json.Unmarshal([]byte(line), &event) != nil || event.Diagnostic.Severity != tfjson.DiagnosticSeverityError {
			continue
		}
		diag := event.Diagnostic
		text := diag.Summary + ": " + diag.Detail
		if diag.Range != nil && diag.Snippet != nil {
			text = fmt.Sprintf("%s:%d: %s\n%s", diag.Range.Filename, diag.Range.Start.Line, text, diag.Snippet.Code)
		}
		b.fail(b.owner(text), "%s: %s", complaint, text)
		blamed = true
	}
	if result.Status != 0 && !blamed {
		b.t.Fatalf("%s: %s%s", complaint, result.Stdout, result.Stderr)
	}
	return result.Status == 0
}

// planFile is where plan saves its plan. Git ignores it.
const planFile = ".terraform-plan"

func (b *batch) plan(complaint string) (plan tfjson.Plan, ok bool) {
	if !b.engine(complaint, "plan", "-out="+planFile) {
		return plan, false
	}
	if err := json.Unmarshal([]byte(b.Run(b.t, "show", "-json", planFile)), &plan); err != nil {
		b.t.Fatal(err)
	}
	return plan, true
}

// conversion is the part of the JSON report that the test reads.
type conversion struct {
	Patch  string
	Blocks []struct {
		File, Address, Message string
		Reason                 addr.Reason
		Notes                  []struct{ Code addr.Reason }
	}
}

func (b *batch) tfeach(args ...string) (result conversion) {
	args = append(args, "--format=json", "--engine", b.Engine, b.flags)
	if err := json.Unmarshal([]byte(enginetest.MustRun(b.t, b.Dir, nil, enginetest.Tfeach(b.t), args...).Stdout), &result); err != nil {
		b.t.Fatal(err)
	}
	return result
}

// byConfig splits a patch, and leaves out moved.tf, which all share.
func (b *batch) byConfig(patch string) map[*config]string {
	parts := map[*config]string{}
	for _, part := range strings.Split("\n"+patch, "\ndiff --git a/")[1:] {
		if !strings.HasPrefix(part, "moved.tf") {
			parts[b.owner(part)] += part + "\n"
		}
	}
	return parts
}

// convert converts the root, and decides which blocks are held to the second promise.
func (b *batch) convert() conversion {
	result := b.tfeach("convert", "--write")
	b.patches = b.byConfig(result.Patch)
	for _, reported := range result.Blocks {
		c := b.owner(reported.File)
		if reported.Reason == addr.SelfCheckFailed {
			b.fail(c, "%s: %s: %s", reported.Address, reported.Reason, reported.Message)
		}
		noted := slices.ContainsFunc(reported.Notes, func(n struct{ Code addr.Reason }) bool { return n.Code == addr.PositionDependent })
		if made := c.blockAt(reported.Address); made != nil {
			// A note excuses only a block that does read its position; others have notes about their consumers.
			b.held[made] = reported.Reason == "" && !made.loose && (!noted || !made.positional || c.pinned)
		}
	}
	for _, c := range b.configs {
		// A block is replaced along with the instances that it reads, whatever its own keys are.
		for _, made := range c.blocks {
			b.held[made] = b.held[made] && (made.leader == nil || b.held[made.leader])
		}
		for name, text := range c.values(converted) {
			if enginetest.ReadFile(b.t, filepath.Join(b.Dir, name)) != string(hclwrite.Format([]byte(text))) {
				b.fail(c, "%s, which holds only values, was edited", name)
			}
		}
		for name := range c.files {
			if text := enginetest.ReadFile(b.t, filepath.Join(b.Dir, name)); text != string(hclwrite.Format([]byte(text))) {
				b.fail(c, "%s is no longer formatted", name)
			}
		}
	}
	for c, patch := range b.byConfig(b.tfeach("convert").Patch) {
		b.fail(c, "a second run has more to do:\n%s", patch)
	}
	return result
}

var blockName = regexp.MustCompile(`(?:terraform_data|module)\.([a-z]+)(?:\[|$)`)

// blockAt returns the repeated block that an address lies in, or nil.
func (c *config) blockAt(address string) *block {
	if found := blockName.FindStringSubmatch(address); found != nil {
		for _, made := range c.blocks {
			if made.name == found[1] {
				return made
			}
		}
	}
	return nil
}

// keepsEverything is the first promise: the plan gains moves and nothing else. A pending
// edit adds and drops its own instances, and may change whatever follows the position.
func (b *batch) keepsEverything() bool {
	plan, ok := b.plan("the result does not plan")
	if !ok {
		return false
	}
	for _, change := range plan.ResourceChanges {
		if c := b.owner(change.Address); !change.Change.Actions.NoOp() && !c.pending.any() {
			b.fail(c, "the plan holds more than moves: %s %s", change.Change.Actions, change.Address)
		}
	}
	for name, change := range plan.OutputChanges {
		if c := b.owner(name); !change.Actions.NoOp() && !c.pending.any() {
			b.fail(c, "the outputs change from\n%v\nto\n%v", change.Before, change.After)
		}
	}
	b.requireOnly(plan, "the pending edit", func(c *config) (adds, drops bool) { return c.pending.adds, c.pending.drops })
	return b.engine("the moves do not apply", "apply", "-auto-approve")
}

// noLongerShifts is the second promise: when one element goes and another comes, only their instances change.
func (b *batch) noLongerShifts() bool {
	b.advance(edited)
	plan, ok := b.plan("the edited list does not plan")
	if !ok {
		return false
	}
	b.requireOnly(plan, "a later edit", func(c *config) (adds, drops bool) { return !c.pinned, true })
	b.advance(grown)
	return b.engine("with an element that is not yet applied, the result does not refresh", "plan", "-refresh-only")
}

// requireOnly checks that each held block does no more than add the instances of one element, and drop those of another.
func (b *batch) requireOnly(plan tfjson.Plan, cause string, edit func(*config) (adds, drops bool)) {
	got := map[*block][]string{}
	for _, change := range plan.ResourceChanges {
		if made := b.owner(change.Address).blockAt(change.Address); made != nil && !change.Change.Actions.NoOp() {
			got[made] = append(got[made], fmt.Sprint(change.Change.Actions))
		}
	}
	for _, c := range b.configs {
		var each []string
		adds, drops := edit(c)
		if adds {
			each = append(each, "[create]")
		}
		if drops {
			each = append(each, "[delete]")
		}
		for _, made := range c.blocks {
			want := slices.Repeat(each, made.perElement*c.instances)
			slices.Sort(want)
			if slices.Sort(got[made]); b.held[made] && !slices.Equal(got[made], want) {
				b.fail(c, "for %s %s plans %v, want %v", cause, made.name, got[made], want)
			}
		}
	}
}

// plansFromNothing is the rest of the first promise: the result plans on an empty state, and with its guards off.
func (b *batch) plansFromNothing() bool {
	if err := os.Remove(filepath.Join(b.Dir, "terraform.tfstate")); err != nil {
		b.t.Fatal(err)
	}
	if !b.engine("the result does not plan on an empty state", "plan") {
		return false
	}
	b.advance(switchedOff)
	plan, ok := b.plan("the result does not plan with its guards off")
	for _, change := range plan.ResourceChanges {
		c := b.owner(change.Address)
		if made := c.blockAt(change.Address); made != nil && made.guarded {
			b.fail(c, "with its guard off, the plan has %s", change.Address)
		}
	}
	return ok
}

func (b *batch) count(total *tally, result conversion) {
	total.Lock()
	defer total.Unlock()
	for _, held := range b.held {
		if total.blocks++; held {
			total.held++
		}
	}
	for _, reported := range result.Blocks {
		if c := b.owner(reported.File); reported.Reason != "" && c.blockAt(reported.Address) != nil {
			total.left[reported.Reason] = append(total.left[reported.Reason], c.seed)
		}
	}
}
