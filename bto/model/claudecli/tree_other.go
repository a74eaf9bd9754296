//go:build !unix

package claudecli

import (
	"context"
	"os/exec"
	"strconv"
)

// runTree runs cmd, and ends all that it started when it is cancelled.
func runTree(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
