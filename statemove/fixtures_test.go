package statemove

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tfeach/tfeach/internal/addr"
)

func address(t testing.TB, text string) addr.Instance {
	t.Helper()
	instance, err := addr.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

func modulePath(t testing.TB, text string) addr.Module {
	t.Helper()
	path, err := parseModule(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// movesOf reads lines of the form "FROM -> TO".
func movesOf(t testing.TB, lines ...string) []addr.Move {
	t.Helper()
	var moves []addr.Move
	for _, line := range lines {
		from, to, _ := strings.Cut(line, " -> ")
		moves = append(moves, addr.Move{From: address(t, from), To: address(t, to)})
	}
	return moves
}

// statementsOf reads moves, each after "MODULE: " if it is not in the root.
func statementsOf(t testing.TB, lines ...string) []Statement {
	t.Helper()
	var statements []Statement
	for _, line := range lines {
		in, move, nested := strings.Cut(line, ": ")
		if !nested {
			in, move = "", line
		}
		statements = append(statements, Statement{modulePath(t, in), movesOf(t, move)[0]})
	}
	return statements
}

// rawState returns a state whose instances have their addresses as ids.
func rawState(t testing.TB, addresses ...string) []byte {
	t.Helper()
	resources, byAddress := []map[string]any{}, map[string]map[string]any{}
	for _, text := range addresses {
		at := address(t, text)
		whole := at.WithKey(addr.Key{}).String()
		if byAddress[whole] == nil {
			byAddress[whole] = map[string]any{"module": at.Module.String(), "mode": "managed", "type": at.Block.Type, "name": at.Block.Name, "instances": []any{}}
			resources = append(resources, byAddress[whole])
		}
		instance := map[string]any{"attributes": map[string]string{"id": text}}
		if name, ok := at.Key.Name(); ok {
			instance["index_key"] = name
		} else if index, ok := at.Key.Index(); ok {
			instance["index_key"] = index
		}
		byAddress[whole]["instances"] = append(byAddress[whole]["instances"].([]any), instance)
	}
	raw, err := json.Marshal(map[string]any{"version": 4, "serial": 7, "lineage": "test", "resources": resources})
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func mustParse(t testing.TB, raw []byte) *State {
	t.Helper()
	state, err := Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func addressesOf(state *State) []string {
	var addresses []string
	for _, instance := range state.Instances() {
		addresses = append(addresses, instance.String())
	}
	return addresses
}

func requireEqual[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func requireError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}
