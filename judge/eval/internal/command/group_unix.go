//go:build unix

package command

import (
	"os/exec"
	"syscall"
)

// ownGroup gives cmd a process group, and returns the function that ends it.
func ownGroup(cmd *exec.Cmd) (end func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return func() {
		if cmd.Process != nil {
			_ = cmd.Cancel()
		}
	}
}
