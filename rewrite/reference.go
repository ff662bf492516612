package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/patch"
)

// A reference to a converted block reads its instances in their old order:
//
//	aws_instance.web[*].id
//	[for name in var.names : aws_instance.web[name].id if contains(keys(aws_instance.web), name)]
//
// values() would sort them by key. The filter lets plan -refresh-only and
// -target work while an element is not yet applied.

// manyInstances is where the form of the code starts to decide what the user's own plans cost. The
// engine evaluates for_each again for each instance, sorting a set each time, and keys() for each element.
const manyInstances = 100

func (j *job) hasManyInstances() bool { return j.mostInstances() > manyInstances }

func (j *job) mostInstances() int {
	most := 0
	for _, rekeying := range j.Rekeyings {
		most = max(most, len(rekeying.New))
	}
	return most
}

// asString returns the key for an iterator as a string.
func (j *job) asString(iterator string) string {
	if j.choice.isString {
		return j.keyText(iterator)
	}
	return "tostring(" + j.keyText(iterator) + ")"
}

// orderedKeys returns the keys in the order of the list, under the guards.
func (j *job) orderedKeys(guards []guard) string {
	if j.choice.isElement() && j.choice.isString {
		return guarded(guards, j.listText(), "[]")
	}
	return guardedFor(guards, "[", j.iterator(), j.listText(), j.asString(j.iterator()))
}

// keysText returns a short expression for the ordered keys. It may list keys while the guards are off.
func (j *job) keysText() string {
	var guards []guard
	if !j.needsNoGuard() {
		guards = j.guards()
	}
	text := j.orderedKeys(guards)
	if traversalOf(parse(text).expr) != nil {
		return text
	}
	return j.unit.local(j, after, j.baseName()+"_keys", text)
}

// orderedList returns a list of the instances in their old order, with steps read from each.
func (j *job) orderedList(steps string) string {
	block, name := j.Block.Addr.String(), j.iterator()
	filtered := func(list, key, asString string) string {
		return forText("[", name, list, block+"["+key+"]"+steps, "contains(keys("+block+"), "+asString+")")
	}
	switch {
	case j.source.mapping != nil && steps == "":
		return "values(" + block + ")"
	case j.source.mapping != nil:
		return "values(" + block + ")[*]" + steps
	case j.hasManyInstances():
		keys := j.keysText()
		return forText("[", "key", "matchkeys("+keys+", "+keys+", keys("+block+"))", block+"[key]"+steps, "")
	case len(j.choice.parts) == 1 && !j.isNumbered() && (len(j.guards()) == 0 || j.needsNoGuard()):
		return filtered(j.listText(), j.keyText(name), j.asString(name))
	default:
		if !j.choice.isElement() {
			name = "key"
		}
		return filtered(j.keysText(), name, name)
	}
}

// oldValue returns what a reference to the whole block gave.
func (j *job) oldValue() string {
	if j.origin == counted {
		return j.typed(j.orderedList(""))
	}
	block := j.Block.Addr.String()
	return forText("{", "i, key", j.keysText(), "i => "+block+"[key]", "contains(keys("+block+"), key)")
}

// typed makes a list of a tuple where Terraform gave a list: for a module whose outputs declare types.
func (j *job) typed(tuple string) string {
	for _, scope := range j.unit.Scopes {
		if j.Block.Addr.Mode != addr.Call || scope.Callee(j.Block) == nil {
			continue
		}
		for _, output := range scope.Callee(j.Block).Outputs {
			if output.Typed {
				return "tolist(" + tuple + ")"
			}
		}
	}
	return tuple
}

// keepsOrder reports that values() of a block keyed by position was in list order: "10" sorts before "2".
func (j *job) keepsOrder() bool {
	return !j.unit.Unseen && !slices.ContainsFunc(j.unit.Scopes, func(scope *eval.Scope) bool {
		return slices.ContainsFunc(j.Rekeyings[scope].Old, func(key addr.Key) bool { return positionOf(key) >= 10 })
	})
}

// retarget returns the edit that keeps the value of a reference to the block.
// Where inline is set, a short enough list is spelled out in place of a local.
func (j *job) retarget(n *node, t hcl.Traversal, inline inlining) (hcl.Range, string) {
	_, steps := addr.BlockOf(t)
	at := t[:steps].SourceRange()
	isList := j.origin == counted
	if !isList && steps == len(t) && argumentOf(n.user(), "values") != nil && j.keepsOrder() {
		n, isList = n.outer().parent, true
		at = extent(n.expr)
	}
	whole, read := n, hcl.Traversal(nil)
	if splat, ok := n.user().(*hclsyntax.SplatExpr); ok && isList && steps == len(t) && splat.Source == n.expr {
		if constantSteps, ok := splatSteps(splat.Each); ok {
			whole, read = n.parent, constantSteps
		}
	}
	if steps == len(t) && argumentOf(whole.user(), "length") != nil {
		return extent(whole.expr), j.Block.Addr.String()
	}
	if inline != never && isList && steps == len(t) {
		_, indexed := whole.user().(*hclsyntax.IndexExpr)
		// Several lines read well only as the whole of an argument.
		if text := j.typed(j.orderedList(stepsText(read))); whole.parent == nil || !indexed && !strings.Contains(text, "\n") || inline == always {
			return extent(whole.expr), text
		}
	}
	switch {
	case inline == always:
		return at, j.oldValue()
	case isList:
		return at, j.unit.local(j, after, j.baseName()+"_list", j.typed(j.orderedList("")))
	default:
		return at, j.unit.local(j, after, j.baseName()+"_by_position", j.oldValue())
	}
}

// inlining is whether a list of instances is spelled out where it is used.
type inlining uint8

const (
	never inlining = iota
	ifShort
	// always is for a reference inside the block itself, where a local would be a cycle.
	always
)

// rewriteReferences rewrites every reference to a converted block that is not yet replaced.
func (u *unit) rewriteReferences() {
	for _, j := range u.convertedJobs() {
		if j.origin == broken {
			continue
		}
		j.rewriteAddresses()
		var pending []mention
		lists := 0
		for _, m := range u.mentions().ofBlock[j.Block.Addr] {
			if m.place <= repetition && !u.isReplaced(m) && !j.isFollowedBy(m) {
				if pending = append(pending, m); argumentOf(m.user(), "length") == nil {
					lists++
				}
			}
		}
		for _, m := range pending {
			inline := never
			if m.owner == j.Block {
				inline = always
			} else if lists == 1 && !j.listed && !m.file.Test {
				inline = ifShort
			}
			at, text := j.retarget(m.node, m.traversal, inline)
			u.replace(m.site, at, text)
		}
	}
}

// isFollowedBy reports the for_each of a converted block that is chained to this one.
func (j *job) isFollowedBy(m mention) bool {
	other := j.unit.jobs[m.owner]
	return m.place == repetition && other != nil && other.follows == j.Block && other.Converted()
}

// current returns an expression of the original module as the converted one must spell it.
func (u *unit) current(text string, bound ...string) string {
	var edits []patch.Edit
	walk(parse("("+text+")").expr, bound, func(n *node, t hcl.Traversal) {
		block, _ := addr.BlockOf(t)
		if j := u.converted(u.Block(block)); j != nil && j.origin != broken {
			at, replacement := j.retarget(n, t, never)
			j.listed = j.listed || replacement != block.String()
			edits = append(edits, patch.Edit{Start: at.Start.Byte - 1, End: at.End.Byte - 1, Text: replacement})
		}
	})
	return splice(text, edits)
}

func (u *unit) currentGuards(guards []guard) []guard {
	current := slices.Clone(guards)
	for i, g := range current {
		current[i].code = parse(u.current(g.text))
	}
	return current
}

// splice applies edits to disjoint parts of an expression. Were they to overlap, the
// result would not parse, and the self-check would drop the conversion.
func splice(text string, edits []patch.Edit) string {
	spliced, _ := patch.Apply([]byte(text), edits)
	return string(spliced)
}
