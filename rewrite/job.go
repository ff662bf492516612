package rewrite

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/config"
	"github.com/tfeach/tfeach/internal/eval"
)

// origin is how a block is repeated today.
type origin uint8

const (
	counted origin = iota
	// positional is a for_each whose keys are positions.
	positional
	// broken is a for_each over a list.
	broken
)

// job is the conversion of one block.
type job struct {
	*Outcome
	unit    *unit
	origin  origin
	started bool
	done    bool
	wanted  []string

	// scopes holds the instances of the module that the conversion must suit.
	scopes []*eval.Scope

	shape *shape
	uses  []use
	// loop is the for expression behind a positional or broken for_each, if it has one.
	loop *loop
	// follows is the block keyed by position that this one's for_each is.
	follows *config.Block

	source *source
	choice choice
	// treatments is parallel to uses.
	treatments []treatment
	// listed reports that generated code reads the local with its ordered instances.
	listed bool
	// pins holds the frozen position of each key, under --positions pin.
	pins map[addr.Key]int
}

func (u *unit) newJob(block *config.Block) *job {
	j := &job{Outcome: &Outcome{ID: BlockID{u.Dir, block.Addr}, Block: block}, unit: u, wanted: block.Key}
	if wanted, ok := u.plan.Keys[j.ID]; ok {
		j.wanted = wanted
	}
	switch {
	case block.Count != nil:
		j.shape = u.shapeOf(block.Count.Expr)
	case block.ForEach == nil || !j.readForEach():
		return nil
	}
	return j
}

// converted returns the block's job if the block is converted, deciding that first if need be.
func (u *unit) converted(block *config.Block) *job {
	j := u.jobs[block]
	if j == nil {
		return nil
	}
	if !j.started {
		j.started = true
		j.Reason = j.decide()
		if j.done = true; !j.Converted() {
			j.Notes, j.Rekeyings, j.Key, j.Why = nil, nil, "", ""
		}
	}
	if !j.done || !j.Converted() {
		return nil
	}
	return j
}

func finding(code addr.Reason, format string, args ...any) addr.Finding {
	return addr.Finding{Code: code, Message: fmt.Sprintf(format, args...)}
}

// firstReason runs checks in order, up to the first that gives a reason.
func firstReason(checks ...func() addr.Finding) addr.Finding {
	for _, check := range checks {
		if reason := check(); reason.Code != "" {
			return reason
		}
	}
	return addr.Finding{}
}

// decide returns the reason to leave the block, or fills in how to convert it.
func (j *job) decide() addr.Finding {
	if reason := j.checkWanted(); reason.Code != "" {
		j.Ignored = true
		return reason
	}
	j.scopes = slices.DeleteFunc(slices.Clone(j.unit.Scopes), j.neverPlans)
	return firstReason(
		func() addr.Finding { return j.unit.plan.blocked[j.ID] },
		j.checkSyntax,
		func() addr.Finding { return j.veto(j.shape.lists()) },
		j.checkExpansions,
		j.checkLone,
		j.chooseKey,
		j.checkSeparateNumber,
		func() addr.Finding { return j.veto(j.basis()) },
		j.checkSecrecy,
		j.treatUses,
		j.checkTriggers,
		j.checkMentions,
	)
}

// checkWanted gives the reason that a block needs no conversion, or is ruled out.
func (j *job) checkWanted() addr.Finding {
	u := j.unit
	if j.shape.isToggle() {
		return finding(addr.Toggle, "The count is 0 or 1.")
	}
	if u.plan.Excluded != nil {
		if reason, excluded := u.plan.Excluded(j.ID); excluded {
			return reason
		}
	}
	if j.Block.Ignore {
		return finding(addr.Excluded, "A tfeach:ignore comment rules it out.")
	}
	if j.origin != broken {
		j.uses = u.usesOf(j.Block)
	}
	if len(j.shape.lists()) > 0 || len(j.sources()) > 0 || u.plan.Numbered && j.numberedSource() != nil {
		return addr.Finding{}
	}
	reason := finding(addr.PlainNumber, "The count is a number with no list that identifies the instances.")
	if u.plan.Numbered {
		reason.Message = "The count is a number, and no argument names an instance by its position."
		reason.Next = "Name the argument with --key ADDRESS=ARGUMENT, or keep count."
	}
	return reason
}

func (j *job) checkSyntax() addr.Finding {
	if slices.ContainsFunc(j.Block.Parts, func(part config.Part) bool { return part.File.JSON }) {
		return finding(addr.JSONSyntax, "The block is in a JSON file.")
	}
	if j.Block.Attrs["count"] != nil && j.Block.Attrs["for_each"] != nil {
		return finding(addr.RestrictedReference, "The block and its override have count and for_each between them.")
	}
	return addr.Finding{}
}

func (j *job) veto(basis []expression) addr.Finding {
	if veto := j.unit.plan.Veto; veto != nil {
		if reason, vetoed := veto(j.ID, basis); vetoed {
			return reason
		}
	}
	return addr.Finding{}
}

// basis returns the expressions that decide the keys and their order.
func (j *job) basis() []expression {
	basis := slices.Clone(j.source.origins)
	if j.source.made {
		basis = append(basis, j.source.list.expr)
	}
	if j.source.fixed != nil && len(j.source.origins) == 0 {
		basis = append(basis, parse(j.choice.text("0")).expr)
	}
	return basis
}

// isOff reports that the block has no instances in a scope.
func (j *job) isOff(scope *eval.Scope) bool {
	expansion := scope.Expand(j.Block)
	return expansion.Known && len(expansion.Instances) == 0
}

// mayLack reports that the keys need not be known in a scope: no state depends on
// them there, or the user has said that callers make their own moves.
func (j *job) mayLack(scope *eval.Scope) bool {
	d := scope.Deployment()
	return j.unit.Unseen && (d == nil || j.unit.plan.NoState || d.StateFile == "" && !d.Remote)
}

// neverPlans reports an example in which a guard is unknown until apply, so that count does not plan either.
func (j *job) neverPlans(scope *eval.Scope) bool {
	return isSample(scope) && slices.ContainsFunc(j.shape.guards, func(g guard) bool {
		value, _ := scope.Eval(g.expr, eval.Instance{})
		symbol, unknown := eval.SymbolOf(value)
		return unknown && symbol.Cause == eval.UntilApply
	})
}

func isSample(scope *eval.Scope) bool { return scope.Deployment() != nil && scope.Deployment().Sample }

func (j *job) checkExpansions() addr.Finding {
	if len(j.unit.Scopes) == 0 && !j.unit.Unseen {
		return finding(addr.ValuesUnknown, "No deployment has an instance of the module, so there are no values to choose a key by.")
	}
	for _, scope := range j.scopes {
		switch expansion := scope.Expand(j.Block); {
		case errors.Is(expansion.Err, eval.ErrTooManyInstances):
			return finding(addr.TooManyInstances, "The block has more than %d instances, or its deployment more than %d.", eval.MaxInstances, eval.MaxDeploymentInstances)
		case expansion.Err != nil && !j.mayLack(scope):
			return finding(addr.BrokenModule, "Its instances cannot be evaluated: %s.", expansion.Err)
		case expansion.Symbol != nil:
			if reason := j.unknown(scope, "The number of instances", expansion.Symbol); reason.Code != "" {
				return reason
			}
		}
	}
	return addr.Finding{}
}

// unknown gives the reason that an unknown value is to leave the block, if it is one.
func (j *job) unknown(scope *eval.Scope, what string, symbol *eval.Symbol) addr.Finding {
	switch {
	case symbol.Cause == eval.UntilApply:
		return finding(addr.UnknownUntilApply, "%s is not known until apply, because of %s.", what, symbol.Origin)
	case j.mayLack(scope):
		return addr.Finding{}
	default:
		return finding(addr.ValuesUnknown, "%s rests on %s, which tfeach cannot see.", what, symbol.Origin)
	}
}

func (j *job) checkLone() addr.Finding {
	if !j.shape.isLone(nil) {
		return addr.Finding{}
	}
	if j.unit.Unseen {
		return finding(addr.LoneInstance, "A caller can run the block as one instance for the whole list.")
	}
	if slices.ContainsFunc(j.unit.Scopes, func(scope *eval.Scope) bool { return !isSample(scope) && !j.isOff(scope) && j.shape.isLone(scope) }) {
		return finding(addr.LoneInstance, "A deployment runs the block as one instance for the whole list.")
	}
	return addr.Finding{}
}

// chooseKey takes the first source that gives a key for every instance.
func (j *job) chooseKey() addr.Finding {
	sources := j.sources()
	if numbered := j.numberedSource(); j.unit.plan.Numbered && numbered != nil && len(j.shape.lists()) == 0 {
		sources = append(sources, numbered)
	}
	if len(j.wanted) == 1 && j.origin == counted {
		sources = append(j.namedSources(j.wanted[0]), sources...)
	}
	var first addr.Finding
	for _, s := range sources {
		j.source, j.choice = s, j.keyFor(s)
		reason := j.rekey()
		if reason.Code == "" {
			j.Key, j.Why = j.choice.label(s.iterator), j.choice.why
			return reason
		}
		// What the family's list lacks matters less than what the block's own does.
		if first.Code == "" && (s.fixed == nil || s == sources[len(sources)-1]) {
			first = reason
		}
	}
	if j.follows != nil && len(sources) == 0 {
		return finding(addr.PositionDependent, "It takes its keys from %s, which stays keyed by position.", j.follows.Addr)
	}
	if first.Code == "" {
		return finding(addr.NoKey, "The count is computed from a length, and no list has an element for each instance.")
	}
	return first
}

// checkSeparateNumber leaves a number beside a list that no value shows to be known when callers plan.
// People wrote such numbers for lists that are not.
func (j *job) checkSeparateNumber() addr.Finding {
	if !j.unit.Unseen || j.shape.kind != number || j.isNumbered() ||
		j.mostInstances() > 0 && !slices.Contains(wordsOf(j.source.name()), "computed") {
		return addr.Finding{}
	}
	reason := finding(addr.ValuesUnknown, "A separate number lets callers pass elements of %s that are unknown until apply, and their values are out of sight.", j.source.name())
	reason.Next = "Take a map with fixed keys in place of the list and the number."
	return reason
}

// namedSources returns the list that the block reads by position and --key names.
func (j *job) namedSources(name string) []*source {
	for _, use := range j.uses {
		if r := use.read; r != nil && r.direct && r.shared() && (j.shape.kind != length || j.unit.identity(r.list) != j.unit.identity(j.shape.list)) {
			if s := j.listSource(j.unit.code(r.list)); s.answersTo(name) {
				return []*source{s.cutTo(j.shape.size)}
			}
		}
	}
	return nil
}

// rekey pairs each instance with its key, in every scope.
func (j *job) rekey() addr.Finding {
	u, key := j.unit, j.choice
	for _, scope := range j.scopes {
		if symbol := key.gaps[scope]; symbol != nil && (!j.isOff(scope) || u.Unseen && symbol.Cause == eval.UntilApply) {
			if reason := j.unknown(scope, capital(j.source.name()), symbol); reason.Code != "" {
				return reason
			}
		}
	}
	if key.reason.Code != "" {
		return key.reason
	}
	j.Rekeyings = map[*eval.Scope]Rekeying{}
	for _, scope := range j.scopes {
		expansion := scope.Expand(j.Block)
		keys, known := key.keys[scope]
		switch {
		case j.isOff(scope):
			j.Rekeyings[scope] = Rekeying{}
		case known && expansion.Known:
			rekeying, ok := j.pair(expansion.Instances, keys)
			if !ok {
				return finding(addr.NoKey, "%s does not have one element for each instance.", capital(j.source.name()))
			}
			j.Rekeyings[scope] = rekeying
		case j.mayLack(scope) && (key.origin != "" || key.gaps[scope] != nil || !expansion.Known):
		case key.origin != "":
			return finding(addr.ValuesUnknown, "The keys rest on %s, which tfeach cannot see.", key.origin)
		default:
			return finding(addr.NoKey, "%s does not have one element for each instance.", capital(j.source.name()))
		}
	}
	return addr.Finding{}
}

func (j *job) pair(instances []eval.Instance, keys []addr.Key) (Rekeying, bool) {
	switch j.origin {
	case broken:
		return Rekeying{New: keys}, true
	case positional:
		return pairPositions(instances, keys)
	default:
		old := make([]addr.Key, len(instances))
		for i, instance := range instances {
			old[i] = instance.Key
		}
		return Rekeying{old, keys}, len(old) == len(keys)
	}
}

func capital(text string) string {
	if text == "the list" {
		return "The list"
	}
	return text
}

func (j *job) noteMovesNeeded() {
	j.note(finding(addr.MovesNeeded, "Callers out of sight must run tfeach moves after they upgrade. Each key must be known when they plan."))
	for _, scope := range j.scopes {
		d := scope.Deployment()
		if _, known := j.Rekeyings[scope]; !known && d != nil && (d.Remote || d.StateFile != "") {
			root, _ := filepath.Rel(j.unit.Dir, d.Dir)
			j.note(finding(addr.MovesNeeded, "The root %s gets no moves, since its values are out of sight. Run tfeach moves there before its next apply.", filepath.ToSlash(root)))
		}
	}
}

func (j *job) checkSecrecy() addr.Finding {
	u := j.unit
	for _, g := range j.shape.guards {
		if slices.ContainsFunc(u.values(g.expr), func(v cty.Value) bool { return v.HasMark(addr.Sensitive) }) {
			return finding(addr.SensitiveKey, "A condition of the count is sensitive, which for_each does not allow.")
		}
	}
	for name := range u.reach(parse(guarded(j.shape.guards, j.source.elements(j.source.list.text), "[]")).expr) {
		if variable := u.variableNamed(name); u.Unseen && variable != nil && variable.Sensitive {
			return finding(addr.SensitiveKey, "The instances rest on %s, which is sensitive.", name)
		}
	}
	published := j.Block.Addr.HasState() && j.origin != broken || u.plan.Positions == Pin
	if j.choice.private && published && !u.plan.PublishValues {
		return finding(addr.PrivateValues, "The keys from %s come from the environment, or from a file that is kept out of git.", j.source.name())
	}
	if u.Unseen && j.Block.Addr.HasState() && j.origin != broken {
		j.noteMovesNeeded()
	}
	return addr.Finding{}
}
