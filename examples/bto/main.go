// Command bto builds, benchmarks, tests and optimizes skills, commands, rules
// and agent files. It parses flags, calls the library and prints.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/btokit/btokit/bto"
)

type commands struct {
	Benchmark benchmarkCommands `embed:""`
	Judge     judgeCommands     `embed:""`
	Eval      evalCommands      `embed:""`
	Trigger   triggerCommands   `embed:""`
	Optimize  optimizeCommands  `embed:""`
	Catalog   catalogCommands   `embed:""`
	Witness   witnessCommands   `embed:""`
	Pack      packCommands      `embed:""`
}

// A console is what a command talks to. Each command's Run method takes the
// context and the console.
type console struct {
	stdout, stderr io.Writer
	// verdict decides the exit status of a command that returns no error.
	verdict bto.Verdict
}

func main() {
	// Little stays live while files stream through, so by default the
	// collector would run hundreds of times for a few megabytes.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	os.Exit(run(os.Args[1:]))
}

// grammar leaves the other commands out for the one that hooks run on every
// save: laying out their flags takes longer than measuring a skill.
func grammar(args []string) any {
	if len(args) > 0 && args[0] == "benchmark" {
		return new(benchmarkCommands)
	}
	return new(commands)
}

func run(args []string) int {
	// Agents run in process groups of their own, so a closed terminal would not end them.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()

	c := &console{stdout: os.Stdout, stderr: os.Stderr, verdict: bto.Pass}
	parser := kong.Must(grammar(args),
		kong.Name("bto"),
		kong.Description("Measure skills, commands, rules and agent files."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)
	command, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf("%w (see bto --help)", err)
	} else {
		err = command.Run()
	}
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	if err != nil {
		c.notef("bto: %v", err)
		return bto.Abort.ExitCode()
	}
	return c.verdict.ExitCode()
}
