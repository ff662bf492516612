package engine

import "syscall"

// ownProcessGroup keeps a Ctrl-C at the terminal from reaching a child.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
