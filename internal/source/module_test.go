package source

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/tools/txtar"

	"github.com/tfeach/tfeach/internal/addr"
)

var thing = addr.Block{Type: "thing", Name: "x"}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// parse reads a txtar archive whose leading text is main.tf.
func parse(archive string) *Module {
	parsed := txtar.Parse([]byte(archive))
	sources := map[string]string{"main.tf": string(parsed.Comment)}
	for _, file := range parsed.Files {
		sources[file.Name] = string(file.Data)
	}
	return Parse(filepath.FromSlash("/m"), sources)
}

func parseValid(t *testing.T, archive string) *Module {
	t.Helper()
	m := parse(archive)
	if len(m.Diags) > 0 {
		t.Fatal(m.Diags)
	}
	return m
}

// brief gives diagnostics as "file:line: summary".
func brief(diags hcl.Diagnostics) string {
	var lines []string
	for _, diag := range diags {
		if diag.Subject == nil {
			lines = append(lines, diag.Summary)
		} else {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", filepath.Base(diag.Subject.Filename), diag.Subject.Start.Line, diag.Summary))
		}
	}
	return strings.Join(lines, "\n")
}

func TestOverrides(t *testing.T) {
	m := parseValid(t, `variable "v" {
  type    = list(string)
  default = ["a"]
}
locals { l = 1 }
output "o" { value = 1 }
module "c" { source = "./a" }
resource "thing" "x" {
  count = 2
  kept  = 1
  rule { n = 1 }
  disk { n = 1 }
  lifecycle { prevent_destroy = true }
}
terraform {
  backend "s3" {}
}
-- a_override.tf --
variable "v" { default = ["b"] }
locals { l = 2 }
output "o" { sensitive = true }
module "c" { source = "./b" }
resource "thing" "x" {
  for_each = {}
  dynamic "rule" {}
  lifecycle { ignore_changes = all }
}
terraform {
  backend "local" {}
}
-- override.tf.json --
{"locals": {"l": 3}}
`)
	block := m.Block(thing)
	equal(t, "count", m.Text(block.Count.Expr.Range()), "2")
	equal(t, "count wins", block.ForEach == nil, true)
	var nested []string
	for _, b := range block.Nested {
		nested = append(nested, fmt.Sprint(b.Type, len(b.Body.Attributes)))
	}
	equal(t, "nested", nested, []string{"disk1", "dynamic0", "lifecycle2"})
	equal(t, "declaration untouched", len(block.Parts[0].Syntax.Body.Attributes), 2)
	equal(t, "type", m.Variables["v"].Type.FriendlyName(), "list of string")
	equal(t, "default", m.Variables["v"].Default.AsValueSlice()[0].AsString(), "b")
	equal(t, "local", m.Text(m.Locals["l"].Expr.Range()), "3")
	equal(t, "output", m.Outputs["o"].Sensitive, true)
	equal(t, "source", m.Blocks[0].Source, "./b")
	equal(t, "backend", m.Backend.Type, "local")
}

func TestVariables(t *testing.T) {
	m := parseValid(t, `variable "bare" { type = list }
variable "secret" {
  ephemeral = true
  nullable  = false
}
variable "shaped" { type = object({ port = optional(number, 80) }) }
`)
	equal(t, "bare list", m.Variables["bare"].Type.Equals(cty.List(cty.DynamicPseudoType)), true)
	secret := m.Variables["secret"]
	equal(t, "flags", []bool{secret.Sensitive, secret.Nullable, secret.Default == cty.NilVal}, []bool{true, false, true})
	equal(t, "optional", m.Variables["shaped"].Defaults.Apply(cty.EmptyObjectVal).GetAttr("port").RawEquals(cty.NumberIntVal(80)), true)
}

func TestBrokenModules(t *testing.T) {
	const x = "resource \"thing\" \"x\" {}\n"
	for _, c := range []struct{ source, want string }{
		{x + x, "main.tf:2: Duplicate declaration"},
		{"locals { a = 1 }\n-- z.tf --\n\nlocals { a = 2 }", "z.tf:2: Duplicate declaration"},
		{"-- override.tf --\n" + x, "override.tf:1: Nothing to override"},
		{"resource \"thing\" {}", "main.tf:1: Wrong number of labels"},
		{"output \"o\" {}", "main.tf:1: Missing output value"},
		{"variable \"v\" { default = var.w }", "main.tf:1: Variables not allowed"},
		{"resource \"a\" \"b\" {\ncount = 1\nfor_each = {}\n}", "main.tf:3: Both count and for_each"},
		{"moved {\nfrom = a.b\nto = a.b[var.k]\n}", "main.tf:1: Invalid moved block"},
		{"\nresource \"a\" \"b\" {\n", "main.tf:2: Unclosed configuration block"},
		{"\n# tfeach:ingore\n" + x, "main.tf:2: Unknown tfeach directive"},
		{"# tfeach:key=\n" + x, "main.tf:1: Unknown tfeach directive"},
		{"# tfeach:ignore\n\n" + x, "main.tf:1: Directive has no effect"},
		{"locals {} # tfeach:ignore\n" + x, "main.tf:1: Directive has no effect"},
		{"\x00GITCRYPT\x00\x91", "main.tf:1: Encrypted file"},
		{"\xff\xfea\x00", "main.tf:1: File is UTF-16"},
		{"\x7fELF\x00", "main.tf:1: Binary file"},
		{"\n# caf\xe9\n", "main.tf:2: Invalid UTF-8"},
		{"-- a.tf.json --\n{\n\"locals\": {,}}", "a.tf.json:2: Invalid JSON"},
		{"-- a.tf.json --\n{\"resource\": 1}", "a.tf.json:1: Invalid JSON configuration"},
		{"-- a.tf.json --\n{\"locals\": {\"a = 1\\nb\": 2}}", "a.tf.json:1: Invalid JSON configuration"},
	} {
		equal(t, c.source, brief(parse(c.source).Diags), c.want)
	}
}

func TestCarriageReturnsAreNamed(t *testing.T) {
	m := Parse("m", map[string]string{"main.tf": "# A comment.\rlocals {}\r"})
	equal(t, "diagnostics", brief(m.Diags), "main.tf:1: Lines end in CR")
}

func TestOldSyntax(t *testing.T) {
	const old = `variable "v" { type = "list", default = ["a"] }

module "m" {
  tags { "Owner" = "ops" }
}

resource "thing" "x" {
  count = "${length(var.v)}"
}
`
	m := parseValid(t, old)
	equal(t, "type", m.Variables["v"].Type.IsListType(), true)
	equal(t, "argument", m.Blocks[0].Attrs["tags"] != nil, true)
	equal(t, "disk", string(m.Files[0].Disk), old)
	equal(t, "line", m.Block(thing).Line, 7)
	equal(t, "true cause", brief(parse(old+"output \"o\" {\n  value = = 1\n}\n").Diags), "main.tf:11: Invalid expression")
	equal(t, "remnants", len(parseValid(t, "resource \"aws_vpc\" \"v\" {\n  tags {\n    Name = \"v\"\n  }\n}\n").OldSyntax()), 1)
}

func TestDirectives(t *testing.T) {
	for _, comment := range []string{
		"# tfeach:key=a,b\n", "// tfeach:key = a, b\r\n# Why.\r\n", "/* tfeach:key=a,b */\n", "/*\n * tfeach: key=a,b\n */\n", "\ufeff#tfeach:key=a,b\n",
	} {
		equal(t, comment, strings.ReplaceAll(parseValid(t, comment+`resource "thing" "x" {}`).Block(thing).Key, " ", ""), "a,b")
	}
	m := parseValid(t, "# tfeach:ignore until the audit\nmodule \"m\" {}\nresource \"thing\" \"x\" { a = \"# tfeach:no\" }")
	equal(t, "ignored", []bool{m.Blocks[0].Ignore, m.Blocks[1].Ignore}, []bool{true, false})
}

func TestNestingLimit(t *testing.T) {
	nest := func(open, middle, shut string) func(int) string {
		return func(n int) string {
			return "locals {\na = " + strings.Repeat(open, n) + middle + strings.Repeat(shut, n) + "\n}\n"
		}
	}
	for name, source := range map[string]func(int) string{
		"brackets":     nest("[", "", "]"),
		"disguised":    nest(`["]",`, "", "]"),
		"parentheses":  nest("(", "1", ")"),
		"objects":      nest("{a=", "1", "}"),
		"templates":    nest(`"${`, "1", `}"`),
		"unary":        nest("!", "true", ""),
		"conditionals": nest("a ? b : ", "c", ""),
		"binary":       nest("1 == ", "1", ""),
		"splats":       nest("", "a", "[*]"),
		"indexes":      nest("", "a", "[b]"),
		"blocks":       func(n int) string { return strings.Repeat("a {\n", n) + strings.Repeat("}\n", n) },
		"directives": func(n int) string {
			return "locals {\na = \"" + strings.Repeat("%{if a}", n) + strings.Repeat("%{endif}", n) + "\"\n}\n"
		},
		"json": func(n int) string {
			return "-- a.tf.json --\n{\"locals\":{\"a\":" + strings.Repeat("[", n) + strings.Repeat("]", n) + "}}"
		},
	} {
		equal(t, name, brief(parse(source(100)).Diags), "")
		for _, depth := range []int{MaxNesting + 1, 3 * MaxNesting} {
			if got := brief(parse(source(depth)).Diags); !strings.HasSuffix(got, "Nesting too deep") {
				t.Errorf("%s at depth %d: got %q", name, depth, got)
			}
		}
	}
	parseValid(t, "locals {\na = ["+strings.Repeat("[-1, \"%{if b}${c}%{endif}\"],\n", MaxNesting)+"]\n}")
}

func TestJSON(t *testing.T) {
	m := parseValid(t, `-- a.tf.json --
`+"\ufeff"+`{
  "//": "a comment",
  "variable": {"v": {"type": "list(object({n = optional(string, \"d\")}))", "default": [{"n": "${literal}"}]}},
  "locals": {"text": "a\"\\\n$${b} ${\"c\\n\"}%{ if true }!%{ endif }", "whole": "${[1.5]}", "keys": {"${\"k\"}": null}},
  "resource": {"thing": {"x": {
    "//": "a comment",
    "count": "${length(var.v)}",
    "depends_on": ["thing.y[0]"],
    "lifecycle": {"ignore_changes": ["tags"]},
    "dynamic": {"rule": {"for_each": [], "iterator": "r", "content": {"n": "${r.value}"}}},
    "provisioner": [{"local-exec": {"when": "destroy"}}]
  }}},
  "moved": [{"from": "thing.old", "to": "thing.x[\"a\"]"}]
}`)
	value := func(name string) cty.Value {
		v, diags := m.Locals[name].Expr.Value(nil)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		return v
	}
	equal(t, "template", value("text").AsString(), "a\"\\\n${b} c\n!")
	equal(t, "lone interpolation", value("whole").AsValueSlice()[0].RawEquals(cty.NumberFloatVal(1.5)), true)
	equal(t, "template key", value("keys").Type().HasAttribute("k"), true)
	equal(t, "default", m.Variables["v"].Default.AsValueSlice()[0].GetAttr("n").AsString(), "${literal}")
	block := m.Block(thing)
	equal(t, "line", block.Line, 5)
	equal(t, "depends_on", block.Attrs["depends_on"].Expr.Variables()[0].RootName(), "thing")
	equal(t, "nested", len(block.Nested), 3)
	equal(t, "iterator", hcl.ExprAsKeyword(block.Nested[1].Body.Attributes["iterator"].Expr), "r")
	equal(t, "moved", m.Moved[0].To.String(), `thing.x["a"]`)
}

func TestWith(t *testing.T) {
	m := parseValid(t, "resource \"thing\" \"x\" { count = 1 }\n")
	path := m.Files[0].Path
	after := m.With(map[string][]byte{
		path:                             []byte("\n\nresource \"thing\" \"x\" { for_each = {} }\n"),
		filepath.Join(m.Dir, "moved.tf"): []byte("moved {\nfrom = thing.x[0]\nto = thing.x[\"a\"]\n}\n"),
	})
	equal(t, "new text", after.Text(after.Block(thing).ForEach.Range()), "for_each = {}")
	equal(t, "original", m.Text(m.Block(thing).Count.Range()), "count = 1")
	equal(t, "disk", after.File(path).Disk, m.Files[0].Disk)
	equal(t, "line", after.Block(thing).Line, 1)
	equal(t, "added file", len(after.Moved), 1)
	equal(t, "broken", m.With(map[string][]byte{path: []byte("}")}).Diags.HasErrors(), true)
}

func TestAllows(t *testing.T) {
	for constraint, want := range map[string]int{
		">= 0.11": 4, "~> 0.11.7": 0, "0.12.6": 1, "~> 0.12.0": 2, "~> 0.12": 3, ">= 1.0, < 1.1": 3, "> 1.5.7": 4, "!= 1.1.0": 4, "nonsense": 4,
	} {
		m := parseValid(t, "terraform { required_version = \""+constraint+"\" }")
		for i, feature := range []Feature{ResourceForEach, Try, ModuleForEach, MovedBlocks} {
			equal(t, constraint+" allows "+string(feature), m.Allows(feature), i < want)
		}
	}
}

func TestRequires(t *testing.T) {
	for constraint, want := range map[string]bool{
		">= 0.12": false, "< 2": false, "> 1.1.3": false, "~> 1.0": false, "nonsense": false, ">= 1.2": true, "~> 1.5.0": true, "> 1.2.0, < 2": true,
	} {
		m := parseValid(t, "terraform { required_version = \""+constraint+"\" }")
		equal(t, constraint, m.Requires(Preconditions), want)
	}
	equal(t, "no constraint", parseValid(t, "").Requires(Preconditions), false)
}

func TestOldCollectionTypes(t *testing.T) {
	for _, c := range []struct{ declared, use, want string }{
		{`type = "list"`, `${element(var.v, count.index)}`, "list(any)"},
		{`type = "list", default = []`, `${join(",", concat(var.w, var.v))}`, "list(any)"},
		{`type = "list"`, `${var.v[count.index]}`, "list(any)"},
		{`type = "map"`, `n-${var.v[count.index]}`, "map(any)"},
		{`type = "list"`, `${lookup(var.v[count.index], "name")}`, "any"},
		{`type = "list"`, `${var.v[0]}`, "any"},
		{`type = "list"`, `${var.v}`, "any"},
		{`type = "map"`, `${lookup(var.v, "name")}`, "any"},
		{`type = "list", default = ["a", ["b"]]`, `${element(var.v, 0)}`, "any"},
		{`type = any`, `${element(var.v, 0)}`, "any"},
	} {
		m := parseValid(t, "variable \"w\" { type = \"list\" }\nvariable \"v\" { "+c.declared+" }\nresource \"a\" \"b\" { x = \""+c.use+"\" }\n")
		equal(t, c.declared+" in "+c.use, typeexpr.TypeString(m.Variables["v"].Type), c.want)
	}
}

func TestQuotedTypeInANewerModule(t *testing.T) {
	m := parseValid(t, "variable \"v\" { type = \"list\" }\nresource \"a\" \"b\" { x = var.v }\n")
	equal(t, "type", typeexpr.TypeString(m.Variables["v"].Type), "list(any)")
}

func FuzzParseModule(f *testing.F) {
	f.Add([]byte("# tfeach:key=a\nresource \"a\" \"b\" {\n  count = \"${length(var.l)}\"\n}\n"))
	f.Add([]byte("variable \"v\" {\n  type = object({a = optional(string, \"\")})\n}\nterraform {\n  backend \"s3\" {}\n}\n"))
	f.Add([]byte(`{"resource": {"a": {"b": [{"count": "${1}", "depends_on": ["c.d"], "lifecycle": null}]}}, "locals": {"n": 1e3}}`))
	f.Fuzz(func(t *testing.T, src []byte) {
		for _, name := range []string{"main.tf", "main.tf.json"} {
			m := Parse("m", map[string]string{name: string(src)})
			for _, block := range m.Blocks {
				if m.Block(block.Addr) != block {
					t.Errorf("%s is not found by its address", block.Addr)
				}
			}
		}
	})
}

func TestRaise(t *testing.T) {
	for constraint, want := range map[string]string{
		">= 0.12": ">= 0.12.20", ">0.11.7, < 2": ">= 0.12.20, < 2", "~> 0.12.0": "~> 0.12.20", "~> 0.11": "~> 0.11, >= 0.12.20", "< 2": "< 2, >= 0.12.20",
	} {
		equal(t, constraint, Try.Raise(constraint), want)
	}
}
