package trial

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/eval"
)

// another makes up the nth new element of a list, modelled on the one at a position.
func another(entries []entry, at, n int) entry {
	model := entries[at]
	if model.key != "" {
		// The key tells it apart, and any setting that is changed might not be valid.
		return entry{newText(model.key, n), model.value}
	}
	peers := make([]cty.Value, len(entries))
	for i, entry := range entries {
		peers[i] = entry.value
	}
	return entry{value: unlike(model.value, peers, n)}
}

// unlike returns a value that is like the model, and equal to none of its peers.
func unlike(model cty.Value, peers []cty.Value, n int) cty.Value {
	plain, marks := model.Unmark()
	if _, unknown := eval.SymbolOf(plain); unknown {
		return eval.Unlike(model, n)
	}
	if eval.IsCollection(plain) {
		return unlikeRecord(plain, peers, n).WithMarks(marks)
	}
	text, _, ok := eval.AsString(plain)
	if !ok || plain.Type() == cty.Bool {
		return model
	}
	taken := map[string]bool{}
	for _, peer := range peers {
		other, _, _ := eval.AsString(peer)
		taken[other] = true
	}
	// The step leaves room for the other new elements of the same trial.
	for taken[newText(text, n)] {
		n += 5
	}
	if number, err := cty.ParseNumberVal(newText(text, n)); err == nil && plain.Type() == cty.Number {
		return number.WithMarks(marks)
	}
	return cty.StringVal(newText(text, n)).WithMarks(marks)
}

// unlikeRecord changes the fields in which the peers differ most. The rest may be
// settings, which a module looks up in a table that has no line for a new value.
func unlikeRecord(model cty.Value, peers []cty.Value, n int) cty.Value {
	fields := entriesOf(model)
	columns, spread := make([][]cty.Value, len(fields)), make([]int, len(fields))
	for i, field := range fields {
		distinct := map[uint64]bool{}
		for _, peer := range peers {
			if value, ok := fieldOf(peer, i, field.key); ok {
				columns[i], distinct[eval.Digest(value)] = append(columns[i], value), true
			}
		}
		if field.value.Type() != cty.Bool && !field.value.IsNull() {
			spread[i] = len(distinct)
		}
	}
	for i, field := range fields {
		if spread[i] == slices.Max(spread) {
			fields[i].value = unlike(field.value, columns[i], n)
		}
	}
	return collectionOf(model, fields)
}

// fieldOf returns a record's field, which has a name in a map and a position in a list.
func fieldOf(record cty.Value, position int, name string) (cty.Value, bool) {
	record, _ = record.Unmark()
	switch ty := record.Type(); {
	case !eval.IsCollection(record) || ty.IsSetType():
		return record, true
	case ty.IsObjectType() && ty.HasAttribute(name):
		return record.GetAttr(name), true
	case ty.IsMapType() && record.HasIndex(cty.StringVal(name)).True():
		return record.Index(cty.StringVal(name)), true
	case eval.IsSequence(record) && position < record.LengthInt():
		return record.Index(cty.NumberIntVal(int64(position))), true
	default:
		return cty.NilVal, false
	}
}

// newText returns the nth variant of a text. A number, address or range stays
// one, and anything else sorts just after the text, so that no other changes its rank.
func newText(text string, n int) string {
	if number, err := cty.ParseNumberVal(text); err == nil {
		if next := number.Add(cty.NumberIntVal(int64(n))); next.GreaterThan(number).True() {
			return next.AsBigFloat().Text('f', -1)
		}
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return netip.PrefixFrom(advance(prefix.Addr(), n), prefix.Bits()).String()
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return advance(address, n).String()
	}
	return fmt.Sprintf("%s-new%d", text, n)
}

// advance adds n to the two leading bytes of an address, which all but the widest ranges keep.
func advance(address netip.Addr, n int) netip.Addr {
	bytes := address.AsSlice()
	sum := int(bytes[0]) + n
	bytes[0], bytes[1] = byte(sum), bytes[1]+byte(sum>>8)
	address, _ = netip.AddrFromSlice(bytes)
	return address
}
