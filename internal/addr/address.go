package addr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

// Mode is the kind of a block that can be repeated.
type Mode uint8

// The kinds of block that take count and for_each.
const (
	Managed Mode = iota
	Data
	Ephemeral
	Call
)

// Block names a resource, data source or module call inside its module.
// A module call has no Type.
type Block struct {
	Mode       Mode
	Type, Name string
}

func (b Block) String() string {
	switch b.Mode {
	case Data:
		return "data." + b.Type + "." + b.Name
	case Ephemeral:
		return "ephemeral." + b.Type + "." + b.Name
	case Call:
		return "module." + b.Name
	default:
		return b.Type + "." + b.Name
	}
}

// HasState reports whether the block's instances need moves when their keys change.
func (b Block) HasState() bool { return b.Mode == Managed || b.Mode == Call }

// Step is one instance of a module call.
type Step struct {
	Name string
	Key  Key
}

// Call returns the module call that the step is an instance of.
func (s Step) Call() Block { return Block{Mode: Call, Name: s.Name} }

// Module is the path from the root to a module instance. The root's is empty.
type Module []Step

func (m Module) String() string {
	parts := make([]string, len(m))
	for i, step := range m {
		parts[i] = "module." + step.Name + step.Key.String()
	}
	return strings.Join(parts, ".")
}

// Child returns the path of a module instance that m calls.
func (m Module) Child(name string, key Key) Module {
	return append(slices.Clip(m), Step{name, key})
}

// WithoutKeys returns the path of the calls, whatever their instances.
func (m Module) WithoutKeys() Module {
	calls := make(Module, len(m))
	for i, step := range m {
		calls[i].Name = step.Name
	}
	return calls
}

// Instance is the full address of one instance of a block. With no Key it also
// names the block as a whole, as it does in a moved block.
type Instance struct {
	Module Module
	Block  Block
	Key    Key
}

func (i Instance) String() string {
	local := i.Block.String() + i.Key.String()
	if len(i.Module) == 0 {
		return local
	}
	return i.Module.String() + "." + local
}

// WithKey returns another instance of the same block.
func (i Instance) WithKey(key Key) Instance {
	i.Key = key
	return i
}

// WithoutKeys returns the address of the block, whatever its instances and those of the calls above it.
func (i Instance) WithoutKeys() Instance {
	return Instance{Module: i.Module.WithoutKeys(), Block: i.Block}
}

// Move says that the object at From is the one that To declares.
type Move struct{ From, To Instance }

// Parse reads an address as the engine prints it.
func Parse(text string) (Instance, error) {
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if instance, ok := FromTraversal(traversal); ok && !diags.HasErrors() {
		return instance, nil
	}
	return Instance{}, fmt.Errorf("%q is not the address of a resource or module call", text)
}

// FromTraversal reads the address in a moved or import block.
func FromTraversal(traversal hcl.Traversal) (Instance, bool) {
	var module Module
	for {
		block, length := BlockOf(traversal)
		if length == 0 {
			return Instance{}, false
		}
		traversal = traversal[length:]
		var key Key
		if len(traversal) > 0 {
			if index, ok := traversal[0].(hcl.TraverseIndex); ok {
				if key, ok = KeyOf(index.Key); !ok {
					return Instance{}, false
				}
				traversal = traversal[1:]
			}
		}
		if len(traversal) == 0 {
			return Instance{module, block, key}, true
		}
		if block.Mode != Call {
			return Instance{}, false
		}
		module = module.Child(block.Name, key)
	}
}

// BlockOf returns the block that a reference starts with, and the number of
// steps that name it. That number is 0 for var.x, local.x and the like.
func BlockOf(traversal hcl.Traversal) (Block, int) {
	first, second, third := StepName(traversal, 0), StepName(traversal, 1), StepName(traversal, 2)
	if first == "" || second == "" {
		return Block{}, 0
	}
	mode := Managed
	switch first {
	case "var", "local", "count", "each", "self", "path", "terraform", "tofu":
		return Block{}, 0
	case "module":
		return Block{Mode: Call, Name: second}, 2
	case "data":
		mode = Data
	case "ephemeral":
		mode = Ephemeral
	case "resource":
	default:
		return Block{Type: first, Name: second}, 2
	}
	if third == "" {
		return Block{}, 0
	}
	return Block{mode, second, third}, 3
}

// StepName returns the name at step i of a reference, or "" if it has none there.
func StepName(traversal hcl.Traversal, i int) string {
	if i >= len(traversal) {
		return ""
	}
	switch step := traversal[i].(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	default:
		return ""
	}
}

// KeyOf returns the key that a known string or whole number stands for.
func KeyOf(value cty.Value) (Key, bool) {
	if !value.IsKnown() || value.IsNull() || value.IsMarked() {
		return Key{}, false
	}
	if value.Type() == cty.String {
		return StringKey(value.AsString()), true
	}
	var index int
	if err := gocty.FromCtyValue(value, &index); err != nil {
		return Key{}, false
	}
	return IntKey(index), true
}
