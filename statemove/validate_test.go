package statemove

import (
	"slices"
	"testing"

	"github.com/tfeach/tfeach/internal/addr"
)

// The expectations are what Terraform 1.15 and OpenTofu 1.11 do.
func TestValidate(t *testing.T) {
	for _, c := range []struct {
		name                          string
		statements, modules, declared []string
		want                          []Fault
	}{
		{name: "index to key", statements: []string{`t.x[0] -> t.x["a"]`, `t.x[1] -> t.x["b"]`}, declared: []string{`t.x["a"]`}},
		{name: "exact duplicate", statements: []string{`t.x[0] -> t.x["a"]`, `t.x[0] -> t.x["a"]`}},
		{name: "one source twice", statements: []string{`t.x[0] -> t.x["a"]`, `t.x[0] -> t.x["b"]`}, want: []Fault{Ambiguous}},
		{name: "one destination twice", statements: []string{`t.x[0] -> t.x["a"]`, `t.x[5] -> t.x["a"]`}, want: []Fault{Ambiguous}},
		{name: "count still there", statements: []string{`t.x[0] -> t.x["a"]`}, declared: []string{`t.x[0]`}, want: []Fault{StillDeclared}},
		{name: "parent and child agree", modules: []string{`module.m`},
			statements: []string{`module.m: t.x[0] -> t.x["a"]`, `module.m.t.x[0] -> module.m.t.x["a"]`}},
		{name: "parent and one instance of the child conflict", modules: []string{`module.m[0]`, `module.m[1]`},
			statements: []string{`module.m: t.x[0] -> t.x["a"]`, `module.m[1].t.x[0] -> module.m[1].t.x["b"]`}, want: []Fault{Ambiguous}},
		{name: "instances of a call differ", modules: []string{`module.m[0]`, `module.m[1]`},
			statements: []string{`module.m[0].t.x[0] -> module.m[0].t.x["a"]`, `module.m[1].t.x[0] -> module.m[1].t.x["b"]`}},
		{name: "call, and resource under its new key", modules: []string{`module.m["k"]`},
			statements: []string{`module.m[0] -> module.m["k"]`, `module.m["k"].t.x[0] -> module.m["k"].t.x["a"]`}},
		{name: "call, and resource under its old key", modules: []string{`module.m["k"]`},
			statements: []string{`module.m[0] -> module.m["k"]`, `module.m[0].t.x[0] -> module.m[0].t.x["a"]`}},
		{name: "call, and resource in the child", modules: []string{`module.m["k"]`},
			statements: []string{`module.m[0] -> module.m["k"]`, `module.m: t.x[0] -> t.x["a"]`}},
		{name: "call, and resource across both keys", modules: []string{`module.m["k"]`},
			statements: []string{`module.m[0] -> module.m["k"]`, `module.m[0].t.x[0] -> module.m["k"].t.x["a"]`}, want: []Fault{Cyclic}},
		{name: "resource across both keys alone", statements: []string{`module.m[0].t.x[0] -> module.m["k"].t.x["a"]`}},
		{name: "after count was added", statements: []string{`t.x -> t.x[0]`, `t.x[0] -> t.x["a"]`}},
		{name: "after a rename", statements: []string{`t.old -> t.x`, `t.x[0] -> t.x["a"]`}},
		{name: "retargeted rename", statements: []string{`t.old[0] -> t.x["a"]`, `t.x[0] -> t.x["a"]`}, want: []Fault{Ambiguous}},
		{name: "index already moved away", statements: []string{`t.x[1] -> t.y`, `t.x[1] -> t.x["b"]`}, want: []Fault{Ambiguous}},
		{name: "reverse block", statements: []string{`t.x["a"] -> t.x[0]`, `t.x[0] -> t.x["a"]`}, declared: []string{`t.x["a"]`}, want: []Fault{StillDeclared, Cyclic}},
		{name: "no key and index 0 to one key", statements: []string{`t.x -> t.x["a"]`, `t.x[0] -> t.x["a"]`}, want: []Fault{Ambiguous}},
	} {
		t.Run(c.name, func(t *testing.T) {
			modules := []addr.Module{nil}
			for _, module := range c.modules {
				modules = append(modules, modulePath(t, module))
			}
			var got []Fault
			declared := func(instance addr.Instance) bool { return slices.Contains(c.declared, instance.String()) }
			for _, conflict := range Validate(statementsOf(t, c.statements...), modules, declared) {
				got = append(got, conflict.Fault)
			}
			requireEqual(t, c.want, got)
		})
	}
}

func TestSettle(t *testing.T) {
	for _, c := range []struct {
		name                     string
		stored, statements, want []string
	}{
		{"absent source", []string{`t.x[0]`}, []string{`t.x[1] -> t.x["b"]`}, []string{`t.x[0]`}},
		{"destination taken", []string{`t.x[0]`, `t.x["a"]`}, []string{`t.x[0] -> t.x["a"]`}, []string{`t.x[0]`, `t.x["a"]`}},
		{"chain, in any order", []string{`t.old[0]`, `t.old[1]`}, []string{`t.x[0] -> t.x["a"]`, `t.old -> t.x`}, []string{`t.x["a"]`, `t.x[1]`}},
		{"no key is not index 0", []string{`t.x`, `t.y[0]`}, []string{`t.x[0] -> t.x["a"]`, `t.y -> t.y["a"]`}, []string{`t.x`, `t.y[0]`}},
		{"no key, through index 0", []string{`t.x`}, []string{`t.x[0] -> t.x["a"]`, `t.x -> t.x[0]`}, []string{`t.x["a"]`}},
		{"the parent needs the instance key", []string{`module.m[0].t.x[0]`}, []string{`module.m.t.x[0] -> module.m.t.x["a"]`}, []string{`module.m[0].t.x[0]`}},
		{"the child reaches every instance", []string{`module.m[0].t.x[0]`, `module.m[1].t.x[0]`},
			[]string{`module.m: t.x[0] -> t.x["a"]`}, []string{`module.m[0].t.x["a"]`, `module.m[1].t.x["a"]`}},
		{"call first", []string{`module.m[0].t.old[0]`},
			[]string{`module.m["k"].t.x[0] -> module.m["k"].t.x["a"]`, `module.m: t.old -> t.x`, `module.m[0] -> module.m["k"]`}, []string{`module.m["k"].t.x["a"]`}},
		{"call last", []string{`module.m[0].t.x[0]`},
			[]string{`module.m[0] -> module.m["k"]`, `module.m[0].t.x[0] -> module.m[0].t.x["a"]`}, []string{`module.m["k"].t.x["a"]`}},
		{"into a module", []string{`t.x[0]`}, []string{`t.x -> module.m.t.y`, `module.m -> module.n`}, []string{`module.n.t.y[0]`}},
		{"cycle", []string{`t.x[0]`}, []string{`t.x[0] -> t.x[1]`, `t.x[1] -> t.x[0]`}, []string{`t.x[0]`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			raw := rawState(t, c.stored...)
			settled, made := mustParse(t, raw).Settle(statementsOf(t, c.statements...))
			requireEqual(t, c.want, addressesOf(settled))

			edited, err := Edit(raw, made)
			if err != nil {
				t.Fatal(err)
			}
			requireEqual(t, c.want, addressesOf(mustParse(t, edited)))
		})
	}
}

func TestBlocks(t *testing.T) {
	got := Blocks([]addr.Move{
		{From: address(t, `t.x[0]`), To: address(t, `t.x`).WithKey(addr.StringKey("${a} %{b} \"\\\n\x01"))},
		movesOf(t, `module.m[1] -> module.m["é"]`)[0],
	})
	requireEqual(t, `moved {
  from = t.x[0]
  to   = t.x["$${a} %%{b} \"\\\n\u0001"]
}

moved {
  from = module.m[1]
  to   = module.m["é"]
}
`, string(got))
}
