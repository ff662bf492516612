package statemove

import "testing"

func TestEditKeepsEverythingElse(t *testing.T) {
	edited, err := Edit([]byte(`{
  "version": 4, "serial": 9007199254740993, "lineage": "l", "future": {"n": 1e400},
  "outputs": {"o": {"value": "<&>", "type": "string"}},
  "resources": [
    {"mode": "data", "type": "t", "name": "x", "instances": [{"index_key": 0, "attributes": {}}]},
    {"mode": "managed", "type": "t", "name": "empty", "instances": []},
    {"mode": "managed", "type": "t", "name": "x", "each": "list", "provider": "p", "novel": true, "instances": [
      {"index_key": 0, "status": "tainted", "private": "AA==", "attributes": {"big": 123456789012345678901234567890, "fine": 0.10000000000000000001}},
      {"index_key": 0, "deposed": "00000001", "create_before_destroy": true, "attributes": {"id": "old"}},
      {"index_key": 1, "identity": {"a": null}, "dependencies": ["t.y"], "attributes": {}}
    ]}
  ]}`), movesOf(t, `t.x[0] -> t.x["a\"b"]`, `t.x[1] -> t.x["1"]`))
	if err != nil {
		t.Fatal(err)
	}
	requireEqual(t, decodeJSON([]byte(`{
  "version": 4, "serial": 9007199254740994, "lineage": "l", "future": {"n": 1e400},
  "outputs": {"o": {"value": "<&>", "type": "string"}},
  "resources": [
    {"mode": "data", "type": "t", "name": "x", "instances": [{"index_key": 0, "attributes": {}}]},
    {"mode": "managed", "type": "t", "name": "empty", "instances": []},
    {"mode": "managed", "type": "t", "name": "x", "each": "map", "provider": "p", "novel": true, "instances": [
      {"index_key": "a\"b", "status": "tainted", "private": "AA==", "attributes": {"big": 123456789012345678901234567890, "fine": 0.10000000000000000001}},
      {"index_key": "a\"b", "deposed": "00000001", "create_before_destroy": true, "attributes": {"id": "old"}},
      {"index_key": "1", "identity": {"a": null}, "dependencies": ["t.y"], "attributes": {}}
    ]}
  ]}`)), decodeJSON(edited))
}

func TestEditMovesModuleInstances(t *testing.T) {
	edited, err := Edit(rawState(t, `module.m[0].t.x[0]`, `module.m[0].module.n[0].t.y`, `module.m[1].t.x[0]`, `module.mm[0].t.x[0]`), movesOf(t,
		`module.m[0].t.x[0] -> module.m[0].t.x["a"]`, `module.m[0].module.n[0] -> module.m[0].module.n["j"]`, `module.m[0] -> module.m["k"]`))
	if err != nil {
		t.Fatal(err)
	}
	requireEqual(t, []string{`module.m["k"].t.x["a"]`, `module.m["k"].module.n["j"].t.y`, `module.m[1].t.x[0]`, `module.mm[0].t.x[0]`}, addressesOf(mustParse(t, edited)))
}

func TestEditRefuses(t *testing.T) {
	for _, c := range []struct {
		raw        []byte
		move, want string
	}{
		{rawState(t, `t.x[0]`), `t.x[1] -> t.x["a"]`, "has no t.x[1]"},
		{rawState(t, `t.x[0]`, `t.x["a"]`), `t.x[0] -> t.x["a"]`, `would both be at t.x["a"]`},
		{rawState(t, `module.m[0].t.x`, `module.m["a"].t.x`), `module.m[0] -> module.m["a"]`, "would both be at"},
		{[]byte(`{"version": 3, "serial": 1, "modules": []}`), `t.x[0] -> t.x["a"]`, "not in format 4"},
		{[]byte(`{"version": 4, "serial": 1, "resources": [null]}`), `t.x[0] -> t.x["a"]`, "not the address"},
		{[]byte(`{"version": 4, "serial": 1, "resources": [{"type": "t", "name": "x", "instances": [null, 1]}]}`), `t.x[0] -> t.x["a"]`, "no list of instances"},
	} {
		_, err := Edit(c.raw, movesOf(t, c.move))
		requireError(t, err, c.want)
	}
}
