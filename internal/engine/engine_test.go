package engine_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/engine"
	"github.com/tfeach/tfeach/internal/enginetest"
)

func TestDetect(t *testing.T) {
	for name, test := range map[string]struct{ files, state, want string }{
		"lock file":              {"-- .terraform.lock.hcl --\nprovider \"registry.opentofu.org/hashicorp/aws\" {}", "", engine.Tofu},
		"lock file before state": {"-- .terraform.lock.hcl --\nprovider \"registry.terraform.io/hashicorp/aws\" {}", `"registry.opentofu.org/`, engine.Terraform},
		"state":                  {"", `{"provider": "provider[\"registry.opentofu.org/hashicorp/aws\"]"}`, engine.Tofu},
		"tofu file":              {"-- main.tofu --", "", engine.Tofu},
		"no sign":                {"-- main.tf --", "", engine.Terraform},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", "")
			if got := engine.Detect(enginetest.Unpack(t, test.files), []byte(test.state)); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestPushRefusesAStateThatIsCutShort(t *testing.T) {
	enginetest.EachEngine(t, func(t *testing.T, program string) {
		dir := enginetest.Unpack(t, "-- main.tf --\nresource \"terraform_data\" \"x\" {}")
		enginetest.Deployment{Engine: program, Dir: dir}.Apply(t)
		target, file := engine.Target{Program: program, Dir: dir}, filepath.Join(dir, "terraform.tfstate")
		stored := enginetest.ReadFile(t, file)
		for _, length := range []int{0, len(stored) / 2} {
			if err := target.Push(t.Context(), []byte(stored[:length])); err == nil {
				t.Errorf("%d bytes of a state were accepted", length)
			}
		}
		if enginetest.ReadFile(t, file) != stored {
			t.Error("the state changed")
		}
	})
}

func TestAFailedPlanQuotesNoValue(t *testing.T) {
	enginetest.EachEngine(t, func(t *testing.T, program string) {
		dir := enginetest.Unpack(t, "-- main.tf --\nvariable \"token\" {}\noutput \"x\" { value = tonumber(var.token) }")
		_, err := engine.Target{Program: program, Dir: dir}.Plan(t.Context(), engine.Variables{Assignments: []string{"token=hunter2"}})
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "Invalid function argument, on main.tf line 2") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAMissingEngineIsNamed(t *testing.T) {
	_, err := engine.Target{Program: "no-such-engine", Dir: t.TempDir()}.Pull(t.Context())
	if err == nil || errors.Is(err, engine.ErrKilled) || !strings.Contains(err.Error(), "no-such-engine state pull could not be started") {
		t.Errorf("got %v", err)
	}
}
