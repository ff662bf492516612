package patch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fatih/color"
	"github.com/google/go-cmp/cmp"
)

func TestDiffText(t *testing.T) {
	base := t.TempDir()
	got := Diff(base, []Change{
		{Path: filepath.Join(base, "z", "run it.sh"), New: []byte("true"), Mode: 0o755},
		{Path: filepath.Join(base, "same.tf"), Old: []byte("a\n"), New: []byte("a\n")},
		{
			Path: filepath.Join(base, "main.tf"),
			Old:  []byte("1\n2\n3\n4\n5\n6\n7\n8\n9\n"),
			New:  []byte("one\n2\n3\n4\n5\n6\n7\n8\n"),
		},
	})
	want := `diff --git a/main.tf b/main.tf
--- a/main.tf
+++ b/main.tf
@@ -1,4 +1,4 @@
-1
+one
 2
 3
 4
@@ -6,4 +6,3 @@
 6
 7
 8
-9
diff --git a/z/run it.sh b/z/run it.sh
new file mode 100755
--- /dev/null
+++ b/z/run it.sh` + "\t" + `
@@ -0,0 +1 @@
+true
\ No newline at end of file
`
	if d := cmp.Diff(want, string(got)); d != "" {
		t.Error(d)
	}
}

// gitApply has the real git apply the diff of changes, whose paths are relative.
func gitApply(t *testing.T, changes []Change) (dir string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir = t.TempDir()
	for i, c := range changes {
		changes[i].Path = filepath.Join(dir, c.Path)
		if c.Old != nil {
			put(t, changes[i].Path, string(c.Old), 0o644)
		}
	}
	diff := Diff(dir, changes)
	cmd := exec.CommandContext(t.Context(), "git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(diff)
	cmd.Env = append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s", err, out)
	}
	for _, c := range changes {
		wantContent(t, c.Path, string(c.New))
	}
	return dir
}

func TestGitAppliesOddFiles(t *testing.T) {
	changes := []Change{
		{Path: "new/moved.tf", New: []byte("moved {}\n")},
		{Path: "new/empty file.tf"},
		{Path: "moves.sh", New: []byte("#!/bin/sh\n"), Mode: 0o755},
	}
	edit := func(name, before, after string) {
		changes = append(changes, Change{Path: name, Old: []byte(before), New: []byte(after)})
	}
	edit("crlf.tf", "a\r\nb\r\n", "a\r\nc\r\n")
	edit("bom.tf", "\ufeffa\nb\n", "\ufeffc\nb\n")
	edit("gains-newline.tf", "a\nb", "a\nb\nc\n")
	edit("loses-newline.tf", "a\nb\n", "a\nb")
	edit("no-newline.tf", "a\nb", "c\nb")
	edit("was-empty.tf", "", "a\n")
	edit("emptied.tf", "a\n", "")
	edit("latin1.tf", "caf\xe9\nx\n", "caf\xe8\nx\n")
	edit("like-a-patch.tf", "-- a\n@@\n", "++ b\n@@\n")
	edit("my modules/réseau 网络.tf", "a\n", "b\n")
	if runtime.GOOS != "windows" {
		edit("a \"b\"\\c\td\ne/é.tf", "a\n", "b\n")
	}
	dir := gitApply(t, changes)
	if info, err := os.Stat(filepath.Join(dir, "moves.sh")); err != nil || runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		t.Errorf("the script is not executable: %v, %v", info, err)
	}
}

func TestGitAppliesRandomEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var changes []Change
	for i := range 200 {
		before, after := []byte{}, []byte{}
		kinds := 2 + random.IntN(60)
		for range random.IntN(1 << (1 + i%12)) {
			line := fmt.Sprintln(random.IntN(kinds))
			fate := random.IntN(8)
			if fate != 0 {
				before = append(before, line...)
			}
			if fate != 1 {
				after = append(after, line...)
			}
		}
		if i%5 == 0 {
			before = bytes.TrimSuffix(before, []byte("\n"))
		}
		if i%7 == 0 {
			after = bytes.TrimSpace(after)
		}
		changes = append(changes, Change{Path: fmt.Sprint(i, ".tf"), Old: before, New: after})
	}
	gitApply(t, changes)
}

func TestLargeDiffShowsOnlyWhatChanged(t *testing.T) {
	const blocks = 20000
	var before, after bytes.Buffer
	for i := range blocks {
		fmt.Fprintf(&before, "resource \"a\" \"r%d\" {\n  count = 2\n  size = 1\n}\n", i)
		fmt.Fprintf(&after, "resource \"a\" \"r%d\" {\n  for_each = x\n  size = 1\n}\n", i)
	}
	diff := string(Diff("", []Change{{Path: "main.tf", Old: before.Bytes(), New: after.Bytes()}}))
	for _, sign := range []string{"\n-", "\n+"} {
		if got := strings.Count(diff, sign) - 1; got != blocks {
			t.Errorf("%d lines start with %q, want %d", got, sign[1:], blocks)
		}
	}
}

func TestColour(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	defer func(was bool) { color.NoColor = was }(color.NoColor)
	diff := []byte("diff --git a/x b/x\n--- a/x\n@@ -1 +1 @@\n--- old\r\n+\x1b[2J\u009b\u202e\ra\n \té\n")

	color.NoColor = false
	want := "\x1b[1mdiff --git a/x b/x\x1b[22m\n\x1b[1m--- a/x\x1b[22m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n" +
		"\x1b[31m--- old\x1b[0m\n\x1b[32m" + `+\x1b[2J\u009b\u202e\ra` + "\x1b[0m\n \té\n"
	if d := cmp.Diff(want, string(Colour(diff))); d != "" {
		t.Error(d)
	}
	color.NoColor = true
	if got := Colour(diff); bytes.ContainsAny(got, "\x1b\r") {
		t.Errorf("control characters remain without colour: %q", got)
	}
}
