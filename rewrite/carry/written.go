package carry

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/words"
)

// written returns the view of a list that is written out. Each element takes the shortest of its names that no other has.
func written(m *facts.Module, list *term.Term) *View {
	if !list.Is(term.OpTuple) {
		return nil
	}
	choices, takers := make([][]string, len(list.Args)), map[string]int{}
	for i, element := range list.Args {
		choices[i] = namesFor(element)
		for name := range sets.Of(choices[i]) {
			takers[name]++
		}
	}
	v := &View{Known: map[*eval.Scope][]addr.Key{}, By: "name", Written: len(list.Args) > 0}
	keys, names := []addr.Key{}, []string{}
	for _, choice := range choices {
		at := slices.IndexFunc(choice, func(name string) bool { return name != "" && takers[name] == 1 })
		if at < 0 {
			return nil
		}
		keys, names = append(keys, addr.StringKey(choice[at])), append(names, choice[at])
	}
	if v.Map = list.Named(names); !v.Written {
		v.Keys = term.Tuple()
	}
	for _, scope := range m.Scopes {
		v.Known[scope] = keys
	}
	return v
}

// AsExample returns the map that an example passes to an input in place of a list. It needs no module around the list.
func AsExample(list *term.Term, input string) *term.Term {
	nowhere := &facts.Module{}
	if v := written(nowhere, list); v != nil {
		return v.Map
	}
	return numbered(nowhere, list, input).Map
}

// namesFor returns what an element could be called, shortest first.
func namesFor(element *term.Term) []string {
	if text, ok := element.AsString(); ok {
		// What ends an ARN or a URL is its name. What ends a CIDR range is not.
		last := text[strings.LastIndexAny(text, "/:")+1:]
		if len(words.Split(last)) == 0 {
			last = text
		}
		return []string{asName(last), last, text}
	}
	start, steps := element.Path()
	switch {
	case start.Is(term.OpBlock):
		return blockNames(start.Block, steps)
	case start.Is(term.OpVariable) || start.Is(term.OpLocal):
		path := append([]string{start.Name}, steps...)
		return []string{withoutID(joined(path[len(path)-1])), withoutID(joined(path...)), joined(path...)}
	case element.Is(term.OpObject):
		return fieldNames(element)
	case element.Is(term.OpTemplate):
		if text, ok := element.Args[len(element.Args)-1].AsString(); ok && strings.ContainsAny(text, "/:") {
			return namesFor(term.String(text))[:1]
		}
	}
	return innerNames(element.Args)
}

// asName puts underscores in a text such as sg-12ab. One that needs quotes anyway, such as an address, reads best as it is.
func asName(text string) string {
	if hclsyntax.ValidIdentifier(text) {
		return strings.ReplaceAll(text, "-", "_")
	}
	return text
}

// innerNames returns the names of the first reference in some terms.
func innerNames(terms []*term.Term) []string {
	for _, t := range terms {
		if t == nil || t.Is(term.OpLiteral) {
			continue
		}
		if names := namesFor(t); len(names) > 0 {
			return names
		}
	}
	return nil
}

// fieldNames calls an object by the reference in it: alone, then with one of its constants, then with more and more of them.
func fieldNames(object *term.Term) []string {
	var references, prose []*term.Term
	var constants []string
	for i := 0; i < len(object.Args); i += 2 {
		field, _ := object.Args[i].AsString()
		switch value, role := object.Args[i+1], words.MeaningOf(field).Role; {
		case !value.Is(term.OpLiteral) && role == words.Prose:
			prose = append(prose, value)
		case !value.Is(term.OpLiteral):
			references = append(references, value)
		case role < words.Setting && !value.IsNull():
			text, _ := facts.Text(value.Value)
			if role == words.Naming {
				return []string{asName(text), text}
			}
			constants = append(constants, constantName(field, text))
		}
	}
	names := innerNames(references)
	reference := strings.Join(names[:min(1, len(names))], "")
	// A range of one port gives the same name twice.
	constants = slices.Compact(constants)
	for _, constant := range constants {
		names = append(names, joined(reference, constant))
	}
	for i := range constants {
		names = append(names, joined(reference, joined(constants[:i+1]...)))
	}
	// What a description mentions says least about the object.
	return append(names, innerNames(prose)...)
}

// constantName puts the field before a value that says nothing by itself, as in port_23.
func constantName(field, text string) string {
	switch {
	case text != "true" && text != "false" && strings.ContainsFunc(text, unicode.IsLetter):
		return text
	case words.IsPort(field):
		return joined("port", text)
	default:
		return joined(words.Last(words.Element(field)), text)
	}
}

// joined makes one name of some texts, with an underscore for all that is no letter or digit.
func joined(texts ...string) string {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.Join(texts, "_"), isGap), "_")
}

func blockNames(block addr.Block, steps []string) []string {
	short, long := words.OfBlock(block, false), words.OfBlock(block, true)
	// The default in data.aws_vpc.default says which one is looked up.
	if block.Mode == addr.Data && block.Name != "this" && !words.IsUsable(block.Name) {
		short = joined(block.Name, words.Noun(block))
		long = short
	}
	names := []string{short, long}
	// The steps are an instance's key and an attribute, or a module's output.
	for i := range steps {
		names = append(names, withoutID(joined(short, joined(steps[:i+1]...))))
	}
	if block.Mode == addr.Call && len(steps) > 0 {
		// A module's name says what its security_group_id is. An output such as web_security_group says it itself.
		output, place := steps[len(steps)-1], 2
		if withoutID(output) == output && len(words.Split(output)) > 2 {
			place = 0
		}
		names = slices.Insert(names, place, withoutID(joined(output)))
	}
	// The last name keeps its punctuation, which may be all that tells two keys apart.
	return append(names, strings.Join(append([]string{long}, steps...), "_"))
}

// withoutID drops the id or arn at the end of a name, which every element of the list has.
func withoutID(name string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimSuffix(name, "_id"), "_arn"), name)
}
