// Package words reads the names that users give to lists, fields and arguments,
// and makes new names from them. A name only ever proposes: whether a key or a
// form is safe is decided on values.
package words

import (
	"regexp"
	"slices"
	"strings"
)

// Role is what the name of a field, list or argument says about its values. Better keys come first.
type Role uint8

const (
	// Naming values name their object.
	Naming Role = iota
	// Identifying values usually tell objects apart.
	Identifying
	// Unrecognised names say nothing.
	Unrecognised
	// Qualifying values place or classify an object, and many objects share one.
	Qualifying
	// Setting values are edited in place, so a key must not hold them.
	Setting
	// Prose is written for people, or is a whole document.
	Prose
	// Secret values must stay out of git.
	Secret
)

// The words of each role. A name has the role of its last two words, or else of its last.
var vocabulary = map[Role][]string{
	Naming: strings.Fields(`hostname name fqdn username user_name login id key rule_number rule_no slug code label email
		identifier handle alias domain domain_name dns_name bucket`),
	Identifying: strings.Fields(`source cidr cidr_block ip_cidr_range cidr_range host user member principal address ip arn path url uri
		endpoint repository repo database db queue topic account prefix destination target sid uid uuid title display_name self_link`),
	Qualifying: strings.Fields(`type protocol port from_port to_port zone az region location role group team env environment stage tier
		kind namespace project direction action method permission scope subnet network vpc family category level self
		subnet_id zone_id vpc_id project_id network_id zone_name region_name group_name subnet_name network_name vpc_name key_name
		kms_key_id number`),
	Setting: strings.Fields(`size count enabled enable ttl weight timeout interval version memory cpu cpus ram capacity min max limit
		instance_type machine_type instance_class volume_type image ami sku flavor days seconds gb mb replicas retention threshold
		value index position order priority image_id ami_id`),
	Prose: strings.Fields(`description desc comment note message summary text body content remark reason purpose json document
		script template user_data pem`),
	Secret: strings.Fields(`password passwd pass pwd pw passphrase secret token credential private_key secret_key access_key api_key apikey
		secret_value secret_string password_hash psk shared_key license_key encryption_key connection_string webhook_url`),
}

// Meaning is what a name says.
type Meaning struct {
	Role Role
	// Rank orders the names of one role.
	Rank int
}

var meanings = func() map[string]Meaning {
	all := map[string]Meaning{}
	for role, words := range vocabulary {
		for rank, word := range words {
			all[word] = Meaning{role, rank}
		}
	}
	return all
}()

var camelHump = regexp.MustCompile(`([a-z])([A-Z])`)

// Split splits a name into lower-case words. A number on its own is none.
func Split(name string) []string {
	lower := strings.ToLower(name)
	if lower != name {
		lower = strings.ToLower(camelHump.ReplaceAllString(name, "${1}_${2}"))
	}
	words := strings.FieldsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return slices.DeleteFunc(words, func(word string) bool { return word[0] <= '9' })
}

// Last returns the last word of a name, or "".
func Last(name string) string {
	words := append([]string{""}, Split(name)...)
	return words[len(words)-1]
}

// MeaningOf classifies a name, singular or plural.
func MeaningOf(name string) Meaning {
	words := Split(name)
	for take := min(len(words), 3); take > 0; take-- {
		tail := strings.Join(words[len(words)-take:], "_")
		m, ok := meanings[tail]
		if !ok {
			m, ok = meanings[Singular(tail)]
		}
		if !ok {
			continue
		}
		if m.Role == Setting && IsPort(name) {
			break
		}
		if take < len(words) {
			m.Rank += len(meanings)
			// The id or key of something else, such as policy_id, need not name this object.
			if m.Role == Naming && (Singular(tail) == "id" || Singular(tail) == "key") {
				m.Role = Identifying
			}
		}
		return m
	}
	if IsPort(name) {
		return meanings["port"]
	}
	return Meaning{Role: Unrecognised}
}

// IsPlainWord reports a name that is itself in the vocabulary, with nothing in front to say whose it is.
func IsPlainWord(name string) bool {
	_, ok := meanings[Singular(strings.Join(Split(name), "_"))]
	return ok
}

// Identifies reports a name whose values usually tell objects apart.
func (m Meaning) Identifies() bool { return m.Role <= Identifying }

// Singular returns the singular of an English word, or the word itself.
func Singular(word string) string {
	switch {
	case endsIn(word, "indices"):
		return word[:len(word)-4] + "ex"
	case endsIn(word, "ies"):
		return word[:len(word)-3] + "y"
	case endsIn(word, "sses", "xes", "ches", "shes", "aliases", "statuses") && !endsIn(word, "caches"):
		return word[:len(word)-2]
	case endsIn(word, "ss", "us", "dns", "alias", "redis", "this") && !endsIn(word, "fqdns", "cdns") || len(word) < 3:
		return word
	default:
		return strings.TrimSuffix(word, "s")
	}
}

// IsPlacement reports the name of something that instances are spread over in turn.
func IsPlacement(name string) bool {
	return Has(name, "zone", "az", "region", "location", "subnet", "subnetwork", "datastore")
}

// IsGrant reports the name of something that is granted or switched on, so that twice is the same as once.
func IsGrant(name string) bool {
	return slices.Contains([]string{"role", "permission", "service", "api", "rule"}, Singular(Last(name)))
}

// IsPort reports the name of a network port.
func IsPort(name string) bool { return slices.Contains(Split(name), "port") }

// Cosmetic reports that an argument only labels or describes its object.
func Cosmetic(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains([]string{"tags", "tag", "labels", "description", "comment", "message"}, Last(name))
	})
}

// Has reports whether a name holds one of some words, in the singular or the plural.
func Has(name string, words ...string) bool {
	return slices.ContainsFunc(Split(name), func(word string) bool { return slices.Contains(words, Singular(word)) })
}

// IsID reports the name of something that a provider usually assigns, and that is then unknown until apply.
func IsID(name string) bool {
	// People type these in, although they are called ids.
	if Has(name, "account", "project", "tenant", "subscription", "organization", "folder") {
		return false
	}
	last := Singular(Last(name))
	return last == "id" && len(Split(name)) > 1 || last == "arn" || last == "link" && Has(name, "self")
}

// IsEndpoint reports the name of an address that requests are sent to.
func IsEndpoint(name string) bool {
	return slices.Contains([]string{"endpoint", "url", "uri", "webhook"}, Singular(Last(name)))
}

// IsResources reports the name of a list of things that are usually given by their ids, without saying so.
func IsResources(name string) bool {
	return endsIn("_"+name, "_subnets", "_security_groups", "_target_groups", "_route_tables", "_vpcs")
}

// aside is where a description stops saying what a list holds.
var aside = regexp.MustCompile(`[.,:;(]|\s(?i:to|for|in|that|which|with|from|of the|or)\s`)

// DescribesIDs reports a description that calls the elements ids, as "List of fully qualified subnet IDs" does.
func DescribesIDs(description string) bool {
	subject := aside.Split(description, 2)[0]
	return IsID(strings.ToLower(strings.ReplaceAll(subject, "'", "")))
}

var knownLength = regexp.MustCompile(`(?i)\blength\b[^.]*\bknown\b`)

// NeedsOnlyLength reports a description which asks that a list's length be known, and so lets its elements be unknown.
func NeedsOnlyLength(description string) bool { return knownLength.MatchString(description) }

// Counts reports a number that is named after the whole of a list, as subnet_count is after subnet_ids, and web_count is not after web_subnet_ids.
func Counts(number, list string) bool {
	counted, element := Element(Counted(number)), Element(list)
	return counted != "" && (counted == element || counted+"_id" == element || counted+"_arn" == element)
}

// Related reports that a number and a list are named after one thing, as host_count and hostnames are.
func Related(number, list string) bool {
	return slices.ContainsFunc(Split(Counted(number)), func(word string) bool {
		return len(word) > 2 && slices.ContainsFunc(Split(list), func(other string) bool { return strings.HasPrefix(Singular(other), Singular(word)) })
	})
}
