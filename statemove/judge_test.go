package statemove

import (
	"fmt"
	"strings"
	"testing"
)

// change returns an entry of resource_changes for "ADDRESS" or "PREVIOUS -> ADDRESS".
func change(addresses, actions, after string) string {
	previous, current, moved := strings.Cut(addresses, " -> ")
	if !moved {
		previous, current = "", addresses
	}
	return fmt.Sprintf(`{"mode": "managed", "address": %q, "previous_address": %q, "change": {"actions": ["%s"], "after": {"name": %s}, "after_unknown": {"id": true}}}`,
		current, previous, strings.ReplaceAll(actions, ",", `","`), after)
}

func planOf(t *testing.T, outputs string, changes ...string) *Plan {
	t.Helper()
	plan, err := ParsePlan(fmt.Appendf(nil, `{"planned_values": {}, "resource_changes": [%s], "output_changes": {%s}}`, strings.Join(changes, ","), outputs))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func described(effects []Effect) []string {
	var lines []string
	for _, effect := range effects {
		lines = append(lines, string(effect.Action)+" "+effect.Address)
	}
	return lines
}

func TestParsePlan(t *testing.T) {
	plan := planOf(t, `"same": {"actions": ["no-op"]}, "order": {"actions": ["update"]}`,
		change(`t.x[0] -> t.x["a"]`, "no-op", "1"),
		change(`t.x[1] -> t.x["b"]`, "delete", "1"),
		change(`t.y`, "create,delete", "1"),
		`{"mode": "managed", "address": "t.y", "deposed": "00000001", "change": {"actions": ["delete"]}}`,
		`{"mode": "managed", "address": "t.z", "change": {"actions": ["no-op"], "importing": {"id": "z"}}}`,
		`{"mode": "data", "address": "data.t.d", "change": {"actions": ["read"]}}`)
	requireEqual(t, 2, plan.Moves)
	requireEqual(t, []string{`delete t.x["b"]`, "replace t.y", "delete t.y (deposed object 00000001)", "import t.z", "update output.order"}, described(plan.Effects))
}

func TestParsePlanRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"format_version": "1.0", "values": {}}`:          "not a plan",
		`{"@level": "info"}` + "\n{}":                      "not a plan",
		`{"planned_values": {}, "errored": true}`:          "failed or deferred",
		`{"planned_values": {}, "deferred_changes": [{}]}`: "failed or deferred",
		`{"planned_values": {}, "resource_changes": [{}]}`: "without its change",
	} {
		_, err := ParsePlan([]byte(text))
		requireError(t, err, want)
	}
}

func TestParsePlanFromPowerShell(t *testing.T) {
	var utf16 strings.Builder
	utf16.WriteString("\xff\xfe")
	for _, b := range []byte(`{"resource_changes": [` + change(`t.x[0] -> t.x["a"]`, "no-op", "1") + "]}\r\n") {
		utf16.Write([]byte{b, 0})
	}
	plan, err := ParsePlan([]byte(utf16.String()))
	if err != nil {
		t.Fatal(err)
	}
	requireEqual(t, 1, plan.Moves)
}

func TestBeyond(t *testing.T) {
	for _, c := range []struct {
		name                string
		before, after, want []string
	}{
		{"drift that was there",
			[]string{change(`t.x[0]`, "update", `"a"`)}, []string{change(`t.x[0] -> t.x["a"]`, "update", `"a"`)}, nil},
		{"an insertion becomes one create",
			[]string{change(`t.x[0]`, "delete,create", `"new"`), change(`t.x[1]`, "create", `"a"`)},
			[]string{change(`t.x[0] -> t.x["a"]`, "no-op", `"a"`), change(`t.x["new"]`, "create", `"new"`)}, nil},
		{"a removal becomes one delete",
			[]string{change(`t.x[0]`, "delete,create", `"b"`), change(`t.x[1]`, "delete", "null")},
			[]string{change(`t.x[0]`, "delete", "null"), change(`t.x[1] -> t.x["b"]`, "no-op", `"b"`)}, nil},
		{"a missed move",
			nil, []string{change(`t.x[0]`, "delete", "null"), change(`t.x["a"]`, "create", `"a"`)}, []string{"delete t.x[0]", `create t.x["a"]`}},
		{"drift at another instance",
			[]string{change(`t.x[0]`, "update", `"a"`)}, []string{change(`t.x[1] -> t.x["a"]`, "update", `"a"`)}, []string{`update t.x["a"]`}},
		{"an update becomes a replacement",
			[]string{change(`t.x[0]`, "update", `"a"`)}, []string{change(`t.x[0] -> t.x["a"]`, "delete,create", `"a"`)}, []string{`replace t.x["a"]`}},
		{"a number becomes a string",
			[]string{change(`t.x[0]`, "update", "80")}, []string{change(`t.x[0] -> t.x["a"]`, "update", `"80"`)}, []string{`update t.x["a"]`}},
		{"large numbers differ in the last digit",
			[]string{change(`t.x[0]`, "update", "9007199254740992")}, []string{change(`t.x[0] -> t.x["a"]`, "update", "9007199254740993")}, []string{`update t.x["a"]`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			requireEqual(t, c.want, described(planOf(t, "", c.after...).Beyond(planOf(t, "", c.before...))))
		})
	}
}
