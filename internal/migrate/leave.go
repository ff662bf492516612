package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/deploy"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/repo"
	"github.com/tfeach/tfeach/internal/source"
)

// surroundings is one block among its callers and deployments, which give reasons to leave it that its code does not show.
type surroundings struct {
	survey *survey
	tree   *repo.Tree
	dir    string
	block  *source.Block
	inputs *inputs
}

func (s surroundings) reasonToLeave() addr.Finding {
	if broken := s.survey.broken[s.dir]; broken != "" {
		return addr.Finding{Code: addr.BrokenModule, Message: broken}
	}
	if s.neverApplied() {
		return addr.Finding{}
	}
	return cmp.Or(s.tooOld(), s.halfUpgraded(), s.published(), s.unreadable(), s.tested())
}

// neverApplied reports a for_each over a list, which no deployment can have instances of.
func (s surroundings) neverApplied() bool {
	scopes := s.survey.scopes[s.dir]
	if s.block.ForEach == nil || len(scopes) == 0 {
		return false
	}
	valid := func(scope *eval.Scope) bool { return !scope.Expand(s.block).List }
	// An untyped variable may be a list for these callers, and a map for others.
	published := func(dir string) bool { return s.tree.Published(dir) != "" }
	return !slices.ContainsFunc(scopes, valid) && !slices.ContainsFunc(s.survey.lineage(s.dir), published)
}

func (s surroundings) tooOld() addr.Finding {
	feature := source.ResourceForEach
	if s.block.Addr.Mode == addr.Call {
		feature = source.ModuleForEach
	}
	for _, dir := range s.survey.lineage(s.dir) {
		if s.block.Count != nil && !s.survey.code.load(dir).Allows(feature) {
			return addr.Finding{
				Code:    addr.EngineTooOld,
				Message: fmt.Sprintf("The required_version in %s rules out for_each, which this block can have from Terraform %s.", s.tree.Describe(dir), feature),
				Next:    fmt.Sprintf("Raise required_version to allow %s or later.", feature),
			}
		}
	}
	return addr.Finding{}
}

// halfUpgraded leaves a block whose release no caller could take: 0.11 has no for_each, and later versions may reject the rest.
func (s surroundings) halfUpgraded() addr.Finding {
	if !s.survey.awaitsUpgrade(s.dir) {
		return addr.Finding{}
	}
	return addr.Finding{
		Code:    addr.EngineTooOld,
		Message: "The module is written for Terraform 0.11, which has no for_each, and upgrading all of it takes its providers' schemas.",
		Next:    `Run terraform 0.12upgrade on it first. If it already works on later versions, set required_version = ">= 0.12".`,
	}
}

// published leaves a block whose conversion would be a breaking change, unless the user asks for one.
func (s surroundings) published() addr.Finding {
	opts := s.survey.run.opts
	if opts.Library {
		return addr.Finding{}
	}
	isSample := func(e *evaluation) bool { return e.Sample }
	deployed := slices.ContainsFunc(s.survey.reaching(s.dir), func(e *evaluation) bool { return !e.Sample && !e.standIn })
	for _, dir := range s.survey.lineage(s.dir) {
		// An example must not hold up a module that real roots use.
		if deployed && slices.ContainsFunc(s.survey.byRoot[dir], isSample) {
			continue
		}
		input, why := s.inputs.at(dir), s.tree.Published(dir)
		if why == "" && input != "" && s.unused(dir) {
			why = "It has no backend, state, variable file or caller, and the list is empty or unset."
		}
		reason := addr.Finding{Code: addr.PublishedModule}
		switch {
		case why == "":
			continue
		case input != "":
			reason.Message = fmt.Sprintf("The keys depend on inputs of the module in %s, which may have callers outside this repository. %s", s.tree.Describe(dir), why)
		case !opts.Moves.UsesBlocks() && s.block.Addr.HasState():
			reason.Message = fmt.Sprintf("No script can reach the states of those who call the module in %s. %s", s.tree.Describe(dir), why)
		default:
			continue
		}
		return reason
	}
	return addr.Finding{}
}

// unused reports a root that nothing shows to be deployed, and whose defaults give the block no instance.
func (s surroundings) unused(root string) bool {
	if !s.tree.Bare(root) {
		return false
	}
	for _, name := range s.inputs.variables[root] {
		// Such a file may be what the root is applied with.
		if s.required(root, name) && len(s.tree.Unclaimed(name)) > 0 {
			return false
		}
	}
	inUse := func(scope *eval.Scope) bool {
		expansion := scope.Expand(s.block)
		return len(expansion.Instances) > 0 || expansion.Err != nil || expansion.Symbol != nil && expansion.Symbol.Cause == eval.UntilApply
	}
	return !slices.ContainsFunc(s.survey.byRoot[root], func(e *evaluation) bool {
		return e.State.Data != nil || len(e.Values) > 0 || slices.ContainsFunc(e.scopes[s.dir], inUse)
	})
}

func (s surroundings) required(root, name string) bool {
	variable := s.survey.code.load(root).Variables[name]
	return variable != nil && variable.Required()
}

// unreadable leaves a block whose keys come from values that a deployment has and tfeach cannot read.
func (s surroundings) unreadable() addr.Finding {
	if s.survey.open(s.dir) {
		return addr.Finding{}
	}
	for _, e := range s.survey.reaching(s.dir) {
		if !e.lacksValues(s.inputs) || e.standIn || e.Sample {
			continue
		}
		reason := addr.Finding{Code: addr.ValuesUnknown, Root: e.Dir}
		reason.Message = fmt.Sprintf("The keys depend on the values of the deployment %s, and %v.", s.survey.run.title(e.Deployment), e.Unreadable)
		if errors.Is(e.Unreadable, deploy.ErrEncryptedFile) {
			reason.Next = "Decrypt the file, and run tfeach again."
		} else if e.Terragrunt() {
			reason.Code = addr.StateUnavailable
		}
		if errors.Is(e.Unreadable, deploy.ErrUnitNeedsInit) {
			reason.Fix = addr.FixInit
		}
		return reason
	}
	return addr.Finding{}
}

// blame adds to a reason the deployment and the variable that cause it.
func (s surroundings) blame(reason addr.Finding) addr.Finding {
	if reason.Code != addr.ValuesUnknown && reason.Code != addr.PrivateValues {
		return reason
	}
	var deployed, samples []*evaluation
	for _, e := range s.survey.reaching(s.dir) {
		switch {
		case e.standIn || e.Unreadable != nil:
		case e.Sample:
			samples = append(samples, e)
		default:
			deployed = append(deployed, e)
		}
	}
	// A sample is to blame only where no other deployment is.
	for _, e := range append(deployed, samples...) {
		for _, name := range slices.Sorted(slices.Values(s.inputs.variables[e.Root])) {
			input, set := e.Values[name]
			if reason.Code == addr.ValuesUnknown && !set && s.required(e.Root, name) {
				return s.unset(reason, e, name)
			}
			if reason.Code == addr.PrivateValues && input.Private {
				reason.Message += fmt.Sprintf(" That is so for var.%s in the deployment %s.", name, s.survey.run.title(e.Deployment))
				return reason
			}
		}
	}
	return reason
}

func (s surroundings) unset(reason addr.Finding, e *evaluation, variable string) addr.Finding {
	r := s.survey.run
	reason.Message += fmt.Sprintf(" Nothing sets var.%s in the deployment %s.", variable, r.title(e.Deployment))
	reason.Next = "List the deployments and their values in " + repo.SettingsFile + ", or pass --workspace with --var or --var-file."
	if files := s.tree.Unclaimed(variable); len(files) > 0 {
		file := r.rel(files[0])
		reason.Message += fmt.Sprintf(" %s sets it, but belongs to no root.", file)
		reason.Next = fmt.Sprintf("If the root is applied with %s, name the root and pass the file with --var-file, or list it in %s.", file, repo.SettingsFile)
	}
	return reason
}

// undecided reports a reason that may hold only because check starts no engine.
func (s surroundings) undecided(reason addr.Finding) bool {
	needsState := reason.Code == addr.StateUnavailable || reason.Code == addr.ValuesUnknown && s.inputs.data
	deferred := func(e *evaluation) bool { return e.State.Status == deploy.Deferred }
	return s.survey.run.offline && needsState && slices.ContainsFunc(s.survey.reaching(s.dir), deferred)
}
