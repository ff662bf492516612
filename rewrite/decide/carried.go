package decide

import (
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/eval"
	"github.com/tfeach/tfeach/internal/flow"
	"github.com/tfeach/tfeach/internal/term"
	"github.com/tfeach/tfeach/rewrite/carry"
	"github.com/tfeach/tfeach/rewrite/facts"
	"github.com/tfeach/tfeach/rewrite/key"
	"github.com/tfeach/tfeach/rewrite/loop"
	"github.com/tfeach/tfeach/rewrite/row"
	"github.com/tfeach/tfeach/rewrite/shape"
	"github.com/tfeach/tfeach/rewrite/words"
)

// view returns the keys of a converted loop, for the lists that are made of its instances. It returns nil for any other.
func (d *Decision) view() *carry.View {
	if !d.Converted() || d.ForEach != nil {
		return nil
	}
	v := &carry.View{
		Keys:  d.Count.Guards.Around(d.Rows.TextKeys(), term.Tuple()),
		Known: map[*eval.Scope][]addr.Key{}, Private: d.Rows.Chosen.Private, By: d.Rows.By(), Fields: d.Rows.Chosen.Fields,
		Described: d.Rows.described(),
	}
	for scope, rekeying := range d.Rekeyings {
		v.Known[scope] = rekeying.New
	}
	return v
}

// described says what the keys are to the callers of a module.
func (r *Rows) described() string {
	switch {
	case r.Carried:
		return "the keys of " + facts.Describe(r.Written)
	case r.Chosen.Described != "":
		return r.Chosen.Described
	case r.Key != row.Element || r.Made != nil || !r.Written.IsReference():
		return ""
	case r.Map != nil:
		return "the keys of " + facts.Describe(r.Written)
	default:
		return "the elements of " + facts.Describe(r.Written)
	}
}

// TextKeys returns the keys in order, as strings.
func (r *Rows) TextKeys() *term.Term {
	keyed := r.Keyed
	if !r.Chosen.IsString {
		keyed.Key = term.Call("tostring", r.Key)
	}
	return keyed.Keys()
}

// By names the keys, as in subnet_ids_by_zone.
func (r *Rows) By() string {
	switch fields := r.Chosen.Fields; {
	case len(fields) == 1 && len(words.Split(fields[0])) > 0:
		return words.Last(strings.TrimSuffix(fields[0], "_block"))
	case r.Key == row.Element && r.Made == nil && r.Lone == nil:
		return r.Iterator
	default:
		return "key"
	}
}

// carried returns rows for a list whose own elements are no keys, by the keys of what they belong to.
func (g *group) carried(list *shape.List) *Rows {
	own := g.keyed(list).Chosen
	if g.choice.IsSet() || list.Lone != nil || !awaitsApply(own) {
		return nil
	}
	if g.hindrance = g.keepsList(list); g.hindrance != "" {
		return nil
	}
	v := g.carrier.View(g.module.Module, list.Written, g.readsOnlyByRow(list.Written))
	if v == nil {
		return nil
	}
	chosen := &key.Key{
		Term: row.Element, IsString: true, Names: true, Private: v.Private, Described: "the names of " + facts.Describe(list.Written),
		Why:  "Each element takes the name of what it belongs to.",
		Rows: map[*eval.Scope][]key.Row{}, Unknown: own.Unknown,
	}
	for scope, keys := range v.Known {
		chosen.Rows[scope] = make([]key.Row, len(keys))
		for i, k := range keys {
			chosen.Rows[scope][i] = key.Row{Position: i, Key: k}
		}
	}
	// A separate number must be the list's length, which pairing the instances with their keys shows.
	carried := &shape.List{Term: term.Call("keys", v.Map), Written: list.Written, Map: v.Map}
	if need := g.orderNeed(list.Written); need != "" && (v.Keys != nil || !v.IsSorted()) {
		if v.Keys == nil {
			g.hindrance = need
			return nil
		}
		carried = &shape.List{Term: v.Keys, Written: list.Written}
	}
	return &Rows{Keyed: shape.Keyed{List: carried, Key: row.Element, Iterator: "key"}, Chosen: chosen, Carried: true}
}

// awaitsApply reports that a list is no source of keys because it is unknown until apply, for some caller.
func awaitsApply(own *key.Key) bool {
	for _, symbol := range own.Unknown {
		if symbol != nil && symbol.Cause == eval.UntilApply {
			return true
		}
	}
	return own.Verdict.Code == addr.UnknownUntilApply
}

// readsOnlyByRow returns the test for an argument of a member that takes from a list only the instance's own element.
func (g *group) readsOnlyByRow(list *term.Term) carry.Readers {
	return func(a *flow.Argument) bool {
		i := slices.IndexFunc(g.members, func(d *Decision) bool { return d.Block == a.Owner })
		if i < 0 || a.Place == flow.Repetition {
			return i >= 0
		}
		rest := a.Term().Substitute(term.CountIndex, row.Position).Replace(func(part *term.Term) *term.Term {
			if slices.ContainsFunc(g.members[i].Reads, func(r *loop.Read) bool { return term.Equal(r.Term, part) && g.isOwn(r, list) }) {
				return term.Null()
			}
			return nil
		})
		return !g.module.Canonical(rest).Holds(g.module.Canonical(list))
	}
}

func (g *group) isOwn(r *loop.Read, list *term.Term) bool {
	_, projected := g.module.ProjectionOf(r.List, list)
	return projected && r.Index == row.Position
}

const (
	readsAnotherList = "the block reads another list at the same position"
	usesPosition     = "the block uses the position"
)

// orderNeed says what depends on the order of the group's instances, which a map would not keep. It returns "" if nothing does.
func (g *group) orderNeed(list *term.Term) string {
	if g.readsOtherLists(list) {
		return readsAnotherList
	}
	for _, d := range g.members {
		if g.Positions != Pin && usesPositionAsData(d) {
			return usesPosition
		}
		if at := g.readerInOrder(term.Block(d.Block.Addr)); at != nil {
			return "the order of the instances is read (" + loop.Where(at) + ")"
		}
	}
	return ""
}

// readsOtherLists reports that a member takes an element by position from a list that will not have the keys.
// One that is handed out gets a table, which an unknown caller would lack.
func (g *group) readsOtherLists(list *term.Term) bool {
	return slices.ContainsFunc(g.members, func(d *Decision) bool {
		return slices.ContainsFunc(d.Reads, func(r *loop.Read) bool {
			members, _ := g.module.Members(r)
			return !g.isOwn(r, list) && !g.hasAll(members) && (g.module.Open || !d.HandsOut(r))
		})
	})
}

func (g *group) hasAll(members []loop.Member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m loop.Member) bool {
		return !slices.ContainsFunc(g.members, func(d *Decision) bool { return d.Loop == m.Loop })
	})
}

func usesPositionAsData(d *Decision) bool {
	positions := 0
	for _, body := range d.Body {
		for part := range body.Term.All() {
			if part == row.Position {
				positions++
			}
		}
	}
	return positions > len(d.Reads)
}

// readerInOrder returns an argument through which a block or a local reaches a resource or a root's output as a list, or nil.
func (g *group) readerInOrder(name *term.Term) (reader *flow.Argument) {
	for _, at := range loop.Mentions(g.module.Module.Module, name) {
		switch local := at.Defines(); {
		case reader != nil || !at.Place.TakesValue() || at.IsMeasured():
		case g.module.Definition(local) != nil:
			reader = g.readerInOrder(local)
		case at.Top.Type == "output":
			if loop.IsOutputRead(g.module.Module, at.Top.Labels[0]) {
				reader = at.Argument
			}
		case !g.readsOnlyByRow(name)(at.Argument):
			reader = at.Argument
		}
	}
	return reader
}
