package words

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
)

// NameOf returns the last name that the user gave a value, or "".
func NameOf(t *term.Term) string {
	if t == nil {
		return ""
	}
	switch t.Op {
	case term.OpVariable, term.OpLocal:
		return t.Name
	case term.OpBlock:
		return t.Block.Name
	case term.OpAttr:
		if IsDataNames(t) {
			return Noun(t.Args[0].Block)
		}
		if len(Split(t.Name)) > 0 {
			return t.Name
		}
	case term.OpSplat:
		if each := t.Args[1]; each.Is(term.OpAttr) {
			return Plural(each.Name)
		}
	case term.OpCond:
		return cmp.Or(NameOf(t.Args[1]), NameOf(t.Args[2]))
	}
	for _, arg := range t.Args {
		if name := NameOf(arg); name != "" {
			return name
		}
	}
	return ""
}

// IsDataNames reports the names or ids that a data source lists, which its type describes.
func IsDataNames(t *term.Term) bool {
	if !t.Is(term.OpAttr) || !t.Args[0].Is(term.OpBlock) {
		return false
	}
	return t.Args[0].Block.Mode == addr.Data && slices.Contains([]string{"names", "ids", "zone_ids"}, t.Name)
}

// Noun returns a block's type without its provider and any API version, or "" where that says nothing.
func Noun(block addr.Block) string {
	if _, noun, _ := strings.Cut(block.Type, "_"); noun != "data" && noun != "resource" {
		return apiVersion.ReplaceAllString(noun, "")
	}
	return ""
}

var apiVersion = regexp.MustCompile(`_v\d+$`)

// unusable are words that an iterator must not hide, or that say nothing.
var unusable = strings.Fields(`var local data module count each self path terraform tofu resource ephemeral for in if else endif endfor
	null true false i this main default list all dynamic`)

// IsUsable reports a word that can name an iterator.
func IsUsable(word string) bool { return !slices.Contains(unusable, word) }

// OfBlock names a block's instances: by its name, with its type where other blocks have that name or it says nothing.
func OfBlock(block addr.Block, shared bool) string {
	name, noun := strings.ReplaceAll(block.Name, "-", "_"), Noun(block)
	switch {
	case noun == "":
		return name
	case slices.Contains(unusable, name):
		return noun
	case shared && !strings.Contains(name, noun):
		return name + "_" + noun
	default:
		return name
	}
}

// OfInstances names a block's instances in the plural, with their kind last: private_subnets for aws_subnet.private.
func OfInstances(block addr.Block) string {
	name, noun := Split(block.Name), Split(Noun(block))
	own := strings.Join(name, "_")
	if len(noun) == 0 {
		// The name may be an adjective, which has no plural.
		noun = []string{"instance"}
	}
	saysNothing := func(word string) bool {
		return len(word) == 1 || slices.Contains([]string{"this", "main", "default", "all"}, word)
	}
	rest := slices.DeleteFunc(slices.Clone(name), func(word string) bool { return slices.Contains(noun, Singular(word)) || saysNothing(word) })
	switch kind := noun[len(noun)-1]; {
	case slices.Contains(name, Plural(kind)), Plural(own) == own && len(rest) > 0 && !slices.Contains(name, kind):
		return own
	case len(rest) == 0 && !saysNothing(own):
		return Plural(own)
	case len(rest) > 1:
		// A long name needs only the last word of the type.
		noun = noun[len(noun)-1:]
	}
	return Plural(strings.Join(append(rest, noun...), "_"))
}

// Iterator returns a name for one element of a list, from the list's name or else from other names, best first.
func Iterator(list string, others ...string) string {
	var candidates []string
	if element, plural := element(list); plural {
		candidates = []string{Last(element)}
	}
	for _, other := range others {
		for _, word := range slices.Backward(subject(other)) {
			candidates = append(candidates, Singular(word))
		}
	}
	if i := slices.IndexFunc(candidates, IsUsable); i >= 0 {
		return candidates[i]
	}
	return "item"
}

// Field names one element of a list beside others, given the argument that it feeds, if any.
// The argument says what the list holds where its own name does not.
func Field(list, argument string) string {
	isVague := func(word string) bool { return word == "id" || word == "arn" || word == "value" }
	if argument != "" && (MeaningOf(Element(list)).Role == Unrecognised || isVague(Iterator(list, list)) && IsID(argument)) {
		list = Plural(argument)
	}
	if name := Iterator(list, list); !isVague(name) {
		return name
	}
	return Element(list)
}

// Element returns what one element of a list is called: private_subnet for private_subnets or private_subnet_list.
func Element(list string) string {
	name, _ := element(list)
	return name
}

var prepositions = strings.Fields("with without by per to for")

// subject returns the words of a name up to a preposition: ingress_with_cidrs is no list of ranges.
func subject(name string) []string {
	words := Split(name)
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(prepositions, word) }); i > 0 {
		return words[:i]
	}
	return words
}

func element(list string) (name string, plural bool) {
	words := subject(list)
	// The list in subnet_list, and the blocks in cidr_blocks, are not what it holds.
	if last := len(words) - 1; last > 0 && (words[last] == "list" || words[last] == "blocks") {
		words = append(words[:last-1], Plural(words[last-1]))
	}
	for i, word := range slices.Backward(words) {
		if IsPlural(word) {
			return strings.Join(append(words[:i], Singular(word)), "_"), true
		}
	}
	return strings.Join(words, "_"), false
}

// IsPlural reports a name that ends in a plural.
func IsPlural(name string) bool { return Singular(name) != name }

// Plural returns a name with its last word in the plural.
func Plural(name string) string {
	switch {
	case name == "" || IsPlural(name):
		return name
	case endsIn(name, "s", "x", "ch", "sh"):
		return name + "es"
	case endsIn(name, "y") && !endsIn(name, "ay", "ey", "oy"):
		return name[:len(name)-1] + "ies"
	default:
		return name + "s"
	}
}

func endsIn(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

// KeyOf says how some fields make a key, as in name:type. It leaves out positions in tuples, which mean nothing to a caller.
func KeyOf(fields []string) string {
	var parts []string
	for _, field := range fields {
		steps := slices.DeleteFunc(strings.Split(field, "."), func(step string) bool { return Last(step) == "" })
		if len(steps) == 0 {
			return ""
		}
		parts = append(parts, strings.Join(steps, "."))
	}
	return strings.Join(parts, ":")
}

// Counted returns what a number counts: nat_gateway for nat_gateway_count.
func Counted(number string) string {
	return strings.Join(slices.DeleteFunc(Split(number), func(word string) bool {
		return slices.Contains([]string{"len", "length", "count", "num", "number", "of", "max", "size", "total"}, word)
	}), "_")
}

var listOf = regexp.MustCompile(`\b([Aa]n? )?([Ll]ist|[Aa]rray)( of\b|$)`)

// ListToMap returns the part of a description that calls something a list, and the words for a map. All are empty if none does.
func ListToMap(description string) (start, end int, text string) {
	at := listOf.FindStringSubmatchIndex(description)
	if at == nil {
		return 0, 0, ""
	}
	article, noun := "", "map"
	if at[2] >= 0 {
		article = description[at[2]:at[2]+1] + " "
	}
	if description[at[4]] <= 'Z' {
		noun = "Map"
	}
	return at[0], at[5], article + noun
}

// AsMap rewords the description of a list for a map that has the same elements, and adds a sentence on its keys.
func AsMap(description, keys string) string {
	start, end, text := ListToMap(description)
	if description = strings.TrimRight(description[:start]+text+description[end:], ". "); description == "" {
		return keys
	}
	return description + ". " + keys
}
