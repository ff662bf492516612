package decide

import (
	"cmp"
	"slices"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/sets"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// Rows is a list with one element for each instance, and the key of an element.
type Rows struct {
	shape.Keyed
	// Chosen is the key that is taken, and Others the rest of the candidates, with their verdicts.
	Chosen *key.Key
	Others []*key.Key
	// Parts holds the keyed parts of a list that tfeach puts together.
	Parts []shape.Keyed
	// Numbered reports that the elements are the positions themselves.
	Numbered bool
	// Carried reports keys that travel with the list from somewhere else.
	Carried bool
}

// chooseRows takes the first list that gives every instance of every member a key.
func (g *group) chooseRows() {
	candidates := g.candidates()
	if len(candidates) == 0 && len(g.lead().Count.Measured) == 0 {
		reason := g.plainNumber()
		for _, d := range g.members {
			d.Ignored, d.Reason = reason.Code == addr.PlainNumber, reason
		}
		return
	}
	for _, d := range g.members {
		d.Reason = cmp.Or(g.Leave[d.Block], checkSyntax(d), checkOutputs(d), checkExpansions(d))
	}
	refusal := finding(addr.NoKey, "The count is computed from a length, and no list has one element for each instance.").
		WithNext("Build a list with one element for each instance, count by its length, and run tfeach again.")
	first := true
	for _, candidate := range candidates {
		rows := candidate()
		if rows == nil {
			continue
		}
		reason := g.adopt(rows)
		if reason.Code == "" {
			return
		}
		// What the block's own list lacks matters most.
		if first {
			refusal, first = reason, false
		}
	}
	if g.hindrance != "" && refusal.Code == addr.UnknownUntilApply {
		refusal.Message += " It is not made a map, since " + g.hindrance + "."
	}
	for _, d := range g.members {
		d.Reason = cmp.Or(d.Reason, refusal)
	}
}

// lead returns the member that the others read, or else the first.
func (g *group) lead() *Decision { return g.members[0] }

// adopt gives the rows to the members, if they suit all that are not left already.
func (g *group) adopt(rows *Rows) addr.Finding {
	rekeyings := map[*Decision]map[*eval.Scope]Rekeying{}
	for _, d := range g.members {
		if !d.Converted() {
			continue
		}
		if !d.canLoopOver(rows) {
			return finding(addr.NoKey, "%s loops over the elements of another list than the one that has the keys.", d.Block.Addr)
		}
		var reason addr.Finding
		if rekeyings[d], reason = rekey(d, rows); reason.Code != "" {
			return reason
		}
	}
	for d := range rekeyings {
		d.Rows, d.Rekeyings = rows, rekeyings[d]
		d.RestsOn = slices.Concat(rows.Origins(), rows.Chosen.Lists, []*term.Term{rows.Key, rows.Lone, rows.Limit, d.Filter()})
		if rows.Made != nil {
			d.RestsOn = append(d.RestsOn, rows.Term)
		}
		if d.ForEach != nil {
			d.RestsOn = append(d.RestsOn, d.ForEach.Old)
		}
		d.RestsOn = slices.DeleteFunc(d.RestsOn, func(t *term.Term) bool { return t == nil })
	}
	return addr.Finding{}
}

// canLoopOver reports that row.Element means the same in a for_each as it does in some rows, or is not read.
func (d *Decision) canLoopOver(rows *Rows) bool {
	f := d.ForEach
	if f == nil || f.Leader != nil || !term.Tuple(f.Old, f.Value, f.Filter).Holds(row.Element) {
		return true
	}
	unguarded, _ := facts.OrEmpty(f.List)
	return d.Module.Same(f.List, rows.Term) || d.Module.Same(unguarded, rows.Term)
}

// keyed chooses a key for a list.
func (g *group) keyed(list *shape.List) *Rows {
	rows := &Rows{Keyed: shape.Keyed{List: list, Iterator: g.iterator(list)}}
	keys := g.keysOf(rows)
	if g.hasSeparateNumber(list) && !g.choice.IsSet() {
		keys = []*key.Key{{Verdict: separateNumber(list), Unknown: keys[0].Unknown}}
	}
	rows.Chosen, rows.Others, rows.Key = keys[0], keys[1:], keys[0].Term
	return rows
}

func (g *group) keysOf(rows *Rows) []*key.Key {
	if rows.Made == nil {
		return g.narrowing(rows.List, func(s key.Subject) []*key.Key { return g.infer(s, g.choice) })
	}
	// The user's choice is of a field that each part has, or of one list of a product.
	product, areStrings := rows.Made.Locate != nil, true
	var fields, numbers []string
	for _, part := range rows.Made.Parts {
		if part.Numbers {
			rows.Parts, numbers = append(rows.Parts, shape.Keyed{List: part, Key: row.Element}), []string{"a number"}
			continue
		}
		inner := *g
		if product {
			inner.choice = key.Choice{}
		}
		keyed := inner.keyed(part)
		if !keyed.Chosen.Works() {
			return []*key.Key{keyed.Chosen}
		}
		rows.Parts, areStrings = append(rows.Parts, keyed.Keyed), areStrings && keyed.Chosen.IsString
		fields = append(fields, keyed.Chosen.Label(part))
	}
	list, joined := *rows.List, (*term.Term)(nil)
	list.Term, joined = rows.Made.Join(rows.Parts, nil)
	rows.List = &list
	return g.narrowing(rows.List, func(s key.Subject) []*key.Key {
		if product && g.choice.IsSet() {
			return []*key.Key{key.Chosen(s, g.choice)}
		}
		k := key.Test(s, joined, "It takes the key of each list that the count is made of.")
		k.IsString, k.Described = k.IsString || areStrings, sets.Enumerate(append(slices.Compact(fields), numbers...))
		return []*key.Key{k}
	})
}

// narrowing looks for a key in all scopes. One that holds only where the group has instances is second best, since a guard may be switched on.
func (g *group) narrowing(list *shape.List, search func(key.Subject) []*key.Key) []*key.Key {
	s := key.Subject{Module: g.module, List: list, Filter: g.filter(), Parallel: g.inStepWith(list), Scopes: g.module.Scopes}
	keys := search(s)
	s.Scopes = slices.DeleteFunc(slices.Clone(s.Scopes), func(scope *eval.Scope) bool {
		return !slices.ContainsFunc(g.members, func(d *Decision) bool { return !d.isOff(scope) })
	})
	if code := keys[0].Verdict.Code; (code == addr.DuplicateKeys || code == addr.NoKey) && len(s.Scopes) < len(g.module.Scopes) {
		if narrow := search(s); narrow[0].Works() {
			return narrow
		}
	}
	return keys
}

// filter returns the condition for an element to get an instance in any member, or nil if all may.
func (g *group) filter() *term.Term {
	filter := g.lead().Filter()
	if slices.ContainsFunc(g.members, func(d *Decision) bool { return !term.Equal(d.Filter(), filter) }) {
		return nil
	}
	return filter
}

func (g *group) infer(s key.Subject, choice key.Choice) []*key.Key {
	switch {
	case choice.IsSet():
		return []*key.Key{key.Chosen(s, choice)}
	case len(s.Scopes) < len(g.module.Scopes):
		return key.Infer(s)
	}
	// An element beyond a separate number gets an instance as soon as an earlier one is removed.
	if s.List.Limit != nil && len(g.lead().Count.Measured) == 0 {
		whole := s
		whole.List = s.List.CutTo(nil)
		if keys := g.infer(whole, choice); keys[0].Verdict.Code == addr.DuplicateKeys {
			return keys
		}
	}
	subject := []*term.Term{g.module.Canonical(s.List.Elements()), s.List.Map, s.Filter}
	for _, r := range s.Parallel {
		subject = append(subject, r.Value().Term, term.String(r.Label()))
	}
	return g.modules[g.module].keys.Once(term.Tuple(subject...), func() []*key.Key { return key.Infer(s) })
}

// iterator names one element: as the user does, after the list, or after what it is given to.
func (g *group) iterator(list *shape.List) string {
	lead := g.lead()
	if f := lead.ForEach; f != nil && f.Iterator != "" && f.List == list.Written {
		return f.Iterator
	}
	roles, block := g.module.Roles(list.Origins()[0]), lead.Block.Addr
	others := slices.Concat(roles, []string{words.OfBlock(block, false)})
	// A list that is not named in the plural, such as az, may still say what it holds.
	if name := words.NameOf(list.Origins()[0]); words.MeaningOf(name).Role == words.Qualifying {
		others = slices.Insert(others, len(roles), name)
	}
	// The subnets in a list of ranges are not the subnets that the block makes of them.
	if noun := list.Noun(others...); len(roles) == 0 || noun != words.Last(words.Noun(block)) || !list.IsPlain() {
		return noun
	}
	return words.Iterator(words.Plural(roles[0]), roles[0])
}

// KeyIsElement reports that each.key is the element itself.
func (r *Rows) KeyIsElement() bool { return r.Key == row.Element && r.Chosen.IsString && r.Lone == nil }

// keyAt returns the key of the instance for an element.
func (r *Rows) keyAt(element *term.Term) *term.Term { return r.Key.Substitute(row.Element, element) }
