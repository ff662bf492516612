package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

const queues = `
-- .git/HEAD --
-- app/main.tf --
variable "q" {
  type    = list(string)
  default = []
}
variable "s" { default = "" }
`

const (
	fullBackend = "-- app/backend.tf --\nterraform {\nbackend \"s3\" {\nbucket = \"b\"\nkey = \"k\"\n}\n}\n"
	envFiles    = "-- app/env/dev.tfvars --\nq = [\"d\"]\n-- app/env/prod.tfvars --\nq = [\"p\"]\n"
	workspaces  = "-- app/terraform.tfstate.d/dev/terraform.tfstate --\n{}\n-- app/terraform.tfstate.d/prod/terraform.tfstate --\n{}\n"
)

// digest gives a deployment as NAME@WORKSPACE, its values, and the flags that are set.
func digest(d Deployment) string {
	words := []string{d.Name + "@" + d.Workspace}
	for _, name := range slices.Sorted(maps.Keys(d.Values)) {
		word := name + "=" + string(hclwrite.TokensForValue(d.Values[name].Value).Bytes())
		if d.Values[name].Private {
			word += "(private)"
		}
		words = append(words, word)
	}
	flags := map[string]bool{
		"state": d.StateFile != "", "remote": d.Remote, "hidden": d.Hidden != "", "unreadable": d.Unreadable != "",
		"listed": d.Listed, "chosen": d.Chosen, "sample": d.Sample, "stray": len(d.Strays) > 0, "inherits": d.Inherits, "absent": d.Absent, "initialised": d.Initialised,
	}
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		if flags[flag] {
			words = append(words, flag)
		}
	}
	return strings.Join(words, " ")
}

func TestDeployments(t *testing.T) {
	for name, c := range map[string]struct {
		files  string
		opts   Options
		env    map[string]string
		remote []string
		want   []string
		diags  string
	}{
		"plain": {want: []string{"@default"}},
		"environment": {
			env:  map[string]string{"TF_VAR_q": `["e"]`, "TF_VAR_s": `["text"]`},
			want: []string{`@default q=["e"](private) s="[\"text\"]"(private)`},
		},
		"auto-loaded files": {
			env:   map[string]string{"TF_VAR_s": "e"},
			files: "-- app/terraform.tfvars --\nq = [1]\ns = 1\nother = 1\n-- app/a.auto.tfvars --\nq = [2]\n-- app/b.auto.tfvars.json --\n{\"q\": [\"${3}\"]}",
			want:  []string{`@default q=["$${3}"] s=1`},
		},
		"command line in order": {
			files: "-- x.vars --\nq = [1]\ns = 1\n",
			opts:  Options{Vars: []VarArg{{Assignment: "q=[0]"}, {File: "x.vars"}, {Assignment: "s=a=b"}}},
			want:  []string{`@default q=[1] s="a=b" chosen`},
		},
		"workspaces": {files: envFiles + workspaces, want: []string{`dev@dev q=["d"] state`, `prod@prod q=["p"] state`}},
		"workspace folders": {
			files: workspaces + "-- app/vars/dev/terraform.tfvars --\nq = [1]\n-- app/vars/prod/a.tfvars --\nq = [2]\n-- app/vars/prod/b.tfvars --\nq = [3]\n",
			want:  []string{"dev@dev q=[1] state", "prod@prod q=[3] hidden state"},
		},
		"a chosen workspace keeps the others": {
			files: envFiles + workspaces + "-- x.tfvars --\nq = [1]\n", env: map[string]string{"TF_WORKSPACE": "dev"},
			opts: Options{Workspace: "prod", Vars: []VarArg{{File: "x.tfvars"}}},
			want: []string{`dev@dev q=["d"] state`, "prod@prod q=[1] chosen state"},
		},
		"a file chooses its workspace": {
			files: envFiles + workspaces, opts: Options{Vars: []VarArg{{File: "app/env/dev.tfvars"}}},
			want: []string{`dev@dev q=["d"] chosen state`, `prod@prod q=["p"] state`},
		},
		"a file chooses among files": {
			files: envFiles, opts: Options{Vars: []VarArg{{File: "app/env/dev.tfvars"}}}, want: []string{`@default q=["d"] chosen`},
		},
		"another root's file": {
			files: "-- other/main.tf --\n-- other/x.tfvars --\nq = [1]\n", opts: Options{Vars: []VarArg{{File: "other/x.tfvars"}}},
			want: []string{"@default"},
		},
		"files of their own": {files: envFiles, want: []string{"default@default", `dev@default q=["d"]`, `prod@default q=["p"]`}},
		"one of them has the state": {
			files: envFiles + "-- app/terraform.tfstate --\n{\"name\": \"queue-p\"}",
			want:  []string{`dev@default q=["d"]`, `prod@default q=["p"] state`},
		},
		"files that are not deployments": {
			files: "-- app/a.tfvars.example --\nq = []\n-- app/sample.tfvars --\nq = []\n-- app/backend.tfvars --\ns = 1\nbucket = 1\n" +
				"-- app/tests/t.tfvars --\nq = []\n-- app/sub/main.tf --\n-- app/sub/a.tfvars --\nq = []\n",
			want: []string{"@default"},
		},
		"sibling folder":           {files: fullBackend + "-- env/a.tfvars --\nq = [1]\n", want: []string{"@default q=[1] remote"}},
		"ambiguous sibling folder": {files: "-- env/a.tfvars --\nq = [1]\n-- other/main.tf --\n", want: []string{"@default stray"}},
		"files named after the root": {
			files: workspaces + "-- db/main.tf --\nvariable \"q\" {}\n-- env/dev/app.tfvars --\nq = [1]\n-- env/dev/db.tfvars --\nq = [2]\n-- vars/app/prod.tfvars --\nq = [3]\n",
			want:  []string{"dev@dev q=[1] state", "prod@prod q=[3] state"},
		},
		"two roots of that name": {
			files: "-- old/app/main.tf --\nvariable \"q\" {}\n-- env/app.tfvars --\nq = [1]\n", want: []string{"@default stray"},
		},
		"--var is for the chosen workspace": {
			files: workspaces + "-- app/prod.tfvars --\nq = [1]\n", opts: Options{Workspace: "dev", Vars: []VarArg{{Assignment: "q=[2]"}}},
			want: []string{"dev@dev q=[2] chosen state", "prod@prod q=[1] state"},
		},
		"--var for all workspaces": {
			files: workspaces + "-- app/prod.tfvars --\nq = [1]\n", opts: Options{Vars: []VarArg{{Assignment: "q=[2]"}}},
			want: []string{"dev@dev q=[2] inherits state", "prod@prod q=[2] state stray"},
		},
		"no such workspace": {opts: Options{Workspace: "prdo"}, want: []string{"@prdo absent chosen inherits"}},
		"a layer": {
			files: envFiles + workspaces + "-- app/env/common.tfvars --\nq = [0]\ns = 0\n",
			want:  []string{`dev@dev q=["d"] s=0 state`, `prod@prod q=["p"] s=0 state`},
		},
		"a layer chooses no workspace": {
			files: envFiles + workspaces + "-- app/env/default.tfvars --\ns = 0\n", opts: Options{Vars: []VarArg{{File: "app/env/default.tfvars"}}},
			want: []string{`dev@dev q=["d"] s=0 state`, `prod@prod q=["p"] s=0 state`},
		},
		"a layer under files of their own": {
			files: fullBackend + "-- app/eu/a.tfvars --\nq = [1]\n-- app/eu/base.tfvars --\ns = 1\n-- app/us/b.tfvars --\nq = [2]\n",
			want:  []string{"a@default q=[1] s=1 hidden remote", "b@default q=[2] hidden remote"},
		},
		"a state beside a file": {
			files: "-- db/main.tf --\n-- env/app.tfvars --\nq = [1]\n-- env/app.tfstate --\n{}",
			want:  []string{"default@default hidden", "app@default q=[1] hidden"},
		},
		"a state in a subfolder": {files: "-- app/states/prod.tfstate --\n{}", want: []string{"@default hidden"}},
		"ignored file": {
			files: "-- .gitignore --\n*.tfvars\n-- app/terraform.tfvars --\ns = 1\n", want: []string{"@default s=1(private)"},
		},
		"JSON under a native name": {files: "-- app/terraform.tfvars --\n\ufeff{\"s\": 1}\r\n", want: []string{"@default s=1"}},
		"ciphertext":               {files: "-- app/terraform.tfvars --\n\x00GITCRYPT\x00\xff", want: []string{"@default unreadable"}},
		"broken file": {
			files: "-- app/terraform.tfvars --\n\nq = [for x in [1, 1] : {for y in [1, 1] : \"hunter2\" => y}]\n",
			want:  []string{"@default unreadable"}, diags: "terraform.tfvars:2: Duplicate object key",
		},
		"broken argument": {
			opts: Options{Vars: []VarArg{{Assignment: "q=[hunter2]"}}}, want: []string{"@default unreadable"}, diags: "Invalid value in --var q",
		},
		"local backend": {
			files: "-- app/b.tf --\nterraform {\nbackend \"local\" {\npath = \"../s.json\"\nworkspace_dir = \"w\"\n}\n}\n-- s.json --\n{}\n-- app/w/a/terraform.tfstate --\n{}",
			want:  []string{"a@a inherits state", "default@default state"},
		},
		"stray state": {files: "-- app/prod.tfstate --\n{}", want: []string{"@default hidden"}},
		"remote workspaces": {
			files: fullBackend + envFiles + "-- app/.terraform/terraform.tfstate --\n{\"backend\": {\"type\": \"s3\"}}", remote: []string{"default", "dev", "prod"},
			want: []string{"default@default initialised remote", `dev@dev q=["d"] initialised remote`, `prod@prod q=["p"] initialised remote`},
		},
		"one remote state, two files": {
			files: fullBackend + envFiles, want: []string{`dev@default q=["d"] hidden remote`, `prod@default q=["p"] hidden remote`},
		},
		"partial backend": {files: "-- app/b.tf --\nterraform {\nbackend \"s3\" { bucket = \"b\" }\n}", want: []string{"@default hidden remote"}},
		"cloud":           {files: "-- app/b.tf --\nterraform {\ncloud {}\n}", want: []string{"@default hidden remote"}},
		"listed": {
			files: envFiles + "-- app/b.tf --\nterraform {\ncloud {}\n}\n-- eu.json --\n{}\n" + `-- .tfeach.hcl --
deployment "eu" {
  root      = "app"
  var_files = ["env/dev.tfvars"]
  vars      = { s = "x" }
  state     = "../eu.json"
}
deployment "us" {
  root      = "app"
  workspace = "us"
}
`,
			want: []string{`eu@default q=["d"] s="x" listed state`, "us@us listed remote"},
		},
		"listed, with a state left out": {
			files: workspaces + "-- app/.tfeach.hcl --\ndeployment \"dev\" { workspace = \"dev\" }", opts: Options{Paths: []string{"app"}},
			want: []string{"@dev hidden listed state"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t, queues+c.files)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			tree := open(t, c.opts)
			deployments, diags := tree.Deployments(tree.Load(tree.dir("app")), c.remote)
			var got []string
			for _, d := range deployments {
				got = append(got, digest(d))
			}
			equal(t, "deployments", got, c.want)
			equal(t, "diagnostics", brief(diags), c.diags)
			if len(diags) > 0 && strings.Contains(diags.Error(), "hunter2") {
				t.Errorf("a value is quoted: %v", diags)
			}
		})
	}
}

func TestEngineArguments(t *testing.T) {
	enter(t, queues+"-- app/terraform.tfvars --\n-- x.tfvars --\nq = []\n")
	tree := open(t, Options{Vars: []VarArg{{Assignment: "q=[1]"}, {File: "x.tfvars"}, {Assignment: "s=a"}, {Assignment: "typo=1"}}})
	deployments, _ := tree.Deployments(tree.Load(tree.dir("app")), nil)
	equal(t, "files", deployments[0].VarFiles, []string{tree.dir("x.tfvars")})
	equal(t, "assignments", deployments[0].Vars, []string{"s=a"})
	equal(t, "sources", deployments[0].Sources, []string{"app/terraform.tfvars", "--var q", "x.tfvars", "--var s"})
	equal(t, "undeclared", fmt.Sprint(tree.CheckVars()), "--var sets typo, which no root module declares among those that the paths select")
}

func TestSamples(t *testing.T) {
	enter(t, "-- .git/HEAD --\n-- examples/demo/main.tf --\n")
	for path, want := range map[string]bool{".": true, "examples/demo": false} {
		tree := open(t, Options{Paths: []string{path}})
		deployments, _ := tree.Deployments(tree.Load(tree.dir("examples/demo")), nil)
		equal(t, "sample as seen from "+path, deployments[0].Sample, want)
	}
}

func TestSettings(t *testing.T) {
	enter(t, queues+`-- .tfeach.hcl --
version      = 1
keys         = { "a.b" = ["name"], "c.d" = ["id"] }
exclude      = ["e.*"]
exclude_dirs = ["app/old"]
-- app/.tfeach.hcl --
keys = { "a.b" = ["name", "port"] }
-- app/old/main.tf --
`)
	tree := open(t, Options{Paths: []string{"app"}})
	equal(t, "keys", tree.Settings.Keys, map[string][]string{"a.b": {"name", "port"}, "c.d": {"id"}})
	equal(t, "exclude", tree.Settings.Exclude, []string{"e.*"})
	equal(t, "selected", tree.names(tree.Selected()), "app")

	for text, want := range map[string]string{
		"version = 2\nnew = 1":                    "Unsupported version",
		"excludes = []":                           `Did you mean "exclude"`,
		`keys = { a = "b" }`:                      "Unsuitable value",
		`deployment "a" { root = "nowhere" }`:     "holds no module",
		`deployment "../a" { root = "app" }`:      "part of a file name",
		"deployment \"a\" { var_file = \"x\" }\n": "Unsupported argument",
	} {
		enter(t, queues+"-- .tfeach.hcl --\n"+text)
		if _, err := Open(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
