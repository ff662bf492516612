package migrate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"

	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/hcltree"
	"github.com/tfeach/tfeach/internal/moves"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/protect"
	"github.com/tfeach/tfeach/internal/report"
	"github.com/tfeach/tfeach/internal/source"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/rewrite/emit"
)

// This file writes what the callers of a module that is converted under --library must do.

const upgradingFile = "UPGRADING.md"

// addUpgrading adds a section to the UPGRADING.md of each module whose callers have work to do.
func (a *attempt) addUpgrading(rep *report.Report) {
	notices := a.notices()
	for _, dir := range slices.Sorted(maps.Keys(notices)) {
		notice := notices[dir]
		if len(notice.moved)+len(notice.Maps) == 0 {
			continue
		}
		change, err := withSection(filepath.Join(dir, upgradingFile), notice.String())
		if err != nil {
			rep.Errors = rep.Errors.Append(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Cannot add to " + upgradingFile, Detail: err.Error()})
			continue
		}
		rep.Changes = append(slices.Clip(rep.Changes), change)
	}
}

// withSection returns the change that makes a section the first in a Markdown file, below its title and introduction.
func withSection(path, section string) (patch.Change, error) {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return patch.Change{Path: path, New: []byte("# Upgrading\n\n" + section)}, nil
	}
	old, readErr := os.ReadFile(target)
	if err = cmp.Or(err, readErr); err != nil {
		return patch.Change{}, err
	}
	newline := patch.Newline(old)
	at := bytes.Index(append([]byte("\n"), old...), []byte("\n## "))
	switch {
	case at >= 0:
		section += "\n"
	case bytes.HasSuffix(old, []byte("\n")):
		at, section = len(old), "\n"+section
	default:
		at, section = len(old), "\n\n"+section
	}
	return patch.Change{Path: target, Old: old, New: slices.Concat(old[:at], []byte(strings.ReplaceAll(section, "\n", newline)), old[at:])}, nil
}

// notice is what changes for the callers of one module.
type notice struct {
	emit.Interface
	before, after *source.Module
	// moved holds a row for each block that callers must move.
	moved []string
	// example is the address of the first such block with count that is in the module itself, or "".
	example   string
	protected bool
	// needs holds what the new code, here and in the modules inside, asks of the engine.
	needs []source.Feature
}

// notices returns one for each module that is converted for unknown callers, or that calls such a module.
func (a *attempt) notices() map[string]*notice {
	notices := map[string]*notice{}
	for _, dir := range a.edited.touched() {
		if a.survey.open(dir) {
			notices[dir] = &notice{before: a.survey.code.load(dir), after: a.edited.code.load(dir)}
			if changed := a.edited.Interfaces[dir]; changed != nil {
				notices[dir].Interface = *changed
			}
		}
	}
	for dir, module := range a.edited.modules {
		needs := featuresOf(module, a.placed.own)
		for _, caller := range a.survey.lineage(dir) {
			if n := notices[caller]; n != nil {
				n.needs = append(n.needs, needs...)
			}
		}
	}
	for _, outcome := range a.result.Blocks {
		if _, own := a.placed.own[moves.BlockID(outcome.ID)]; own || !hasMoves(outcome) {
			continue
		}
		for _, dir := range a.survey.lineage(outcome.ID.Dir) {
			n := notices[dir]
			if n == nil {
				continue
			}
			n.protected = n.protected || a.protection.verdicts[outcome.ID].Action == protect.Protect
			if dir == outcome.ID.Dir && outcome.Block.Count != nil {
				n.example = cmp.Or(n.example, outcome.ID.Block.String())
			}
			// The callers of a module do not read the notes of those inside it.
			if fspath.Within(dir, outcome.ID.Dir) {
				n.moved = append(n.moved, blockRow(dir, outcome))
			}
		}
	}
	return notices
}

// engineNote names the version that the new code needs, if required_version admitted an older one.
func (n notice) engineNote() string {
	if len(n.needs) == 0 {
		return ""
	}
	newest := slices.MaxFunc(n.needs, source.Feature.Compare)
	if n.before.Requires(newest) {
		return ""
	}
	return fmt.Sprintf("\nThe module now needs Terraform %s or later.\n", newest)
}

func (n notice) String() string {
	var text strings.Builder
	text.WriteString("## From `count` to `for_each`\n\n")
	text.WriteString("This is a breaking change. The instances below now have keys in place of indexes, so they keep their addresses when a list is edited.\n")
	text.WriteString(n.engineNote())
	table := func(head string, rows []string) {
		if len(rows) > 0 {
			// Without the backticks, a name sorts before those that start with it.
			slices.SortFunc(rows, func(a, b string) int {
				return cmp.Compare(strings.ReplaceAll(a, "`", ""), strings.ReplaceAll(b, "`", ""))
			})
			fmt.Fprintf(&text, "\n%s\n%s|\n%s\n", head, strings.Repeat("|---", strings.Count(head, "|")-1), strings.Join(rows, "\n"))
		}
	}
	table("| Block | Keyed by |", n.moved)
	if len(n.moved) > 0 {
		text.WriteString("\nWhat a key is made of must be unique in its list, and known at plan time: it cannot come from a resource that the same apply creates.\n" +
			"Changing it replaces the instance.\n")
	}
	table("| Input | Before | After |", n.inputRows())
	if len(n.Maps) > 0 {
		fmt.Fprintf(&text, "\nIn a map, the key is a name of your choice, and the values may still be unknown until apply.\n\n"+
			"```hcl\n# Before\n%[1]s = [a, b]\n\n# After\n%[1]s = { first = a, second = b }\n```\n", slices.Min(n.Maps))
	}
	if len(n.Lengths) > 0 {
		text.WriteString("\nEvery element now gets an instance. If you set a removed number lower than its list's length, or not at all, pass only the elements that it counted.\n")
	}
	if len(n.Maps) > 0 && n.listsByKey() {
		text.WriteString("\nAn output that lists such elements has them in the order of their names. If you read it by index, choose names that sort as your list did.\n")
	}
	if len(n.Added) > 0 {
		text.WriteString("\nUntil you set a new input, its values follow the positions in the list, so removing an element still changes those after it. " +
			"Before you remove or reorder an element, set it to the value that each key has today.\n")
	}
	table("| New output | Keyed form of |", n.outputRows())
	if len(n.Outputs) > 0 {
		text.WriteString("\nIf you output the whole module, your plan will also show the new outputs.\n")
	}
	text.WriteString(n.steps())
	return text.String()
}

// listsByKey reports an output that has come to read a map's values.
func (n notice) listsByKey() bool {
	takesValues := func(output *source.Output) bool { return output != nil && hcltree.Calls(output.Value, "values") }
	for name, output := range n.after.Outputs {
		if takesValues(output) && !takesValues(n.before.Outputs[name]) {
			return true
		}
	}
	return false
}

func (n notice) steps() string {
	steps := "\n### Steps\n\nIn each root that calls the module, raise its version, change nothing else, and run:\n"
	if len(n.Maps) > 0 {
		steps = "\n### Steps\n\nIn each root that calls the module, raise its version, change only the inputs above, and run:\n"
	}
	block := "module.NAME." + cmp.Or(n.example, "ADDRESS")
	old, keyed := block+"[0]", block+`["KEY"]`
	if n.after.Allows(source.MovedBlocks) {
		steps += "\n```sh\nterraform init -upgrade\ntfeach moves --write\ntfeach verify\n```\n\n" +
			"`tfeach moves` (github.com/tfeach/tfeach) writes a `moved` block for each instance in your state. You can also write them by hand:\n\n" +
			"```hcl\nmoved {\n  from = " + old + "\n  to   = " + keyed + "\n}\n```\n\n" +
			"Apply when the plan shows only moves. Before Terraform 1.1, use `terraform state mv`, for which `--moves state-mv` writes a script.\n\n"
	} else {
		steps += "\n```sh\nterraform init -upgrade\ntfeach moves --moves state-mv --write\n```\n\n" +
			"`tfeach moves` (github.com/tfeach/tfeach) writes a script that moves each instance in your state. Run it, or make the moves by hand:\n\n" +
			"```sh\nterraform state mv '" + old + "' '" + keyed + "'\n```\n\nThe plan should then show no changes.\n\n"
	}
	if !n.protected {
		return steps + "Read that plan with care: it destroys any instance that lacks a move.\n"
	}
	return steps + "Do not skip the release that has `tfeach_override.tf`. It sets `prevent_destroy` on these instances, so a plan that lacks a move fails.\n" +
		"So does one that removes or replaces an instance: for that, apply your moves and then take a later release, without that file.\n"
}

func blockRow(dir string, outcome *rewrite.Outcome) string {
	block := "`" + outcome.ID.Block.String() + "`"
	if outcome.ID.Dir != dir {
		block += " in `" + fspath.Relative(dir, outcome.ID.Dir) + "`"
	}
	return "| " + block + " | " + strings.ReplaceAll(keyText(outcome.Explained), "|", `\|`) + " |"
}

// codeWord matches the names in a key that is a list of fields, or is described in words.
var codeWord = regexp.MustCompile(`^[\w-]+(,[\w-]+)+$|^[\w.:-]+ in |\w+\.[\w.-]*\w`)

func keyText(key string) string {
	line := strings.Join(strings.Fields(key), " ")
	if _, err := term.Parse(key); err == nil {
		return "`" + line + "`"
	}
	return codeWord.ReplaceAllStringFunc(line, func(match string) string {
		names := strings.TrimSuffix(match, " in ")
		return "`" + strings.ReplaceAll(names, ",", "`, `") + "`" + match[len(names):]
	})
}

func (n notice) inputRows() (rows []string) {
	typeOf := func(m *source.Module, input string) string {
		return "`" + typeexpr.TypeString(m.Variables[input].Type) + "`"
	}
	for _, input := range n.Maps {
		before, after := typeOf(n.before, input), typeOf(n.after, input)
		if before == after {
			before, after = "A list", "A map"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |", input, before, after))
	}
	for number, list := range n.Lengths {
		rows = append(rows, fmt.Sprintf("| `%s` | The length of `%s` | Removed |", number, list))
	}
	for _, input := range n.Added {
		rows = append(rows, fmt.Sprintf("| `%s` | | New and optional: %s |", input, typeOf(n.after, input)))
	}
	return rows
}

func (n notice) outputRows() (rows []string) {
	for list, keyed := range n.Outputs {
		rows = append(rows, fmt.Sprintf("| `%s` | `%s`, which stays a list |", keyed, list))
	}
	return rows
}
