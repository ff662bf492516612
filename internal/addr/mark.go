package addr

// Mark is a cty mark that says why a value must stay out of keys and reports.
type Mark uint8

const (
	// Sensitive marks a value that the engine treats as sensitive or ephemeral.
	Sensitive Mark = iota + 1
	// Private marks a value from the environment, or from a git-ignored or encrypted file.
	Private
)
