package main

import (
	"path/filepath"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

// TestVPC holds a network of three zones to both promises, with the real AWS provider on a mock of AWS.
func TestVPC(t *testing.T) {
	t.Parallel()
	engine := enginetest.Program(t, "terraform")
	repo := repository(t, enginetest.Snapshot(t, "../../testdata/vpc"))
	d := enginetest.Deployment{Engine: engine, Dir: repo, Env: enginetest.Moto(t)}
	d.Init(t)
	d.Apply(t)

	t.Log(enginetest.MustRun(t, repo, d.Env, enginetest.Tfeach(t), "convert", "--write", "--strict").Stderr)
	plan := d.Plan(t)
	plan.RequireMovesOnly(t)
	// Seven blocks have an instance for each zone, and one has an instance for each rule.
	const blocks = 8
	if moves := plan.Moves(); len(moves) != 3*blocks {
		t.Fatalf("the plan has %d moves, want %d: %v", len(moves), 3*blocks, moves)
	}
	d.Apply(t)

	for _, first := range []string{
		`"us-east-1c", `, `"10.0.3.0/24", `, `"10.0.13.0/24", `, `{ rule_number = 120, port = 22, cidr_block = "10.8.0.0/16" },`,
	} {
		enginetest.Edit(t, filepath.Join(repo, "main.tf"), first, "")
	}
	if got, want := d.Plan(t).Actions(), (enginetest.Actions{Delete: blocks}); got != want {
		t.Errorf("dropping the first zone and rule plans %+v, want %+v", got, want)
	}
}
