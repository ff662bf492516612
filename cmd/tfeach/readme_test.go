package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

// cloneCheckout commits the checkout as it stands to a new repository, and clones that by URL.
func cloneCheckout(t *testing.T) string {
	t.Helper()
	origin, clone := t.TempDir(), t.TempDir()
	enginetest.GitInit(t, origin)
	enginetest.MustRun(t, "../..", nil, "git", "--git-dir", filepath.Join(origin, ".git"), "--work-tree", ".", "add", "-A")
	enginetest.MustRun(t, origin, nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.com",
		"-c", "commit.gpgsign=false", "commit", "-qm", "snapshot")
	enginetest.MustRun(t, clone, nil, "git", "clone", "-q", "file://"+filepath.ToSlash(origin), ".")
	return clone
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(sh|diff)\n(.*?)^```$")
	// A comment that starts with "Plan:" quotes the engine.
	quotedPlan = regexp.MustCompile(`# (Plan: .*)`)
)

// TestREADME runs the README's commands, in order, in a fresh clone. They install
// tfeach from it, and go on to convert an example outside it.
func TestREADME(t *testing.T) {
	t.Parallel()
	enginetest.Program(t, "terraform")
	var script, diff string
	for _, block := range fencedBlock.FindAllStringSubmatch(enginetest.ReadFile(t, "../../README.md"), -1) {
		if block[1] == "diff" {
			diff += block[2]
		} else {
			script += block[2]
		}
	}
	// The test command would run this test again, so it only lists one test.
	script = strings.Replace(script, "scripts/test", "scripts/test -list TestSuggest ./internal/addr", 1)

	bin := t.TempDir()
	env := []string{"GOBIN=" + bin, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "TF_CLI_ARGS=-no-color"}
	out := enginetest.MustRun(t, cloneCheckout(t), env, "sh", "-ec", script).Stdout
	if _, err := os.Stat(filepath.Join(bin, "tfeach")); err != nil {
		t.Errorf("the README does not install tfeach: %v", err)
	}

	var lines, plans []string
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
			lines = append(lines, line)
		}
	}
	for _, plan := range quotedPlan.FindAllStringSubmatch(script, -1) {
		plans = append(plans, plan[1])
	}
	requireInOrder(t, out, lines)
	requireInOrder(t, out, plans)
}

func requireInOrder(t *testing.T, out string, shown []string) {
	t.Helper()
	rest := out
	for _, text := range shown {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("the README shows %q, which its commands do not print at that point:\n%s", text, out)
		}
	}
}

var markdownLink = regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`)

func TestDocumentLinks(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../examples/README.md") {
		for _, link := range markdownLink.FindAllStringSubmatch(enginetest.ReadFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), link[1])
			}
		}
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	page := enginetest.ReadFile(t, "../../docs/commands.md")
	for _, cmd := range rootCommand().Commands() {
		for _, flag := range regexp.MustCompile(`(?m)^ +(--[a-z-]+)`).FindAllStringSubmatch(cmd.Flags().FlagUsages(), -1) {
			if !regexp.MustCompile("`" + flag[1] + "[` ]").MatchString(page) {
				t.Errorf("docs/commands.md lacks %s of tfeach %s", flag[1], cmd.Name())
			}
		}
	}
}
