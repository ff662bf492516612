package rewrite

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
)

// rewriteBlocks replaces the count, and each use of the position, in the converted blocks.
func (u *unit) rewriteBlocks() {
	jobs := u.convertedJobs()
	needs := map[*job]carries{}
	for _, j := range jobs {
		if j.origin == counted {
			needs[j] = j.needs()
		}
	}
	// A block that needs only keys takes the form of another with the same keys, so that one local serves both.
	lender := map[string]carries{}
	for _, j := range jobs {
		if form := needs[j]; form == theElement || form == thePosition {
			lender[j.keysID()] = cmp.Or(lender[j.keysID()], form)
		}
	}
	forms, texts, users := map[*job]carries{}, map[*job]string{}, map[string]int{}
	for _, j := range jobs {
		switch j.origin {
		case counted:
			forms[j] = cmp.Or(needs[j], lender[j.keysID()])
			texts[j] = j.forEachText(forms[j])
		case positional:
			if forms[j] = theElement; j.follows == nil {
				texts[j] = j.rekeyedLoop()
			}
		case broken:
			texts[j] = j.repairedForEach()
			j.repairUses()
		}
		users[texts[j]]++
	}
	for _, j := range jobs {
		text := texts[j]
		if loops := strings.Contains(text, "for "); users[text] > 1 && (loops || len(text) > maxInline/2) || loops && j.hasManyInstances() {
			text = u.local(j, before, j.mapName(forms[j], text), text)
		}
		if text != "" {
			j.replaceRepetition(text)
		}
		j.rewriteUses(forms[j])
	}
}

// keysID is the same for two blocks that always have the same keys.
func (j *job) keysID() string {
	return guarded(j.shape.guards, j.source.elements(j.source.list.text), "") + j.choice.text(element)
}

// replaceRepetition puts for_each in place of count, in the block and in each override of it.
func (j *job) replaceRepetition(text string) {
	for _, part := range j.Block.Parts {
		attr := cmp.Or(part.Syntax.Body.Attributes["count"], part.Syntax.Body.Attributes["for_each"])
		if attr == nil {
			continue
		}
		at := &site{file: part.File, top: part.Syntax, attr: attr}
		if attr.Name == "count" {
			// Use up the padding before the equals sign, so that it stays in its column.
			name := attr.NameRange
			spare := strings.Count(string(part.File.Src[name.End.Byte:attr.EqualsRange.Start.Byte]), " ")
			if spare != attr.EqualsRange.Start.Byte-name.End.Byte {
				spare = 0
			}
			name.End.Byte += max(0, min(spare-1, len("for_each")-len("count")))
			j.unit.replace(at, name, "for_each")
		}
		j.unit.replace(at, extent(attr.Expr), text)
	}
}

func (j *job) rewriteUses(form carries) {
	var fields map[int]string
	if form == theRecord {
		_, fields = j.record()
	}
	for i, use := range j.uses {
		whole := use.expr
		var text string
		switch t := j.treatments[i]; {
		case t.purpose == ownKey:
			whole, text = t.whole, "each.key"
		case t.purpose == sibling:
			whole, text = use.read.expr, t.text
		case t.purpose == ownElement && j.elementText(t, form) != "":
			whole, text = use.read.expr, j.elementText(t, form)
		case t.purpose == parallel && form == theRecord:
			whole, text = use.read.expr, "each.value."+fields[i]
		default:
			text = j.positionText(use, t)
		}
		j.unit.replace(use.site, extent(whole), text)
	}
}

// elementText returns what reads the instance's element, or "" if only its position does.
func (j *job) elementText(t treatment, form carries) string {
	switch {
	case j.origin == positional && !j.keepsElement():
		if j.isKey(t) {
			return "each.key"
		}
	case form <= theElement && j.canCarryElement():
		return t.over("each.value")
	case j.isKey(t):
		return "each.key"
	case form == theRecord:
		return t.over("each.value." + j.iterator())
	case j.source.mapping != nil:
		return parse(j.unit.current(j.unit.code(j.source.mapping).text)).operand() + "[each.key]"
	}
	return ""
}

// positionText returns what gives the position that the instance had.
func (j *job) positionText(use use, t treatment) string {
	text := "each.value"
	switch {
	case t.purpose == data && j.pins != nil && !t.live:
		text = j.pinTable() + "[each.key]"
	case j.origin == positional:
		text = "index(" + j.keysText() + ", each.key)"
	}
	if _, inTemplate := use.user().(*hclsyntax.TemplateExpr); j.origin == positional && use.read == nil && !inTemplate {
		// each.key was a string.
		return "tostring(" + text + ")"
	}
	return text
}

func (j *job) pinTable() string {
	keys := slices.SortedFunc(maps.Keys(j.pins), func(a, b addr.Key) int { return cmp.Or(j.pins[a]-j.pins[b], a.Compare(b)) })
	var lines []string
	for _, key := range keys {
		name, _ := key.Name()
		lines = append(lines, addr.Quote(name)+" = "+strconv.Itoa(j.pins[key])+"\n")
	}
	a := j.unit.add(j, before, j.baseName()+"_positions", "{\n"+strings.Join(lines, "")+"}")
	a.comment = "Each key keeps its number for good. Give a new key an unused one."
	if advice := " A new element needs a line in local." + a.name + "."; !strings.HasSuffix(j.Why, advice) {
		j.Why += advice
	}
	return "local." + a.name
}
