// Package proctree runs a program so that nothing it started outlives it.
package proctree

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"
)

// grace is how long a program has to end its own children, and how long its
// children may hold its output open after it has exited.
const grace = time.Second

// Run runs cmd, which must come from [exec.CommandContext] with ctx. When cmd
// exits or ctx ends, so does every process that cmd started. On Linux and
// Windows that includes those that left its process group.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	// Linux signals the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd.WaitDelay = grace
	end, err := start(cmd)
	if err != nil {
		return err
	}
	err = cmd.Wait()
	end()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return nil
	}
	return err
}
