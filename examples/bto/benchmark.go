package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/benchmark/golden"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/model"
)

type benchmarkCommands struct {
	Benchmark benchmarkCommand `cmd:"" help:"Measure artifacts by rule, with no key and no network."`
}

type benchmarkCommand struct {
	Paths []string `arg:"" name:"path" help:"A repository, a skill's folder or a file."`
	benchmarkFlags
	Kind       bto.Kind `placeholder:"KIND" help:"What a file is, where its place does not say: skill, command, rule or agent."`
	ProbeModel string   `placeholder:"M" help:"The model for B2, such as anthropic:NAME."`
	outputFlags
	modelFlags
}

type benchmarkFlags struct {
	Level    string       `placeholder:"LEVEL" help:"static, full, or layers such as B0,B1. Default: static, or full with --probe-model."`
	Host     []check.Host `placeholder:"HOST" help:"claude-code (default), spec, codex, gemini or copilot. Repeatable."`
	Golden   []string     `sep:"none" placeholder:"NAME|FILE" help:"The golden sample: a built-in one such as classic, or a good artifact. Repeatable."`
	Enable   []string     `placeholder:"CHECK" help:"Run an optional check, such as script."`
	MinScore *float64     `placeholder:"SCORE" help:"BLOCK an artifact that scores less (default 0.5)."`
	NoConfig bool         `help:"Do not read .bto.yaml."`
}

func (f benchmarkFlags) config(ctx context.Context) (benchmark.Config, error) {
	cfg := benchmark.Config{Level: f.Level, Check: check.Config{Hosts: f.Host, Enable: f.Enable}, BlockBelow: f.MinScore, SkipConfigFile: f.NoConfig}
	var err error
	if len(f.Golden) > 0 {
		cfg.Golden, err = golden.Resolve(ctx, f.Golden, load)
	}
	return cfg, err
}

func (cmd *benchmarkCommand) Run(ctx context.Context, c *console) error {
	cfg, err := cmd.config(ctx)
	if err != nil {
		return err
	}
	sources, err := locate(cmd.Paths, cmd.Kind)
	if err != nil {
		return err
	}
	if err := cmd.addProbe(c, &cfg, sources[0]); err != nil {
		return err
	}
	result, err := benchmark.Run(ctx, cfg, sources...)
	if err != nil {
		return err
	}
	return c.print(cmd.outputFlags, result, result.Verdict)
}

func (cmd *benchmarkCommand) addProbe(c *console, cfg *benchmark.Config, src bto.Source) error {
	spec := cmd.ProbeModel
	if spec == "" && !cmd.NoConfig {
		// The file's model is called only when the level asks for B2.
		file, err := config.Load(src)
		if level := strings.ToLower(cmp.Or(cmd.Level, file.Level)); err != nil || level != "full" && !strings.Contains(level, "b2") {
			return err
		}
		spec = file.Models.Probe
	}
	if spec == "" {
		return nil
	}
	if _, err := parseSpec(spec); err != nil {
		return err
	}
	models, err := cmd.open(c)
	if err != nil {
		return err
	}
	var unusable error
	if cfg.Probe.Model, unusable = models.get(spec); unusable != nil {
		// A probe with no key is a failed precondition, and the other layers still report.
		cfg.Probe.Model = model.Func(identityOf(spec), func(context.Context, model.Request) (model.Response, error) { return model.Response{}, unusable })
		return nil
	}
	cfg.Progress = func(done, total int) { c.notef("probed %d of %d (%s)", done, total, models.usage()) }
	return nil
}

func locate(paths []string, kind bto.Kind) ([]bto.Source, error) {
	var sources []bto.Source
	for _, path := range paths {
		src, err := bto.Locate(path)
		if err != nil {
			return nil, err
		}
		src.Kind = kind
		sources = append(sources, src)
	}
	return sources, nil
}
