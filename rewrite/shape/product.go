package shape

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/words"
)

// A product of lengths is a nested loop, decoded with / and %:
//
//	count = length(var.users) * length(var.roles)
//	user  = var.users[floor(count.index / length(var.roles))]
//	role  = var.roles[count.index % length(var.roles)]
//
// becomes, over a local that holds each pair in the order of the loop,
//
//	for_each = { for pair in local.user_role_pairs : "${pair.user}:${pair.role}" => pair }
//	user     = each.value.user
//
// A factor that is 0 or 1 is a guard, under which the list is evaluated all the same.
// Any other number N is the list range(N), so each element has its own numbered instances.
func init() {
	register(func(r *Reader, t *term.Term) *Count {
		if !t.IsBinary("*") {
			return nil
		}
		var guards Guards
		var factors []*Count
		for i, c := range r.counts(t.Args) {
			// The user has a name for the condition, which a copy of it would not follow.
			if flag := t.Args[i]; flag.Is(term.OpLocal) && c.Size.IsInt(1) && len(c.Guards) > 0 {
				c = toggle(flag)
			}
			for _, g := range c.Guards {
				guards = append(guards, Guard{g.Term, g.Eager || c.IsToggle()})
			}
			switch {
			case r.isSwitch(c):
				guards = append(guards, Guard{term.Binary(c.Size, ">", term.Int(0)), true})
			case len(c.factors) > 0:
				factors = append(factors, c.factors...)
			case !c.Size.IsInt(1):
				factors = append(factors, c.unguarded())
			}
		}
		return r.product(factors).Under(guards...)
	})
}

// isSwitch reports a number that is named as a flag and is always 0 or 1, as before Terraform had conditionals.
func (r *Reader) isSwitch(c *Count) bool {
	isBit := func(v cty.Value) bool { n, ok := eval.AsInt(v); return ok && n <= 1 }
	named := c.Size.IsReference() && words.Has(words.NameOf(c.Size), "create", "enable", "enabled")
	return named && r.Any(c.Size, isBit) && !r.Any(c.Size, func(v cty.Value) bool { return !isBit(v) })
}

func (r *Reader) product(factors []*Count) *Count {
	switch len(factors) {
	case 0:
		return &Count{Size: term.Int(1)}
	case 1:
		return factors[0]
	}
	size := factors[0].Size
	for _, factor := range factors[1:] {
		size = term.Binary(size, "*", factor.Size)
	}
	c := made(size, factors, nil)
	c.factors = factors
	if lists := listsOf(c); lists != nil && len(c.Measured) > 0 && !slices.ContainsFunc(factors, r.mayBeSwitch) {
		c.Lists = nest{r, lists}.candidates
	}
	return c
}

// mayBeSwitch reports a number that no value and no name shows to be more than a flag, which must not become part of a key.
func (r *Reader) mayBeSwitch(c *Count) bool {
	isMany := func(v cty.Value) bool { n, ok := eval.AsInt(v); return ok && n > 1 }
	return c.list == nil && !r.Any(c.Size, isMany) && !words.Has(words.NameOf(c.Size), "count", "num", "number", "per")
}

// listsOf returns the lists whose lengths multiply to a count, or nil if a factor is computed from a length in another way.
func listsOf(c *Count) (lists []*term.Term) {
	factors := c.factors
	if factors == nil {
		factors = []*Count{c}
	}
	for _, factor := range factors {
		switch {
		case factor.list != nil:
			lists = append(lists, factor.list)
		case len(factor.Measured) == 0:
			lists = append(lists, term.Call("range", factor.Size))
		default:
			return nil
		}
	}
	return lists
}

// nest is the lists of a nested loop.
type nest struct {
	*Reader
	lists []*term.Term
}

// digit is an index of the form floor(position / inner lengths) % own length.
type digit struct {
	// inner holds the lists whose lengths divide the position, and own the one that bounds the result, if any does.
	inner []*term.Term
	own   *term.Term
}

func (n nest) digitOf(index *term.Term) (digit, bool) {
	if inner := index.ArgumentOf("floor"); inner != nil {
		return n.digitOf(inner)
	}
	if !index.IsBinary("%") && !index.IsBinary("/") {
		return digit{}, index == row.Position
	}
	d, ok := n.digitOf(index.Args[0])
	lists := listsOf(n.Count(index.Args[1]))
	if !ok || d.own != nil || lists == nil {
		return digit{}, false
	}
	if index.Name == "/" {
		return digit{inner: append(d.inner, lists...)}, true
	}
	return digit{d.inner, lists[0]}, len(lists) == 1
}

// stride returns the level that a read steps through, or -1, and the lists that loop inside it.
func (n nest) stride(read Read) (level int, inner []*term.Term) {
	d, ok := n.digitOf(read.Index)
	// With no remainder taken, only element() and the outermost loop stay in range.
	if !ok || d.own == nil && !read.Wraps && len(d.inner) < len(n.lists)-1 {
		return -1, nil
	}
	// Divided by all the other lengths, the position counts the outermost loop, whatever list it reads.
	if outer := slices.DeleteFunc(slices.Clone(n.lists), func(list *term.Term) bool {
		return slices.ContainsFunc(d.inner, func(inner *term.Term) bool { return n.Same(inner, list) })
	}); d.own == nil && len(outer) == 1 {
		d.own = outer[0]
	}
	if d.own == nil {
		d.own = read.List
	}
	return slices.IndexFunc(n.lists, func(list *term.Term) bool {
		_, projected := n.ProjectionOf(d.own, list)
		return projected || n.Same(n.Length(d.own).list, list)
	}), d.inner
}

// candidates returns the combinations, unless a number in them is the position in another list, and so no key.
func (n nest) candidates(reads []Read) []*List {
	picksByNumber := func(read Read) bool {
		level, _ := n.stride(read)
		return level >= 0 && standsForNumber(n.lists[level])
	}
	if slices.ContainsFunc(reads, picksByNumber) {
		return nil
	}
	return []*List{n.list(reads)}
}

// standsForNumber reports a list that listsOf has made.
func standsForNumber(list *term.Term) bool { return !list.IsWritten() && list.Function() == "range" }

func (n nest) list(reads []Read) *List {
	// A list that is never read loops outside one that changes with every position.
	const unread = 1
	depth, feeds := map[*term.Term]int{}, map[*term.Term]string{}
	for _, list := range n.lists {
		depth[list] = unread
	}
	for _, read := range reads {
		if level, inner := n.stride(read); level >= 0 {
			depth[n.lists[level]] = 2 * len(inner)
			if n.Same(read.List, n.lists[level]) {
				feeds[n.lists[level]] = cmp.Or(feeds[n.lists[level]], read.Feeds)
			}
		}
	}
	n.lists = slices.SortedStableFunc(slices.Values(n.lists), func(a, b *term.Term) int { return depth[b] - depth[a] })

	product := &Made{Noun: "pair"}
	if len(n.lists) > 2 {
		product.Noun = "combination"
	}
	var fields, nouns []string
	for i, list := range n.lists {
		part := n.inReadOrder(list, nil)
		field := part.Noun()
		if part.Numbers = standsForNumber(list); part.Numbers {
			field = "number"
		}
		if feeds[list] != "" && part.Map == nil {
			field = words.Field(words.NameOf(list), feeds[list])
		}
		if slices.Contains(fields, field) {
			field += strconv.Itoa(i + 1)
		}
		product.Parts, fields = append(product.Parts, part), append(fields, field)
		nouns = append(nouns, strings.TrimSuffix(strings.TrimSuffix(field, "_id"), "_arn"))
	}
	product.Name = strings.Join(nouns, "_") + "_" + product.Noun + "s"
	product.Join = func(parts []Keyed, guards Guards) (list, key *term.Term) { return n.combine(parts, fields, guards) }
	product.Locate = func(read Read) (*List, *term.Term) {
		level, inner := n.stride(read)
		if level < 0 || !n.sameLists(inner, n.lists[level+1:]) {
			return nil, nil
		}
		return product.Parts[level], row.Element.Attr(fields[level])
	}
	return &List{Made: product}
}

// LoopsAlike reports that two blocks with this count can go through its lists in one order, each finding its own elements.
func (c *Count) LoopsAlike(a, b []Read) bool {
	if len(c.factors) == 0 || c.Lists == nil {
		return true
	}
	lists := c.Lists(slices.Concat(a, b))
	if lists == nil {
		return true
	}
	both := lists[0].Made
	return !slices.ContainsFunc([][]Read{a, b}, func(reads []Read) bool {
		alone := c.Lists(reads)[0].Made
		return slices.ContainsFunc(reads, func(read Read) bool {
			before, _ := alone.Locate(read)
			after, _ := both.Locate(read)
			return before != nil && after == nil
		})
	})
}

// combine spells the nested loop. Guards go on the outer list, or on its length where a conditional would convert the elements.
func (n nest) combine(parts []Keyed, fields []string, guards Guards) (list, key *term.Term) {
	loops := make([]term.For, len(parts))
	var items, keys, numbers []*term.Term
	for i, part := range parts {
		loops[i] = term.For{Element: &term.Binder{Name: fields[i]}, In: part.Term}
		element := loops[i].Element.Term()
		if i == 0 && n.IsUniform(part.Term) {
			loops[i].In = guards.Around(part.Term, term.Tuple())
		} else if i == 0 && len(guards) > 0 {
			loops[i] = term.For{Element: &term.Binder{Name: "i"}, In: term.Call("range", guards.Around(term.Call("length", part.Term), term.Int(0)))}
			element = part.Term.Index(loops[i].Element.Term())
		}
		items = append(items, term.String(fields[i]), element)
		// A number reads best after what it numbers, whichever loop is the outer one.
		if key := part.Key.Substitute(row.Element, row.Element.Attr(fields[i])); part.Numbers {
			numbers = append(numbers, term.String(":"), key)
		} else {
			keys = append(keys, term.String(":"), key)
		}
	}
	list = term.Object(items...)
	for _, loop := range slices.Backward(loops) {
		loop.Value = list
		list = loop.Term()
	}
	return term.Call("flatten", list), term.Template(append(keys[1:], numbers...)...)
}
