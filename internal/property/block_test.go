package property

import (
	"fmt"
	"slices"
	"strings"
)

// block is a generated block that repeats over the list.
type block struct {
	// name is unique in its configuration, and is part of each of its instances' addresses.
	name string
	// whole is the expression for its instances, and is empty if only ids shows them.
	whole, ids string
	// perElement is how many instances each element has.
	perElement int
	guarded    bool
	// positional reports that it uses the position as data.
	positional bool
	// loose reports that its instances do not follow the elements, so only the first promise can be tested.
	loose bool
	// leader is the block whose instances it reads by position.
	leader *block
}

func (c *config) addBlocks() {
	for _, name := range []string{"node", "disk", "record", "alarm"}[:1+c.IntN(4)] {
		b := &block{name: name, perElement: 1}
		leaders := slices.DeleteFunc(slices.Clone(c.blocks), func(b *block) bool { return b.perElement != 1 || b.loose })
		if len(leaders) > 0 && c.chance(80) {
			b.leader = pick(c.dice, leaders...)
		}
		switch kind := c.IntN(20); {
		case kind < 2:
			c.addCall(b)
		case kind < 4 && !c.nullable:
			c.addInChild(b)
		case kind < 5 && b.leader == nil:
			c.addProduct(b)
		case kind < 6 && b.leader == nil && !c.nullable:
			c.addKeyedByPosition(b)
		case kind < 8 && b.leader != nil && !c.nullable:
			c.addLoose(b)
		default:
			c.addResource(b)
		}
		c.blocks = append(c.blocks, b)
		for i := range c.IntN(4) {
			c.addReference(b, fmt.Sprintf("%s_%d", b.name, i))
		}
	}
}

// count returns a count of one for each element, under some guard.
func (c *config) count(b *block) string {
	length := "length(" + c.sequence + ")"
	switch {
	case b.leader != nil && c.chance(30):
		b.guarded = b.leader.guarded
		if b.leader.whole != "" && c.chance(60) {
			return "length(" + b.leader.whole + ")"
		}
		return "length(" + b.leader.ids + ")"
	case c.nullable:
		b.guarded = true
		return fmt.Sprintf(pick(c.dice, "var.enabled ? %s : 0", "!var.enabled ? 0 : %s", "var.items == null ? 0 : %s", "var.items != null ? %s : 0"), length)
	case c.chance(10):
		length = "length(" + c.items + ")"
	case c.chance(6):
		length = pick(c.dice, "var.size", "(var.never ? 1 : "+length+")")
	case c.chance(10) && !c.list.sorted:
		length = fmt.Sprintf("%s(%s, length(%s))", pick(c.dice, "min", "max"), length, c.zones)
	}
	if c.chance(15) {
		c.add("main.tf", "locals {\n%s_count = %s\n}\n", b.name, length)
		length = "local." + b.name + "_count"
	}
	if len(c.blocks) > 0 && c.chance(5) {
		b.perElement, b.guarded = 0, true
		return "var.never ? " + length + " : 0"
	}
	if b.guarded = b.leader != nil && b.leader.guarded || c.chance(40); !b.guarded {
		return fmt.Sprintf(pick(c.dice, "%s", "%s", "%s", `"${%s}"`, "%[1]s > 0 ? %[1]s : 0"), length)
	}
	return fmt.Sprintf(pick(c.dice, "var.enabled ? %s : 0", "!var.enabled ? 0 : %s", "%s * (var.enabled ? 1 : 0)",
		"var.enabled && %[1]s > 0 ? %[1]s : 0", "var.never || !var.enabled ? 0 : %s", "(var.enabled ? 1 : 0) * %s"), length)
}

// at reads a sequence at a position.
func (c *config) at(sequence, index string) string {
	if c.chance(40) {
		return fmt.Sprintf(pick(c.dice, "element(%s, %s)", "element(%s, %s)", `"${element(%s, %s)}"`), sequence, index)
	}
	if strings.Contains(sequence, "[*]") {
		sequence = "(" + sequence + ")"
	}
	return sequence + "[" + index + "]"
}

// arguments returns an object of what an instance reads by its position.
func (c *config) arguments(b *block) string {
	var fields []string
	field := func(name, format string, args ...any) {
		fields = append(fields, name+" = "+fmt.Sprintf(format, args...))
	}
	entry := func() string { return c.at(c.sequence, "count.index") }
	if b.leader == nil || c.chance(50) {
		field("name", c.list.reads[0], entry())
	}
	if c.chance(40) {
		field("detail", pick(c.dice, c.list.reads...), entry())
	}
	if c.list.isMap && c.chance(60) {
		field("size", "%s", pick(c.dice, c.at("values("+c.items+")", "count.index"), c.items+"["+entry()+"]"))
	}
	if !c.list.sorted && c.chance(25) {
		field("zone", "%s", c.at(c.zones, "count.index"))
	}
	if c.chance(10) {
		// These iterators have the names that a rewrite would like to use.
		field("labels", `[for %[1]s in ["x", "y"] : [%[1]s, %[2]s]]`, pick(c.dice, "item", "i", "name", "entry", "key"), entry())
	}
	if b.leader != nil {
		field("parent", "%s", c.sibling(b))
	}
	if b.positional = c.chance(10); b.positional {
		field("slot", "%s", pick(c.dice, `"n-${count.index + 1}"`, `cidrsubnet("10.0.0.0/16", 8, count.index)`, `element(["odd", "even"], count.index)`))
	}
	return "{\n" + strings.Join(fields, "\n") + "\n}"
}

// sibling reads the id of the leader's instance at the same position.
func (c *config) sibling(b *block) string {
	ids := b.leader.ids
	switch form := c.IntN(8); {
	case form < 3 && b.leader.whole != "":
		return b.leader.whole + "[count.index].id"
	case form == 3 && b.leader.whole != "":
		ids = b.leader.whole + ".*.id"
	case form == 4:
		c.add("main.tf", "locals {\n%s_parents = %s\n}\n", b.name, ids)
		ids = "local." + b.name + "_parents"
	case form == 5:
		ids = fmt.Sprintf(pick(c.dice, `concat(%s, [""])`, `coalescelist(%s, [""])`), ids)
	}
	return c.at(ids, "count.index")
}

func (c *config) addResource(b *block) {
	b.whole, b.ids = "terraform_data."+b.name, "terraform_data."+b.name+"[*].id"
	count, arguments, extra := c.count(b), c.arguments(b), ""
	switch leader, roll := b.leader, c.IntN(10); {
	case roll == 2:
		extra = "\nlifecycle {\nprecondition {\ncondition = " + c.at(c.sequence, "count.index") + " != null\nerror_message = \"An entry is null.\"\n}\n}\n"
	case leader == nil || !strings.HasPrefix(leader.whole, "terraform_data."):
	case roll == 0:
		extra = "\nlifecycle {\nreplace_triggered_by = [" + leader.whole + "[count.index]]\n}\n"
	case roll == 1:
		extra = "\ndepends_on = [" + leader.whole + pick(c.dice, "", "[0]") + "]\n"
	}
	c.add("main.tf", "resource \"terraform_data\" %q {\ncount = %s%s\n\n%s = %s\n%s}\n",
		b.name, count, pick(c.dice, "", "", " # one each"), pick(c.dice, "input", "triggers_replace", "triggers_replace"), arguments, extra)
}

// addCall adds a module call with count.
func (c *config) addCall(b *block) {
	b.whole, b.ids = "module."+b.name, "module."+b.name+"[*].id"
	c.add("main.tf", "module %[1]q {\nsource = \"./%[1]s\"\ncount = %[2]s\n\nsettings = %[3]s\n}\n", b.name, c.count(b), c.arguments(b))
	c.add(b.name+"/main.tf", `variable "settings" {
}

resource "terraform_data" "this" {
triggers_replace = var.settings
}

output "id" {
value = terraform_data.this.id
}
`)
}

// addInChild adds a resource in a called module, which positions enter by a variable and leave by an output.
func (c *config) addInChild(b *block) {
	b.ids, b.guarded = "module.part_"+b.name+".ids", b.leader != nil && b.leader.guarded
	count, parents, parent := "length(var.entries)", "[]", ""
	if b.guarded {
		count = "var.create ? length(var.entries) : 0"
	}
	if b.leader != nil {
		parents, parent = b.leader.ids, ", parent = "+c.at("var.parents", "count.index")
	}
	c.add("main.tf", "module \"part_%[1]s\" {\nsource = \"./%[1]s\"\ncreate = var.enabled\nentries = %[2]s\nparents = %[3]s\n}\n", b.name, c.sequence, parents)
	c.add(b.name+"/main.tf", `variable "create" {
}

variable "entries" {
}

variable "parents" {
}

resource "terraform_data" %[1]q {
count = %[2]s
triggers_replace = { name = %[3]s%[4]s }
}

output "ids" {
value = terraform_data.%[1]s[*].id
}
`, b.name, count, fmt.Sprintf(c.list.reads[0], c.at("var.entries", "count.index")), parent)
}

// addProduct adds a resource with an instance for each element in each of two regions.
func (c *config) addProduct(b *block) {
	b.whole, b.ids, b.perElement, b.guarded = "terraform_data."+b.name, "terraform_data."+b.name+"[*].id", 2, c.nullable || c.chance(30)
	regions := "local." + b.name + "_regions"
	count := fmt.Sprintf("length(%s) * length(%s)", c.sequence, regions)
	if b.guarded {
		count = "var.enabled ? " + count + " : 0"
	}
	own, other := "floor(count.index / length("+regions+"))", "count.index % length("+regions+")"
	if c.chance(50) {
		own, other = "count.index % length("+c.sequence+")", "floor(count.index / length("+c.sequence+"))"
	}
	c.add("main.tf", "locals {\n%s_regions = [\"south\", \"north\"]\n}\n", b.name)
	c.add("main.tf", "resource \"terraform_data\" %q {\ncount = %s\n\ntriggers_replace = {\nname = %s\nregion = %s\n}\n}\n",
		b.name, count, fmt.Sprintf(c.list.reads[0], c.at(c.sequence, own)), c.at(regions, other))
}

// addKeyedByPosition adds a for_each that shifts as count does.
func (c *config) addKeyedByPosition(b *block) {
	b.ids = "[for made in terraform_data." + b.name + " : made.id]"
	c.add("main.tf", "resource \"terraform_data\" %q {\nfor_each = { for i, v in %s : %s => v }\ntriggers_replace = { name = %s }\n}\n",
		b.name, c.sequence, pick(c.dice, "i", "tostring(i)"), fmt.Sprintf(c.list.reads[0], "each.value"))
}

// addLoose adds a resource that reads its leader by position, and has some other number of instances.
func (c *config) addLoose(b *block) {
	b.whole, b.ids, b.loose, b.guarded = "terraform_data."+b.name, "terraform_data."+b.name+"[*].id", true, true
	own := "local." + b.name + "_names"
	c.add("main.tf", "locals {\n%s_names = [%s]\n}\n", b.name, strings.Join(sample(c.dice, pick(c.dice, 2, 3, 4, 7), plainNames), ", "))
	form := pick(c.dice,
		[3]string{"length(" + own + ")", c.at(own, "count.index"), "count.index"},
		[3]string{"length(" + own + ")", c.at(own, "count.index"), "count.index % length(" + b.leader.ids + ")"},
		[3]string{"3", `"host-${count.index}.example.com"`, "count.index"},
		[3]string{"2", fmt.Sprintf(c.list.reads[0], c.at(c.sequence, "count.index")), "count.index"},
		[3]string{"length(" + c.sequence + ") - 1", fmt.Sprintf(c.list.reads[0], c.at(c.sequence, "count.index + 1")), "count.index"},
		[3]string{"length(" + c.sequence + ") + 1", `"spare"`, "count.index"})
	c.add("main.tf", "resource \"terraform_data\" %q {\ncount = var.enabled ? %s : 0\n\ntriggers_replace = {\nhostname = %s\nparent = element(%s, %s)\n}\n}\n",
		b.name, form[0], form[1], b.leader.ids, form[2])
}

// addReference reads a block's instances from an output, a local or a single resource.
func (c *config) addReference(b *block, name string) {
	forms := []string{
		"%[1]s", `join(",", %[1]s)`, "length(%[1]s)", `element(concat(%[1]s, [""]), 0)`, `try(element(%[1]s, 4), "none")`,
		"{ for i, id in %[1]s : id => i }", "<<-EOT\n  %%{for id in %[1]s~}\n  id=${id}\n  %%{endfor~}\nEOT",
	}
	if b.whole != "" {
		forms = append(forms, "%[2]s", "%[2]s[*]", "%[2]s.*.id", "length(%[2]s)", `try(%[2]s[1].id, "none")`, `try(%[2]s[20].id, "none")`,
			"try(%[2]s.0.id, null)", "can(%[2]s[0])", "[for i, made in %[2]s : [i, made.id]]", "[for made in %[2]s : made.id]",
			"length(%[2]s) > 0 ? %[2]s[0].id : null", "[for i in range(length(%[2]s)) : %[2]s[i].id]", "flatten([%[2]s[*].id, []])")
		if !b.guarded {
			forms = append(forms, "%[2]s[0].id", "element(%[2]s, 1).id", "%[2]s[length(%[2]s) - 1].id")
		}
	}
	value := fmt.Sprintf(pick(c.dice, forms...), b.ids, b.whole)
	switch c.IntN(4) {
	case 0:
		c.add("main.tf", "resource \"terraform_data\" \"reads_%s\" {\ninput = %s\n}\n", name, value)
	case 1:
		c.add("main.tf", "locals {\n%s = %s\n}\n", name, value)
		value = "local." + name
		fallthrough
	default:
		c.add("outputs.tf", "output %q {\nvalue = %s\n}\n", name, value)
	}
}
