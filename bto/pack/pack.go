// Package pack installs the files by which Claude Code uses btokit: a skill,
// five commands, two rules and two agents.
//
//	result, err := pack.Init(ctx, pack.Config{}, ".")
//
// [Init] writes them under a project's .claude folder, with a manifest of their
// hashes. By that manifest [List], [Doctor], [Update] and [Remove] tell the
// pack's files from the user's, which are kept unless [Config.Force] is set.
//
// A function that returns an error also returns a result, whose verdict is
// ABORT and whose reason is that error. Work that was interrupted is finished
// by running it again, or undone by [Remove].
package pack

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"

	"github.com/btokit/btokit/bto"
)

//go:embed files
var embedded embed.FS

// ErrNotInstalled is the refusal to update a project that has no manifest.
var ErrNotInstalled = errors.New("the pack is not installed here; run bto init")

// Config says how a project may be changed.
type Config struct {
	// DryRun reports what would be done, and changes nothing.
	DryRun bool
	// Force replaces a file that the user wrote or edited, and removes one of
	// the pack's that the user edited.
	Force bool

	// files stands in for the pack in tests.
	files fs.FS
}

// Init installs the pack in the project at dir. Where it is installed already,
// Init does what [Update] does.
func Init(ctx context.Context, cfg Config, dir string) (*Result, error) {
	return run(ctx, cfg, dir, "init", (*project).install)
}

// Update makes the installed pack match this version of the library: it writes
// the files that are new, changed or missing, and removes the obsolete ones.
func Update(ctx context.Context, cfg Config, dir string) (*Result, error) {
	return run(ctx, cfg, dir, "update", func(p *project, ctx context.Context) error {
		if !p.result.Installed {
			return ErrNotInstalled
		}
		return p.install(ctx)
	})
}

// Remove takes away the files that [Init] wrote, and the folders that it made
// if they are then empty.
func Remove(ctx context.Context, cfg Config, dir string) (*Result, error) {
	return run(ctx, cfg, dir, "remove", (*project).remove)
}

// List returns the state of each file of the pack.
func List(ctx context.Context, dir string) (*Result, error) {
	return run(ctx, Config{}, dir, "list", func(*project, context.Context) error { return nil })
}

// Doctor parses each installed file as Claude Code would. The verdict is BLOCK
// if one is missing or would not load, and WARN if an update is due.
func Doctor(ctx context.Context, dir string) (*Result, error) {
	return run(ctx, Config{}, dir, "doctor", (*project).diagnose)
}

func run(ctx context.Context, cfg Config, dir, command string, work func(*project, context.Context) error) (*Result, error) {
	result := &Result{
		Schema: Schema, Verdict: bto.Pass, Command: command, DryRun: cfg.DryRun,
		Files: []File{}, Findings: []bto.Finding{},
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return result.abort(err)
	}
	defer func() { _ = root.Close() }()

	p := &project{cfg: cfg, root: root, result: result}
	if err := p.survey(ctx); err != nil {
		return result.abort(err)
	}
	if err := work(p, ctx); err != nil {
		return result.abort(err)
	}
	for _, f := range result.Findings {
		switch f.Severity {
		case bto.Error:
			result.Verdict = bto.Block
		case bto.Warning:
			result.Verdict = bto.Worst(result.Verdict, bto.Warn)
		}
	}
	return result, nil
}
