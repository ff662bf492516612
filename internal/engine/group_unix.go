//go:build unix

package engine

import "syscall"

// ownProcessGroup keeps a Ctrl-C at the terminal from reaching a child.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
