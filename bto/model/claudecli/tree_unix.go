//go:build unix

package claudecli

import (
	"os/exec"
	"syscall"
)

// runTree runs cmd, and ends all that it started when it ends or is cancelled.
func runTree(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if cmd.Process != nil {
		_ = cmd.Cancel() // fails when nothing is left
	}
	return err
}
