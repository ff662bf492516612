package eval

import "errors"

// Limits on evaluation.
const (
	// MaxInstances is the most instances that one block may have in one module instance.
	MaxInstances = 100_000
	// MaxDeploymentInstances is the most that are evaluated in one deployment.
	MaxDeploymentInstances = 2_000_000
	// MaxSteps is the most elements that for expressions, or one setproduct, go through for one value.
	MaxSteps = 3_000_000
	// MaxDepth bounds the nesting of expressions through locals, variables and outputs, and with it the stack.
	MaxDepth = 20_000
)

// The errors of an evaluation that is past a limit.
var (
	ErrTooManyInstances = errors.New("too many instances")
	ErrTooDeep          = errors.New("chain of references too long")
)

// pastLimit reports an error that the engine would not have, so that try must not catch it.
func pastLimit(err error) bool {
	return errors.Is(err, ErrTooManyInstances) || errors.Is(err, ErrTooDeep)
}
