package rewrite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfeach/tfeach/internal/addr"
)

// role is what the name of a field, list or argument says about its values. Better keys come first.
type role uint8

const (
	// naming values name their object.
	naming role = iota
	// identifying values usually tell objects apart.
	identifying
	// unrecognised names say nothing.
	unrecognised
	// qualifying values place or classify an object, and many objects share one.
	qualifying
	// setting values are edited in place, so a key must not hold them.
	setting
	prose
	secret
)

// The words of each role. A name has the role of its last two words, or else of its last.
var vocabulary = map[role][]string{
	naming: strings.Fields(`hostname name fqdn username user_name login id key rule_number rule_no slug code label email
		identifier handle alias domain domain_name dns_name bucket`),
	identifying: strings.Fields(`source cidr cidr_block ip_cidr_range cidr_range host user member principal address ip arn path url uri
		endpoint repository repo database db queue topic account prefix destination target sid uid uuid title display_name self_link`),
	qualifying: strings.Fields(`type protocol port from_port to_port zone az region location role group team env environment stage tier
		kind namespace project direction action method permission scope subnet network vpc family category level self
		subnet_id zone_id vpc_id project_id network_id zone_name region_name group_name subnet_name network_name vpc_name key_name
		image_id ami_id kms_key_id number priority`),
	setting: strings.Fields(`size count enabled enable ttl weight timeout interval version memory cpu cpus ram capacity min max limit
		instance_type machine_type instance_class volume_type image ami sku flavor days seconds gb mb replicas retention threshold
		value index position order`),
	prose: strings.Fields(`description desc comment note message summary text body content remark reason purpose json document
		script template user_data`),
	secret: strings.Fields(`password passwd pass pwd pw passphrase secret token credential private_key secret_key access_key api_key apikey
		secret_value secret_string password_hash psk shared_key license_key encryption_key connection_string`),
}

type meaning struct {
	role role
	// rank orders the names of one role.
	rank int
}

var meanings = func() map[string]meaning {
	all := map[string]meaning{}
	for role, words := range vocabulary {
		for rank, word := range words {
			all[word] = meaning{role, rank}
		}
	}
	return all
}()

var camelHump = regexp.MustCompile(`([a-z])([A-Z])`)

// wordsOf splits a name into lower-case words. A number on its own is none.
func wordsOf(name string) []string {
	lower := strings.ToLower(name)
	if lower != name {
		lower = strings.ToLower(camelHump.ReplaceAllString(name, "${1}_${2}"))
	}
	words := strings.FieldsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return slices.DeleteFunc(words, func(word string) bool { return word[0] <= '9' })
}

func lastWord(name string) string {
	words := append([]string{""}, wordsOf(name)...)
	return words[len(words)-1]
}

// meaningOf classifies a name, singular or plural.
func meaningOf(name string) meaning {
	words := wordsOf(name)
	for take := min(len(words), 3); take > 0; take-- {
		tail := strings.Join(words[len(words)-take:], "_")
		m, ok := meanings[tail]
		if !ok {
			m, ok = meanings[singular(tail)]
		}
		if !ok {
			continue
		}
		if m.role == setting && isPort(name) {
			break
		}
		if take < len(words) {
			m.rank += len(meanings)
			// The id or key of something else, such as policy_id, need not name this object.
			if m.role == naming && (singular(tail) == "id" || singular(tail) == "key") {
				m.role = identifying
			}
		}
		return m
	}
	if isPort(name) {
		return meanings["port"]
	}
	return meaning{role: unrecognised}
}

func (m meaning) identifies() bool { return m.role <= identifying }

func singular(word string) string {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
	}
	switch {
	case ends("indices"):
		return word[:len(word)-4] + "ex"
	case ends("ies"):
		return word[:len(word)-3] + "y"
	case ends("sses", "xes", "ches", "shes", "aliases", "statuses") && !ends("caches"):
		return word[:len(word)-2]
	case ends("ss", "us", "dns", "alias", "redis") || len(word) < 3:
		return word
	default:
		return strings.TrimSuffix(word, "s")
	}
}

// isPlacement reports the name of something that instances are spread over in turn.
func isPlacement(name string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return slices.Contains([]string{"zone", "az", "region", "location", "subnet", "subnetwork", "datastore"}, singular(word))
	})
}

func isPort(name string) bool { return slices.Contains(wordsOf(name), "port") }

// cosmetic reports that an argument only labels or describes its object.
func cosmetic(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains([]string{"tags", "tag", "labels", "description", "comment", "message"}, lastWord(name))
	})
}

// nameOf returns the last name that the user gave a list.
func nameOf(list expression) string {
	switch e := unwrap(list).(type) {
	case *hclsyntax.ScopeTraversalExpr:
		if isDataNames(e) {
			_, noun, _ := strings.Cut(addr.StepName(e.Traversal, 1), "_")
			return noun
		}
		for _, step := range slices.Backward(e.Traversal[1:]) {
			if field := fieldOf(step); len(wordsOf(field)) > 0 {
				return field
			}
		}
	case *hclsyntax.RelativeTraversalExpr:
		if field := fieldOf(e.Traversal[len(e.Traversal)-1]); len(wordsOf(field)) > 0 {
			return field
		}
	case *hclsyntax.SplatExpr:
		if steps, _ := splatSteps(e.Each); len(steps) > 0 {
			field := fieldOf(steps[len(steps)-1])
			return field + "s"
		}
	case *hclsyntax.ForExpr:
		return nameOf(e.CollExpr)
	case *hclsyntax.ConditionalExpr:
		return nameOf(e.TrueResult)
	}
	for _, operand := range operands(unwrap(list)) {
		if name := nameOf(operand); name != "" {
			return name
		}
	}
	return ""
}

// isDataNames reports the names or ids that a data source lists, which its type describes.
func isDataNames(list expression) bool {
	t := traversalOf(list)
	return len(t) == 4 && t.RootName() == "data" && slices.Contains([]string{"names", "ids", "zone_ids"}, addr.StepName(t, 3))
}

// unusable are words that an iterator must not hide, or that say nothing.
var unusable = strings.Fields(`var local data module count each self path terraform tofu resource ephemeral for in if else endif endfor
	null true false i this main default list all`)

// iteratorFor returns a name for one element of the list, from the list's name or else the block's.
func iteratorFor(listName, blockName string) string {
	words := wordsOf(listName)
	// What follows a preposition, as in ingress_with_cidrs, is not what the list holds.
	if i := slices.IndexFunc(words, func(word string) bool { return word == "with" || word == "by" || word == "per" }); i > 0 {
		words = words[:i]
	}
	if len(words) > 1 && words[len(words)-1] == "list" {
		words = words[:len(words)-1]
		words[len(words)-1] = singular(words[len(words)-1]) + "s"
	}
	var candidates []string
	for i, word := range slices.Backward(words) {
		if singular(word) == word {
			continue
		}
		if i > 0 && word == "blocks" {
			candidates = append(candidates, words[i-1])
		}
		candidates = append(candidates, singular(word))
	}
	for _, word := range slices.Backward(wordsOf(blockName)) {
		candidates = append(candidates, singular(word))
	}
	for _, word := range candidates {
		if !slices.Contains(unusable, word) {
			return word
		}
	}
	return "item"
}

// related reports that a number and a list are named after one thing, as host_count and hostnames are.
func related(numberName, listName string) bool {
	return slices.ContainsFunc(wordsOf(numberName), func(word string) bool {
		return len(word) > 2 && !slices.Contains([]string{"count", "number", "num", "size", "total"}, word) &&
			slices.ContainsFunc(wordsOf(listName), func(other string) bool { return strings.HasPrefix(other, singular(word)) })
	})
}
