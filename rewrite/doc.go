// Package rewrite turns count into keyed for_each. It does no I/O: given
// modules that are evaluated in every deployment, it returns byte edits and
// each instance's old and new key.
//
// # One lowering
//
// A count is read, through locals, as guards and a number (shape.go). A source
// is a list that has one element for each instance wherever the guards hold
// (source.go, measure.go), and a key is an expression over one element that is known,
// public and unique in every scope (key.go). Then
//
//	for_each = GUARDS ? { for i, e in SOURCE : KEY => i } : {}
//
// has the same instances as the count did, and each.value is what count.index
// was. So replacing the one by the other changes no argument, whatever the
// block does with its position. The conditional cannot convert a type, since
// all its values are numbers, and it protects a list that is null.
//
// Every other form (form.go) is this one with a part left out, under a
// condition that makes the two equal: each.value can hold the element where
// only the element is read, and a sibling can be read by key where both blocks
// make their keys from one source in one way (treatment.go).
//
// A reference to the whole block reads the instances in the order of the source,
// which is their old order (reference.go). Where the engine takes only an
// address, the key is written out or the block is left (restricted.go).
//
// None of this is trusted: the caller evaluates the result again and compares.
package rewrite
