package statemove

import (
	"errors"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfeach/tfeach/internal/addr"
)

func TestParseFormats(t *testing.T) {
	const shown = `{"root_module": {"child_modules": [{"address": "module.m[\"k\"]", "resources": [
	  {"mode": "managed", "type": "t", "name": "x", "index": INDEX, "deposed_key": "1", "values": {}},
	  {"mode": "managed", "type": "t", "name": "x", "index": INDEX,
	   "values": {"input": {"n": 12345678901234567890123, "list": ["open", "secret"]}}, "sensitive_values": {"input": {"list": [false, true]}}}]}]}}`
	const raw = `{"version": 4, "resources": [{"module": "module.m[\"k\"]", "mode": "managed", "type": "t", "name": "x", "instances": [
	  {"index_key": 0, "deposed": "1", "attributes": {}},
	  {"index_key": 0,
	   "attributes": {"input": {"value": {"n": 12345678901234567890123, "list": ["open", "secret"]}, "type": ["object", {"n": "number", "list": ["tuple", ["string", "string"]]}]}},
	   "sensitive_attributes": [[{"type": "get_attr", "value": "input"}, {"type": "get_attr", "value": "list"}, {"type": "index", "value": {"value": 1, "type": "number"}}]]}]}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(raw)
	if err != nil {
		t.Fatal(err)
	}
	want := cty.ObjectVal(map[string]cty.Value{"input": cty.ObjectVal(map[string]cty.Value{
		"n":    cty.MustParseNumberVal("12345678901234567890123"),
		"list": cty.TupleVal([]cty.Value{cty.StringVal("open"), cty.StringVal("secret").Mark(addr.Sensitive)}),
	})})
	for name, text := range map[string]string{
		"raw": raw, "byte-order mark": "\ufeff" + raw, "UTF-16": utf16,
		"shown": `{"format_version": "1.0", "values": ` + strings.ReplaceAll(shown, "INDEX", "0") + `}`,
		"plan with a move": `{"format_version": "1.2", "prior_state": {"values": ` + strings.ReplaceAll(shown, "INDEX", `"a"`) + `},
		  "resource_changes": [{"address": "module.m[\"k\"].t.x[\"a\"]", "previous_address": "module.m[\"k\"].t.x[0]"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			state := mustParse(t, []byte(text))
			requireEqual(t, []string{`module.m["k"].t.x[0]`}, addressesOf(state))
			if got, _ := state.Object(state.Instances()[0]); !got.RawEquals(want) {
				t.Errorf("got %#v", got)
			}
			requireEqual(t, []bool{true, false}, []bool{state.Has(address(t, `module.m["k"]`)), state.Has(address(t, `module.m[0]`))})
		})
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 3, "modules": []}`:                        "0.12upgrade",
		`{"version": 5}`:                                       "only format 4",
		"{\n\"version\": 4,\nhunter2":                          "not valid JSON at line 3",
		`{"version": "hunter2"}`:                               "not laid out as a state",
		`{"name": "hunter2"}`:                                  "neither a state nor",
		"PK\x03\x04hunter2":                                    "show -json",
		`{"version": 4, "resources": [{"module": "hunter2"}]}`: "address is not valid",
	} {
		_, err := Parse([]byte(text))
		requireError(t, err, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the input: %v", err)
		}
	}
	if _, err := Parse([]byte(`{"serial": 1, "encrypted_data": "AAAA"}`)); !errors.Is(err, ErrEncrypted) {
		t.Errorf("got %v for an encrypted state", err)
	}
	if !mustParse(t, []byte("\n")).Empty() {
		t.Error("a blank file is not an empty state")
	}
}
