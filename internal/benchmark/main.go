// Command benchmark times tfeach beside its baselines, and prints a Markdown table.
// It needs go, git and terraform on PATH. See docs/benchmarks.md.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// bench is one run of the benchmarks. After its first error, its methods do nothing.
type bench struct {
	// dir holds the inputs, and tfeach is the program to measure.
	dir, tfeach string
	corpus      string
	runs        int
	err         error
}

// groups holds the benchmarks that share an input.
var groups = []struct {
	name string
	run  func(*bench)
}{
	{"generated", (*bench).generatedTree},
	{"corpus", (*bench).corpusTree},
	{"deployed", (*bench).deployed},
	{"family", (*bench).family},
}

func main() {
	var b bench
	flag.StringVar(&b.corpus, "corpus", "", "a folder of real Terraform repositories, to measure beside the generated ones")
	flag.IntVar(&b.runs, "runs", 3, "how often each command runs; the fastest run counts")
	flag.StringVar(&b.dir, "keep", "", "a new folder in which to make the inputs and leave them")
	only := flag.String("only", "", "a regular expression that selects among generated, corpus, deployed and family")
	flag.Parse()
	if b.all(*only); b.err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", b.err)
		os.Exit(1)
	}
}

func (b *bench) all(only string) {
	selected, err := regexp.Compile(only)
	if !b.ok(err) {
		return
	}
	if b.dir == "" {
		b.dir, b.err = os.MkdirTemp("", "tfeach-benchmark-")
		defer os.RemoveAll(b.dir)
	} else if b.dir, b.err = filepath.Abs(b.dir); b.err == nil {
		b.err = os.Mkdir(b.dir, 0o755)
	}
	b.run(command{dir: ".", args: []string{"go", "build", "-o", b.dir, "github.com/tfeach/tfeach/cmd/tfeach"}})
	b.tfeach = filepath.Join(b.dir, "tfeach")
	if b.err == nil {
		fmt.Print(tableHead)
	}
	for _, group := range groups {
		if b.err == nil && selected.MatchString(group.name) {
			group.run(b)
		}
	}
}

// ok records the first error, and reports whether there has been none.
func (b *bench) ok(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err == nil
}

func (b *bench) write(path, text string) {
	if b.ok(os.MkdirAll(filepath.Dir(path), 0o755)) {
		b.ok(os.WriteFile(path, []byte(text), 0o644))
	}
}

// repository makes an empty git work tree among the inputs.
func (b *bench) repository(name string) string {
	dir := filepath.Join(b.dir, name)
	b.run(command{dir: b.dir, args: []string{"git", "init", "-q", dir}})
	return dir
}
