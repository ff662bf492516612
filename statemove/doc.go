// Package statemove gets deployed instances from their old keys to their new ones.
//
// It reads a state (Parse), decides which stored instance each key declares
// (Match), checks moves as the engine would (Validate), and carries them out in
// one of three ways: moved blocks (Blocks), a script of state mv commands
// (Script), or an edit of the state itself (Edit).
//
// A deployment's moves are an ordered list that is valid both as moved blocks
// and as successive state mv commands. Moves inside a module instance come
// first, under the instance's old key, and the move of the module call follows
// them: the engine rejects a single block that changes both keys as cyclic once
// the call moves too.
//
// No error or result of this package quotes a stored value.
package statemove
