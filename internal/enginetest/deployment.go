package enginetest

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// Deployment runs a real engine on one root module and one state. It does not
// go through internal/engine, so that it can judge that package.
type Deployment struct {
	Engine, Dir string
	// Workspace is "" for the one that is selected.
	Workspace string
	// Args go to plan and apply, and Env is added to the environment.
	Args, Env []string
}

// Run runs an engine command that must succeed, and returns its standard output.
func (d Deployment) Run(t testing.TB, args ...string) string {
	t.Helper()
	env := append(slices.Clip(d.Env), "TF_INPUT=0", "TF_WORKSPACE="+d.Workspace)
	return MustRun(t, d.Dir, env, d.Engine, args...).Stdout
}

// Init initialises the folder and creates the workspace. It leaves default selected.
func (d Deployment) Init(t testing.TB) {
	t.Helper()
	workspace := d.Workspace
	d.Workspace = ""
	d.Run(t, "init", "-no-color")
	if workspace != "" && workspace != "default" {
		d.Run(t, "workspace", "new", workspace)
		d.Run(t, "workspace", "select", "default")
	}
}

// Apply applies the configuration.
func (d Deployment) Apply(t testing.TB) {
	t.Helper()
	d.Run(t, append([]string{"apply", "-no-color", "-auto-approve"}, d.Args...)...)
}

// Plan plans, with extra arguments such as -refresh-only.
func (d Deployment) Plan(t testing.TB, extra ...string) Plan {
	t.Helper()
	file := filepath.Join(t.TempDir(), "plan")
	d.Run(t, slices.Concat([]string{"plan", "-no-color", "-out=" + file}, d.Args, extra)...)
	plan := Plan{JSON: d.Run(t, "show", "-json", file)}
	if err := json.Unmarshal([]byte(plan.JSON), &plan.Plan); err != nil {
		t.Fatal(err)
	}
	return plan
}

// Plan is a plan, parsed and as the engine printed it.
type Plan struct {
	tfjson.Plan
	JSON string
}

// Actions counts what a plan does to managed resources. A replacement counts as
// a Create and a Delete. A plan with moves only has the zero Actions.
type Actions struct{ Create, Update, Delete int }

// Actions counts the plan's actions.
func (p Plan) Actions() Actions {
	counts := map[tfjson.Action]int{}
	for _, resource := range p.ResourceChanges {
		if resource.Mode == tfjson.ManagedResourceMode {
			for _, action := range resource.Change.Actions {
				counts[action]++
			}
		}
	}
	return Actions{counts[tfjson.ActionCreate], counts[tfjson.ActionUpdate], counts[tfjson.ActionDelete]}
}

// Moves maps the old address of each instance that moves to its new one.
func (p Plan) Moves() map[string]string {
	moves := map[string]string{}
	for _, resource := range p.ResourceChanges {
		if resource.PreviousAddress != "" {
			moves[resource.PreviousAddress] = resource.Address
		}
	}
	return moves
}

// RequireMovesOnly fails the test if the plan changes a resource or an output.
func (p Plan) RequireMovesOnly(t testing.TB) {
	t.Helper()
	for _, resource := range p.ResourceChanges {
		if resource.Mode == tfjson.ManagedResourceMode && !resource.Change.Actions.NoOp() {
			t.Errorf("the plan holds more than moves: %s %s", resource.Change.Actions, resource.Address)
		}
	}
	for name, change := range p.OutputChanges {
		if !change.Actions.NoOp() {
			t.Errorf("the plan changes output %s from %v to %v", name, change.Before, change.After)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}
