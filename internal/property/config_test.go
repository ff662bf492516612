package property

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// stage is one version of a configuration's values.
type stage int

const (
	// deployed is what the engine applies.
	deployed stage = iota
	// converted is what tfeach sees: the same, unless an edit is pending.
	converted
	// grown has gained an element.
	grown
	// edited has lost its first element, and gained one.
	edited
	// switchedOff has its guards off.
	switchedOff
)

// home is where a configuration's list is written.
type home int

const (
	inLocal home = iota
	inDefault
	inCall
)

// pending is an edit of the list between the apply and the conversion.
type pending struct{ reorders, adds, drops bool }

func (p pending) any() bool { return p != pending{} }

// config is a generated module, with the calls that put it into a root.
type config struct {
	dice
	seed uint64
	// name is that of its folder, its calls and its file in the root.
	name string
	list *list
	home home
	// items and zones name the list and its parallel one; sequence is items as blocks read it.
	items, zones, sequence string
	// nullable makes the list null when the guard is off, so every count must protect it.
	nullable, secretGuard bool
	pending               pending
	// callStyle and instances say how the root calls the module, and how often.
	callStyle, instances int
	// pinned reports that positions go into a table, to which a new element must be added by hand.
	pinned   bool
	insertAt int

	blocks []*block
	// files holds the code, by its path in the root. Values are not in it.
	files map[string]string
}

func newConfig(seed uint64) *config {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	c := &config{dice: d, seed: seed, name: fmt.Sprintf("c%d", seed), list: newList(d), files: map[string]string{}}
	c.home, c.items, c.zones = pick(d, inLocal, inDefault, inCall, inCall), "var.items", "var.zones"
	if c.list.computed || c.home == inDefault && strings.Contains(c.list.fresh.value, "sensitive(") {
		c.home = inLocal
	}
	if c.home == inLocal {
		c.items, c.zones = "local.items", "local.zones"
	}
	c.nullable, c.secretGuard = c.home == inCall && c.chance(20), c.chance(3)
	c.callStyle, c.insertAt = c.IntN(8), c.IntN(len(c.list.elements))
	if c.instances = 1; c.callStyle < 3 {
		c.instances = 2
	}
	view := pick(d, c.list.views...)
	if c.sequence = fmt.Sprintf(view, c.items); !c.nullable && c.chance(25) {
		c.add("main.tf", "locals {\nentries = %s\n}\n", c.sequence)
		c.sequence = "local.entries"
	}
	if c.list.computed {
		c.add("main.tf", "resource \"terraform_data\" \"seed\" {\n}\n")
	}
	if view == "reverse(%s)" {
		c.zones = "reverse(" + c.zones + ")"
	}
	c.addBlocks()
	positional := slices.ContainsFunc(c.blocks, func(b *block) bool { return b.positional })
	c.pinned = positional && flagsOf(seed) == "--positions=pin"
	if !positional && !c.list.repeats && c.chance(25) {
		// In a sorted list a new element may take the place of a dropped one, and so pass for a renaming.
		c.pending = pick(d, pending{reorders: true}, pending{adds: true}, pending{drops: true}, pending{adds: true, drops: !c.list.sorted})
	}
	return c
}

// add appends code to one of the module's files.
func (c *config) add(file, format string, args ...any) {
	path := c.name + "/" + file
	if c.files[path] != "" {
		c.files[path] += "\n"
	}
	c.files[path] += fmt.Sprintf(format, args...)
}

// refreshes reports whether the original plans with -refresh-only once it has a new element.
// The arguments of a new module instance do not, if they read a sibling that is new too.
func (c *config) refreshes() bool {
	return !c.pinned && !slices.ContainsFunc(c.blocks, func(b *block) bool { return b.leader != nil && strings.HasPrefix(b.whole, "module.") })
}

func (c *config) elementsAt(s stage) []element {
	elements := c.list.elements
	if s == deployed {
		if c.pending.reorders {
			elements = slices.Concat(elements[1:], elements[:1])
		}
		if c.pending.adds {
			elements = elements[1:]
		}
		if c.pending.drops {
			elements = slices.Insert(slices.Clone(elements), 1, c.list.fresh)
		}
	}
	if s >= edited {
		elements = elements[1:]
	}
	if s >= edited && !c.pinned || s == grown && c.refreshes() {
		elements = slices.Insert(slices.Clone(elements), c.insertAt, c.list.fresh)
	}
	return elements
}

// values returns the two files that hold the values of a stage.
func (c *config) values(s stage) map[string]string {
	elements := c.elementsAt(s)
	items, parallel := c.list.literals(elements)
	own := fmt.Sprintf("variable \"enabled\" {\ntype = bool\nsensitive = %t\n}\n\nvariable \"never\" {\ndefault = false\n}\n\n", c.secretGuard)
	own += fmt.Sprintf("variable \"size\" {\ndefault = %d\n}\n\n", len(elements))
	switch c.home {
	case inLocal:
		own += fmt.Sprintf("locals {\nitems = %s\nzones = %s\n}\n", items, parallel)
	case inDefault:
		own += fmt.Sprintf("variable \"items\" {\ntype = %s\ndefault = %s\n}\n\nvariable \"zones\" {\ndefault = %s\n}\n", c.list.typ, items, parallel)
	case inCall:
		own += "variable \"zones\" {\ntype = list(string)\n}\n\nvariable \"items\" {\ntype = " + c.list.typ + "\n"
		if c.nullable {
			own += "default = null\n"
		}
		own += "}\n"
	}

	call := func(name, repetition string, elements []element) string {
		arguments := fmt.Sprintf("enabled = %t\n", s != switchedOff)
		if items, parallel := c.list.literals(elements); c.home == inCall {
			if c.nullable && s == switchedOff {
				items = "null"
			}
			arguments += fmt.Sprintf("items = %s\nzones = %s\n", items, parallel)
		}
		return fmt.Sprintf("module %[1]q {\nsource = \"./%[2]s\"\n%[3]s%[4]s}\n\noutput %[1]q {\nvalue = module.%[1]s\nsensitive = true\n}\n",
			name, c.name, repetition, arguments)
	}
	var calls string
	switch c.callStyle {
	case 0:
		calls = call(c.name, "count = 2\n", elements)
	case 1:
		calls = call(c.name, `for_each = toset(["east", "we\"st"])`+"\n", elements)
	case 2:
		calls = call(c.name, "", elements) + "\n" + call(c.name+"_again", "", reversed(elements))
	default:
		calls = call(c.name, "", elements)
	}
	return map[string]string{c.name + ".tf": calls, c.name + "/values.tf": own}
}
