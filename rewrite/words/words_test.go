package words

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/term"
)

// want checks a function on rows of the form "INPUT -> RESULT".
func want[T any](t *testing.T, function func(string) T, rows ...string) {
	t.Helper()
	for _, row := range rows {
		input, result, _ := strings.Cut(row, "->")
		if got := fmt.Sprint(function(strings.TrimSpace(input))); got != strings.TrimSpace(result) {
			t.Errorf("%s: got %q", row, got)
		}
	}
}

func TestSplit(t *testing.T) {
	want(t, Split, "private_subnets -> [private subnets]", "userName -> [user name]", "ipv6-2.x~y -> [ipv6 x y]", "-> []")
	want(t, Last, "a_b -> b", "7 ->")
}

func TestSingularAndPlural(t *testing.T) {
	want(t, Singular, "users -> user", "indices -> index", "policies -> policy", "addresses -> address", "caches -> cache",
		"aliases -> alias", "status -> status", "dns -> dns", "fqdns -> fqdn", "os -> os")
	want(t, Plural, "user -> users", "users -> users", "box -> boxes", "policy -> policies", "gateway -> gateways", "->")
}

func TestMeaning(t *testing.T) {
	roles := map[Role]string{
		Naming: "naming", Identifying: "identifying", Unrecognised: "unrecognised", Qualifying: "qualifying",
		Setting: "setting", Prose: "prose", Secret: "secret",
	}
	want(t, func(name string) string { return roles[MeaningOf(name).Role] },
		"name -> naming", "bucket_names -> naming", "id -> naming", "policy_id -> identifying", "object_key -> identifying",
		"subnet_id -> qualifying", "kms_key_id -> qualifying", "port_range_min -> qualifying", "port_spec -> qualifying",
		"port_name -> naming", "port_secret -> secret", "private_key -> secret", "vpc_subnet_id -> qualifying", "disk_size -> setting", "description -> prose", "db_password -> secret", "colour -> unrecognised")
	if whole, part := MeaningOf("name"), MeaningOf("bucket_name"); whole.Rank >= part.Rank {
		t.Errorf("name has the rank %d, and bucket_name %d", whole.Rank, part.Rank)
	}
}

func TestIsID(t *testing.T) {
	want(t, IsID, "subnet_ids -> true", "role_arn -> true", "self_link -> true",
		"id -> false", "account_id -> false", "link -> false", "self_name -> false")
}

func TestRelated(t *testing.T) {
	want(t, func(pair string) bool { number, list, _ := strings.Cut(pair, " "); return Related(number, list) },
		"host_count hostnames -> true", "number_of_users users -> true", "host_count zones -> false", "n names -> false", "count counts -> false")
}

func TestElement(t *testing.T) {
	want(t, Element, "private_subnets -> private_subnet", "subnet_list -> subnet", "cidr_blocks -> cidr", "rules_with_cidrs -> rule",
		"users_by_teams -> user", "hosts_per_zones -> host", "ingress_with_cidrs -> ingress", "with_cidrs -> with_cidr", "list -> list", "subnets_east -> subnet")
}

func TestIterator(t *testing.T) {
	want(t, func(names string) string { return Iterator(strings.Fields(names)[0], strings.Fields(names)[1:]...) },
		"private_subnets web -> subnet", "input web_hosts -> host", "modules this -> item", "input rule_dynamic -> rule")
}

func TestOfBlock(t *testing.T) {
	want(t, func(address string) []string {
		kind, name, _ := strings.Cut(address, ".")
		return []string{OfBlock(addr.Block{Type: kind, Name: name}, false), OfBlock(addr.Block{Type: kind, Name: name}, true)}
	}, "aws_eip.nat-gw -> [nat_gw nat_gw_eip]", "aws_vpc.this -> [vpc vpc]", "aws_eip.nat_eip -> [nat_eip nat_eip]",
		"terraform_data.this -> [this this]", "null_resource.job -> [job job]")
}

func TestAsMap(t *testing.T) {
	want(t, func(description string) string { return AsMap(description, "By name.") },
		"A list of ids. -> A map of ids. By name.", "List of ids -> Map of ids. By name.", "Takes an array of ids -> Takes a map of ids. By name.",
		"The ids to list first -> The ids to list first. By name.", "-> By name.")
}

func TestNameOf(t *testing.T) {
	want(t, func(text string) string {
		parsed, err := term.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return NameOf(parsed)
	}, "var.users -> users", "sort(local.net.zones) -> zones", `var.teams["1"] -> teams`, "aws_eip.nat[*].id -> ids", "aws_eip.nat[*] -> nat",
		"var.on ? [] : var.users -> users", "data.aws_zones.all.names -> zones", "data.aws_zones.all.rules -> rules", "aws_zones.all.names -> names",
		"[for x in [1] : x] ->")
}

func TestOfInstances(t *testing.T) {
	of := func(address string) string {
		ty, name, _ := strings.Cut(address, ".")
		return OfInstances(addr.Block{Type: ty, Name: name})
	}
	want(t, of, "aws_subnet.private -> private_subnets", "aws_subnet.subnet_rds -> rds_subnets", "aws_route_table.this -> route_tables",
		"aws_iam_user.u -> iam_users", "x_subnet_v2.this -> subnets", "aws_eip.nat_ips -> nat_ips", "x_network_acl_rule.in_public -> in_public_rules",
		"x_service_account.accounts-with-keys -> accounts_with_keys", "x_database_db.database -> databases", "terraform_data.named -> named_instances", ".workers -> workers")
}

func TestField(t *testing.T) {
	field := func(use string) string {
		list, argument, _ := strings.Cut(use, "=")
		return Field(list, argument)
	}
	want(t, field, "zones=availability_zone -> zone", "associations=cidr_block -> cidr", "peer_table_ids=route_table_id -> route_table_id",
		"nexthop_ids= -> nexthop_id", "role_arns=role -> role_arn")
}

func TestDescribesIDs(t *testing.T) {
	want(t, DescribesIDs, "A list of Security Group ID's to allow -> true", "Policy ARNs. -> true", "Subnet self links -> true",
		"List of project IDs -> false", "Names of the roles, not their ARNs -> false", "Users for the policy ARN -> false", "-> false")
}

func TestKeyOf(t *testing.T) {
	want(t, func(fields string) string { return KeyOf(strings.Split(fields, ",")) }, "name,type -> name:type", "1.cidr -> cidr", "0,1 ->")
}

func TestCounts(t *testing.T) {
	counts := func(names string) bool {
		number, list, _ := strings.Cut(names, " ")
		return Counts(number, list)
	}
	want(t, counts, "subnet_ids_count subnet_ids -> true", "number_of_subnets subnet_ids -> true", "policy_count policy_arns -> true",
		"az_count azs -> true", "web_count web_subnet_ids -> false", "count subnets -> false")
}
