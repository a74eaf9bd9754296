package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/optimize/build"
)

// draftFlags are for every command that builds an artifact.
type draftFlags struct {
	Kind bto.Kind `placeholder:"KIND" help:"skill, command, rule or agent (default: told from the description)."`
	Out  string   `placeholder:"DIR" help:"Write the new artifact into this folder. Nothing that exists is replaced."`
}

func (f draftFlags) config(c *console, models *models, author string) (cfg build.Config, err error) {
	if author == "" {
		return cfg, errors.New("no model for --author; give one, such as anthropic:NAME, by that flag or under models in .bto.yaml")
	}
	cfg = build.Config{Kind: f.Kind, Dir: f.Out, Progress: func(e build.Event) { c.notef("%s", e.Message) }}
	cfg.Author, err = models.get(author)
	return cfg, err
}

type buildCommand struct {
	Description string `arg:"" help:"What it should do, and when it is to be used, in any language."`
	Author      string `placeholder:"M" help:"The model that writes it, such as anthropic:NAME."`
	draftFlags
	Write bool `help:"Write it into .claude, unless --out names a folder. With neither, a diff is shown and nothing changes."`
	benchmarkFlags
	outputFlags
	modelFlags
}

func (cmd *buildCommand) Run(ctx context.Context, c *console) error {
	r, err := cmd.build(ctx, c)
	switch {
	case err != nil:
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &build.Result{Schema: build.Schema, Verdict: bto.Abort, Reason: reason, Files: []build.File{}}
		})
	case r.Verdict.ExitCode() != 0:
	case !cmd.Write && cmd.Out == "":
		c.notef("nothing is written; --write puts a draft in .claude, and --out DIR elsewhere")
	default:
		// The draft is paid for, so it is printed even if it cannot be written.
		if err := r.Write(); err != nil {
			r.Verdict, r.Reason = bto.Abort, err.Error()
			c.notef("bto: %v", err)
		}
	}
	return c.print(cmd.outputFlags, r, r.Verdict)
}

func (cmd *buildCommand) build(ctx context.Context, c *console) (*build.Result, error) {
	file, fileErr := cmd.namedModels(nil)
	models, modelsErr := cmd.open(c)
	if err := cmp.Or(fileErr, modelsErr); err != nil {
		return nil, err
	}
	cfg, err := cmd.draftFlags.config(c, models, cmp.Or(cmd.Author, file.Author))
	if err != nil {
		return nil, err
	}
	if cfg.Benchmark, err = cmd.benchmarkFlags.config(ctx); err != nil {
		return nil, err
	}
	return build.Run(ctx, cfg, cmd.Description)
}
