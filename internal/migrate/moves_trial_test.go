package migrate_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfeach/tfeach/internal/enginetest"
	"github.com/tfeach/tfeach/internal/migrate"
)

var trials = flag.Int("rescue-trials", 8, "how many edited lists TestRescueTrials tries with each command")

// trial is a family of blocks over one list, which is edited after the last apply.
type trial struct {
	*rand.Rand
	before, after []string
	// byHand says that the edit also converts the blocks.
	byHand bool
	blocks []string
	source strings.Builder
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func newTrial(seed int, byHand bool) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), byHand: byHand}
	pool := pick(t.Rand,
		[]string{"oak", "ash", "elm", "fir", "yew", "box", "bay"},
		[]string{"web-1", "web-2", "web-3", "web-10", "web", "web-1a", "web-0"},
		[]string{"10.0.0.0/24", "10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24", "10.0.10.0/24", "10.1.0.0/24", "10.2.0.0/24"},
		[]string{"a", "b", "c", "d", "e", "A", "ab"})
	if t.IntN(2) == 0 {
		t.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	}
	size := 2 + t.IntN(3)
	t.before, t.after = pool[:size], slices.Clone(pool[:size])
	// One element always survives: a list with nothing in common is another deployment's.
	survivor := pick(t.Rand, t.before...)
	for _, fresh := range pool[size : size+1+t.IntN(2)] {
		switch i, j := t.IntN(len(t.after)), t.IntN(len(t.after)); t.IntN(4) {
		case 0:
			t.after = slices.Insert(t.after, i, fresh)
		case 1:
			t.after[i], t.after[j] = t.after[j], t.after[i]
		case 2:
			if t.after[i] != survivor {
				t.after = slices.Delete(t.after, i, i+1)
			}
		case 3:
			if t.after[i] != survivor {
				t.after[i] = fresh
			}
		}
	}
	fmt.Fprintf(&t.source, "locals {\n  items = «%s→%s»\n}\n", t.list(t.before), t.list(t.after))
	named := t.IntN(3)
	for i := range 3 + t.IntN(2) {
		t.addBlock(i, i == named)
	}
	return t
}

func (t *trial) list(names []string) string {
	var items []string
	for _, name := range names {
		items = append(items, fmt.Sprintf("{ name = %q, size = %q }", name, []string{"small", "large"}[name[len(name)-1]%2]))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (t *trial) either(counted, keyed string) string {
	if t.byHand {
		return "«" + counted + "→" + keyed + "»"
	}
	return counted
}

// addBlock adds a resource or a module call. Only one block need store the name.
func (t *trial) addBlock(i int, named bool) {
	item := t.either("local.items[count.index]", "each.value")
	fields := []string{`kind = "same"`}
	if named || t.IntN(5) == 0 {
		fields = append(fields, "name = "+fmt.Sprintf(pick(t.Rand, "%s.name", `"app-${%s.name}"`, `"st${%s.name}prod"`, `replace(%s.name, ".", "-")`), item))
	}
	if t.IntN(3) == 0 {
		fields = append(fields, "size = "+item+".size")
	}
	if i > 0 && t.IntN(4) > 0 {
		leader := pick(t.Rand, t.blocks...) + t.either("[count.index]", "[each.key]") + ".id"
		fields = append(fields, "parent = "+pick(t.Rand, leader, leader, "["+leader+"]", `"ref/${`+leader+`}"`))
	}
	repeat := t.either("count = length(local.items)", "for_each = { for item in local.items : item.name => item }")
	if t.IntN(4) == 0 {
		t.blocks = append(t.blocks, fmt.Sprintf("module.b%d", i))
		fmt.Fprintf(&t.source, "module \"b%d\" {\n  source = \"./m\"\n  %s\n  spec = { %s }\n}\n", i, repeat, strings.Join(fields, ", "))
	} else {
		t.blocks = append(t.blocks, fmt.Sprintf("terraform_data.b%d", i))
		fmt.Fprintf(&t.source, "resource \"terraform_data\" \"b%d\" {\n  %s\n  triggers_replace = { %s }\n}\n", i, repeat, strings.Join(fields, ", "))
	}
}

const trialModule = `-- m/main.tf --
variable "spec" {}
resource "terraform_data" "this" {
  triggers_replace = var.spec
}
output "id" {
  value = terraform_data.this.id
}
`

// TestRescueTrials requires that an element which survives an edit keeps its instances, unchanged, in every block.
func TestRescueTrials(t *testing.T) {
	engine := enginetest.Program(t, "terraform")
	for name, command := range map[string]moveCommand{"moves": migrate.Moves, "convert": migrate.Convert} {
		for seed := range *trials {
			t.Run(name+"/"+strconv.Itoa(seed), func(t *testing.T) {
				t.Parallel()
				trial := newTrial(seed, name == "moves")
				planned := tryFixture(t, txtar.Parse([]byte(trialModule+"-- main.tf --\n"+trial.source.String())), engine, command)
				for _, block := range trial.blocks {
					block, inner := strings.TrimPrefix(block, "terraform_data."), ""
					if strings.HasPrefix(block, "module.") {
						inner = ".this"
					}
					for i, element := range trial.before {
						want := fmt.Sprintf("%s[%d]%s -> %[1]s[%[4]q]%[3]s\n", block, i, inner, element)
						if slices.Contains(trial.after, element) && !strings.Contains(planned, want) {
							t.Fatalf("want %s%s\n%s", want, planned, trial.source.String())
						}
					}
				}
			})
		}
	}
}
