package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const instances = 1000

const countedSource = `
resource "terraform_data" "host" {
  count = length(local.hosts)
  input = { hostname = local.hosts[count.index] }
}

output "ids" {
  value = terraform_data.host[*].id
}
`

// keyedSource is countedSource as it would be converted by hand. With toset the engine would take ten times as long.
const keyedSource = `
resource "terraform_data" "host" {
  for_each = { for host in local.hosts : host => host }
  input    = { hostname = each.key }
}

output "ids" {
  value = [for host in local.hosts : terraform_data.host[host].id]
}
`

const siblingsSource = `
resource "terraform_data" "disk" {
  count = length(local.hosts)
  input = { host = element(terraform_data.host[*].id, count.index) }
}

resource "terraform_data" "backup" {
  count = length(terraform_data.disk)
  input = { disk = element(terraform_data.disk[*].id, count.index) }
}
`

func hostname(i int) string { return fmt.Sprintf("host-%d.example.com", i) }

// hosts makes a root module with a list of n hosts.
func (b *bench) hosts(name string, n int, source string) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, "    %q,\n", hostname(i))
	}
	dir := b.repository(name)
	b.write(filepath.Join(dir, "main.tf"), "locals {\n  hosts = [\n"+list.String()+"  ]\n}\n"+source)
	return dir
}

func (b *bench) copyState(from, to string) {
	state, err := os.ReadFile(filepath.Join(from, "terraform.tfstate"))
	if b.ok(err) {
		b.write(filepath.Join(to, "terraform.tfstate"), string(state))
	}
}

func terraform(dir string, args ...string) command {
	return command{dir: dir, args: append([]string{"terraform"}, args...)}
}

func plan(dir string) command {
	c := terraform(dir, "plan", "-refresh=false", "-no-color")
	c.prints = "No changes"
	return c
}

// deployed measures the work on one root whose instances are in a state.
func (b *bench) deployed() {
	counted := b.hosts("counted", instances, countedSource)
	b.run(terraform(counted, "apply", "-auto-approve"))
	last := hostname(instances - 1)
	costs := b.fastest(plan(counted), command{dir: counted, args: []string{b.tfeach, "convert"}, prints: last})
	b.row("`convert`, 1,000 instances with state", costs[1], "`terraform plan`", costs[0], target{faster: 10})

	keyed := b.hosts("keyed", instances, keyedSource)
	restore := func() { b.copyState(counted, keyed) }
	move := terraform(keyed, "state", "mv", "terraform_data.host[0]", fmt.Sprintf("terraform_data.host[%q]", hostname(0)))
	move.prepare = restore
	costs = b.fastest(move, command{dir: keyed, args: []string{b.tfeach, "moves", "--apply", "--auto-approve"}, prepare: restore})
	b.row("`moves --apply`, 1,000 moves", costs[1], "1,000 × one `terraform state mv`", costs[0].times(instances), target{faster: 100})

	// These plans are those of later days, when the moves are in the state.
	convert := func(name string) string {
		dir := b.hosts(name, instances, countedSource)
		b.copyState(counted, dir)
		b.run(command{dir: dir, args: []string{b.tfeach, "convert", "--write"}})
		b.copyState(keyed, dir)
		return dir
	}
	converted, withMoves := convert("converted"), convert("with-moves")
	b.ok(os.Remove(filepath.Join(converted, "moved.tf")))
	costs = b.fastest(plan(keyed), plan(converted), plan(withMoves))
	const plain = "plain `for_each`, unfiltered list"
	b.row("`terraform plan` after conversion, 1,000 instances", costs[1], plain, costs[0], target{slower: 1.3})
	b.row("the same while `moved.tf` is kept", costs[2], plain, costs[0], target{slower: 1.3})
}

// family measures how each command and format grows with the instances.
func (b *bench) family() {
	small := b.hosts("family", instances, countedSource+siblingsSource)
	large := b.hosts("family-tenfold", 10*instances, countedSource+siblingsSource)
	for _, args := range []string{"convert", "convert --format json", "convert --format markdown", "convert --moves state-mv", "check --format sarif"} {
		in := func(dir string) command {
			c := command{dir: dir, args: append([]string{b.tfeach}, strings.Fields(args)...), prints: "for_each"}
			if c.args[1] == "check" {
				c.statuses, c.prints = []int{2}, "terraform_data.backup"
			}
			return c
		}
		costs := b.fastest(in(small), in(large))
		b.row("`"+args+"`, a family of 3 × 10,000 instances", costs[1], "a tenth of it", costs[0], target{slower: 12})
	}
}
