package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/rewrite"
	"github.com/tfeach/tfeach/statemove"
)

const stateTheValues = "List the deployments and their values in " + config.SettingsFile + ", or pass --workspace with --var or --var-file."

// reads reports whether the keys rest on a variable of a module.
func (in *inputs) reads(dir, variable string) bool {
	return in.seen[reference{dir: dir, name: "var." + variable}]
}

// stray says, in a sentence, which file has another value for a variable that
// the keys rest on, and what to do about it. Faint ones count if destroys is set.
func (in *inputs) stray(d *deployment, destroys bool) (doubt, next string) {
	for _, name := range slices.Sorted(maps.Keys(d.Strays)) {
		stray := d.Strays[name]
		_, set := d.Values[name]
		if unset := !set && in.before.load(d.Root).Variables[name].Required(); unset || !in.reads(d.Root, name) || stray.Faint && !destroys {
			continue
		}
		if next = stateTheValues; !stray.Default && !slices.Contains(d.Sources, stray.File) {
			next = fmt.Sprintf("If nothing uses %s, remove it or skip its folder with --exclude-dir. Otherwise pass it with --var-file, or list it in %s.", stray.File, config.SettingsFile)
		}
		return fmt.Sprintf("%s gives var.%s another value, which may be the one that is applied.", stray.File, name), next
	}
	return "", ""
}

// doubtValues vetoes the blocks whose state may just as well come from other
// values as from an edit that is not yet applied. Taken for an edit, the
// difference would be destroyed, and git cannot tell the two apart.
func (c *component) doubtValues(plan *movePlan) {
	d := plan.d
	if d.state.Empty() || d.Listed || d.planned {
		return
	}
	for _, s := range plan.planner.subjects {
		in := c.inputsOf(s.id())
		variable := in.variables[d.Root]
		if variable == "" || s.matching == nil || !s.block.Addr.HasState() || len(s.problem.Stored) == 0 {
			continue
		}
		orphans, exact := slices.Clone(s.matching.Left), len(s.matching.Pairs) == len(s.keys)
		for _, pair := range s.matching.Pairs {
			if exact = exact && !pair.Shifted(); pair.Basis == statemove.ByDefault {
				orphans = append(orphans, pair.Stored.Key)
			}
		}
		lacks := fmt.Sprintf("The keys rest on %s, whose value has no element for %d of the %d instances of %s in the state.",
			variable, len(orphans), len(s.problem.Stored), s.name(addr.Key{}))
		stray, advice := in.stray(d, len(orphans) > 0)
		next := cmp.Or(advice, stateTheValues) + " If the elements were removed on purpose, put them back, convert, and remove them again."
		switch {
		case len(orphans) > 0 && stray != "":
			plan.veto(s.id(), addr.StateMismatch, next, "%s %s", lacks, stray)
		case len(orphans) > 0 && d.Inherits:
			plan.veto(s.id(), addr.StateMismatch, next, "%s No values were found for this workspace, so it may be applied with others.", lacks)
		case 2*len(orphans) > len(s.problem.Stored):
			plan.veto(s.id(), addr.StateMismatch, next, "%s It seems to have been applied with other values.", lacks)
		case !exact && stray != "":
			plan.veto(s.id(), addr.StateUnavailable, advice, "The state does not bear out the values exactly, and %s", stray)
		}
	}
}

// vetoStray leaves a block whose values are in doubt, where no state of the root can settle that.
func (c *component) vetoStray(id rewrite.BlockID, in *inputs) (addr.Finding, bool) {
	if c.opts.NoState {
		return addr.Finding{}, false
	}
	settles := func(e *evaluation) bool { return !e.state.Empty() || e.deferred }
	for _, e := range c.reaching(id.Dir) {
		stateless := e.StateFile == "" && c.before.load(e.Root).Backend == nil
		if stray, advice := in.stray(e.deployment, false); stray != "" && !e.standIn && !stateless && !slices.ContainsFunc(c.byRoot[e.Root], settles) {
			return finding(addr.StateUnavailable, advice+" If the values that were found are right, pass --no-state.",
				"The root in %s has no state to show which values it is applied with. %s", c.tree.Describe(e.Root), stray)
		}
	}
	return addr.Finding{}, false
}

// blame adds to a reason the deployment and the variable that cause it.
func (c *component) blame(id rewrite.BlockID, reason addr.Finding) addr.Finding {
	if reason.Code != addr.ValuesUnknown && reason.Code != addr.PrivateValues {
		return reason
	}
	in := c.inputsOf(id)
	// A sample is to blame only where no other deployment is.
	samples := slices.DeleteFunc(c.reaching(id.Dir), func(e *evaluation) bool { return !e.Sample })
	for _, e := range append(slices.DeleteFunc(c.reaching(id.Dir), func(e *evaluation) bool { return e.Sample }), samples...) {
		variables := c.before.load(e.Root).Variables
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			input, set := e.Values[name]
			switch {
			case !in.reads(e.Root, name) || e.standIn || e.Unreadable != "":
			case reason.Code == addr.ValuesUnknown && !set && variables[name].Required():
				reason.Message += fmt.Sprintf(" Nothing sets var.%s in the deployment %s.", name, c.title(e.deployment))
				reason.Next = stateTheValues
				if stray, found := e.Strays[name]; found {
					reason.Message += fmt.Sprintf(" %s sets it, but belongs to no root.", stray.File)
					reason.Next = fmt.Sprintf("If the root is applied with %s, name the root and pass the file with --var-file, or list it in %s.", stray.File, config.SettingsFile)
				}
				return reason
			case reason.Code == addr.PrivateValues && input.Private:
				reason.Message += fmt.Sprintf(" That is so for var.%s in the deployment %s.", name, c.title(e.deployment))
				return reason
			}
		}
	}
	return reason
}

// undecided reports a reason that may hold only because check starts no program.
func (c *component) undecided(id rewrite.BlockID, reason addr.Finding) bool {
	return c.offline && slices.ContainsFunc(c.reaching(id.Dir), func(e *evaluation) bool {
		return e.deferred && (reason.Code == addr.ValuesUnknown && c.inputsOf(id).data || reason.Code == addr.StateUnavailable && e.Terragrunt)
	})
}

// title names a deployment in a sentence.
func (r *run) title(d *deployment) string {
	if d.Name == "" {
		return "in " + r.tree.Describe(d.Dir)
	}
	return d.Name + " in " + r.tree.Describe(d.Dir)
}
