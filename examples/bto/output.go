package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/judge/eval"
)

type outputFlags struct {
	Format string `enum:"text,json,markdown,html,sarif,junit,github" default:"text" help:"How to write the result: ${enum}."`
}

// A result marshals to JSON, and lays itself out for the other formats.
type result interface{ Document() report.Document }

// print writes r to standard output, and lets verdict decide the exit status.
func (c *console) print(flags outputFlags, r result, verdict bto.Verdict) error {
	c.verdict = verdict
	if flags.Format == "json" {
		encoder := json.NewEncoder(c.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}
	return report.Write(c.stdout, r.Document(), report.Options{Format: report.Format(flags.Format), Color: c.color()})
}

// refuse ends a command that was refused or interrupted. A program that asked
// for any format but text still gets a result to read.
func (c *console) refuse(ctx context.Context, flags outputFlags, err error, refusal func(reason string) result) error {
	switch {
	case ctx.Err() != nil:
		err = errInterrupted
	case errors.Is(err, eval.ErrNoJudge):
		err = fmt.Errorf("%w; give one with --judge, such as --judge anthropic:NAME", err)
	}
	if flags.Format == "text" {
		return err
	}
	return errors.Join(err, c.print(flags, refusal(err.Error()), bto.Abort))
}

var errInterrupted = errors.New("interrupted; run the same command again, which resumes from the journal if it keeps one")

func (c *console) color() bool {
	f, ok := c.stdout.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// notef writes a line of progress or diagnosis. It may hold users' and models'
// text, so control characters are replaced.
func (c *console) notef(format string, args ...any) {
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	_, _ = fmt.Fprintln(c.stderr, line)
}

// load reads the one artifact at a path on disk.
func load(path string) (*bto.Artifact, error) {
	src, err := config.Locate(path)
	if err != nil {
		return nil, err
	}
	return bto.Load(src)
}
