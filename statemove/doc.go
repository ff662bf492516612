// Package statemove gets deployed instances from their old keys to their new ones.
//
// It reads a state (Parse), decides which stored instance each key declares
// (Match), checks moves as the engine would (Validate), and carries them out in
// one of three ways: moved blocks (Blocks), a script of state mv commands
// (Script), or an edit of the state itself (Edit).
//
// Script and Edit make their moves one after another. Moves inside a module
// instance come first, under the instance's old key, and the move of the module
// call follows them. Moved blocks go the other way: the call moves first, and
// the blocks inside it name its new key, since the old one can form a cycle
// with the module's own moved blocks.
//
// No error or result of this package quotes a stored value.
package statemove
