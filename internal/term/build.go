package term

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfeach/tfeach/internal/addr"
)

// The names that count and for_each put in scope.
var (
	CountIndex = Builtin("count.index")
	EachKey    = Builtin("each.key")
	EachValue  = Builtin("each.value")
)

// Literal returns a constant.
func Literal(value cty.Value) *Term { return leaf(&Term{Op: OpLiteral, Value: value}) }

// Int returns a whole number.
func Int(n int) *Term { return Literal(cty.NumberIntVal(int64(n))) }

// String returns a string.
func String(text string) *Term { return Literal(cty.StringVal(text)) }

// Null returns null.
func Null() *Term { return Literal(cty.NullVal(cty.DynamicPseudoType)) }

// Variable returns var.NAME.
func Variable(name string) *Term { return leaf(&Term{Op: OpVariable, Name: name}) }

// Local returns local.NAME.
func Local(name string) *Term { return leaf(&Term{Op: OpLocal, Name: name}) }

// Block returns a reference to a whole block.
func Block(block addr.Block) *Term { return leaf(&Term{Op: OpBlock, Block: block}) }

// Builtin returns one of the engine's own names, such as path.module.
func Builtin(name string) *Term { return leaf(&Term{Op: OpBuiltin, Name: name}) }

// leaf seals a term that has no operands. It gets its syntax at once, so that goroutines can share it.
func leaf(t *Term) *Term {
	t.expr = t.compile()
	return sealed(t)
}

// Term returns a reference to the binder.
func (b *Binder) Term() *Term { return leaf(&Term{Op: OpBound, Binder: b}) }

// Attr returns t.NAME.
func (t *Term) Attr(name string) *Term {
	return sealed(&Term{Op: OpAttr, Name: name, Args: []*Term{t}})
}

// Index returns t[key].
func (t *Term) Index(key *Term) *Term { return sealed(&Term{Op: OpIndex, Args: []*Term{t, key}}) }

// Item is the element inside a splat.
var Item = leaf(&Term{Op: OpItem})

// Splat returns t[*], reading each, which is made of Item, from every element.
func (t *Term) Splat(each *Term) *Term { return sealed(&Term{Op: OpSplat, Args: []*Term{t, each}}) }

// Call returns a call of a function.
func Call(function string, args ...*Term) *Term {
	return sealed(&Term{Op: OpCall, Name: function, Args: args})
}

// Cond returns condition ? yes : no.
func Cond(condition, yes, no *Term) *Term {
	return sealed(&Term{Op: OpCond, Args: []*Term{condition, yes, no}})
}

// Binary returns an operator applied to two operands.
func Binary(left *Term, operator string, right *Term) *Term {
	return sealed(&Term{Op: OpBinary, Name: operator, Args: []*Term{left, right}})
}

var opposites = map[string]string{"==": "!=", "!=": "==", ">": "<=", ">=": "<", "<": ">=", "<=": ">"}

// Not returns the opposite of a condition, as a person would write it.
func Not(t *Term) *Term {
	switch {
	case t.Is(OpUnary):
		return t.Args[0]
	case t.IsBinary(">") && t.Args[0].Function() == "length" && t.Args[1].IsInt(0):
		return Binary(t.Args[0], "==", t.Args[1])
	case t.IsComparison():
		return Binary(t.Args[0], opposites[t.Name], t.Args[1])
	default:
		return sealed(&Term{Op: OpUnary, Name: "!", Args: []*Term{t}})
	}
}

// Tuple returns [items].
func Tuple(items ...*Term) *Term { return sealed(&Term{Op: OpTuple, Args: items}) }

// Object returns an object, from keys and values in turn.
func Object(items ...*Term) *Term { return sealed(&Term{Op: OpObject, Args: items}) }

// Template returns the parts joined into one string.
func Template(parts ...*Term) *Term {
	var flat []*Term
	for _, part := range parts {
		if part.Is(OpTemplate) && part.written == nil {
			flat = append(flat, part.Args...)
		} else {
			flat = append(flat, part)
		}
	}
	return sealed(&Term{Op: OpTemplate, Args: flat})
}

// For is the parts of a for expression. It makes an object if it has a Key.
type For struct {
	Counter, Element   *Binder
	In, Key, Value, If *Term
	// Group stands for the ... after the value.
	Group bool
}

// Term returns the for expression. It leaves out a counter that nothing reads.
func (f For) Term() *Term {
	if !Tuple(f.Key, f.Value, f.If).Reads(f.Counter) {
		f.Counter = nil
	}
	return sealed(&Term{Op: OpFor, Counter: f.Counter, Binder: f.Element, Spread: f.Group, Args: []*Term{f.In, f.Key, f.Value, f.If}})
}

// Bool returns true or false.
func Bool(truth bool) *Term { return Literal(cty.BoolVal(truth)) }
