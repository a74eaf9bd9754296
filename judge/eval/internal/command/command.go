// Package command runs the programs of a case: scaffolds and hidden tests.
package command

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"
)

// Run runs a program in dir, and returns the end of its output on one line.
// On Unix, nothing that stays in its process group outlives it.
func Run(ctx context.Context, dir string, env []string, input string, command ...string) (string, error) {
	var output tail
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader(input)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = time.Second
	defer ownGroup(cmd)()
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // it succeeded, and left a child holding its output
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(output), "")), " "), err
}

// A tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 400
	*t = append(*t, p[max(len(p)-keep, 0):]...)
	*t = (*t)[max(len(*t)-keep, 0):]
	return len(p), nil
}
