package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/benchmark/baseline"
	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/benchmark/fix"
	"github.com/btokit/btokit/benchmark/golden"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/report"
)

type benchmarkCommands struct {
	Benchmark benchmarkCommand `cmd:"" help:"Measure artifacts by rule, with no key and no network."`
	Diff      diffCommand      `cmd:"" help:"Say what got better and worse between two folders, or two stored benchmarks."`
	Explain   explainCommand   `cmd:"" help:"Say what a check finds, with an example that fails it and one that passes."`
}

type benchmarkCommand struct {
	Paths []string `arg:"" name:"path" help:"A repository, a skill's folder or a file."`
	benchmarkFlags
	Kind       bto.Kind `placeholder:"KIND" help:"What a file is, where its place does not say: skill, command, rule or agent."`
	ProbeModel string   `placeholder:"M" help:"The model for B2, such as anthropic:NAME."`

	Fix           bool   `help:"Apply the safe fixes first."`
	DryRun        bool   `help:"With --fix, show the diff and write nothing."`
	Baseline      string `xor:"baseline" placeholder:"FILE" help:"Report only what is new since this baseline."`
	WriteBaseline string `xor:"baseline" placeholder:"FILE" help:"Record the findings and scores in this baseline."`
	toleranceFlag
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

// Validate is called by kong.
func (cmd *benchmarkCommand) Validate() error {
	switch {
	case cmd.DryRun && (!cmd.Fix || cmd.WriteBaseline != ""):
		return errors.New("--dry-run needs --fix, and cannot go with --write-baseline")
	case cmd.Tolerance != nil && cmd.Baseline == "":
		return errors.New("--tolerance needs --baseline")
	}
	return nil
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
	comparing, err := cmd.comparing()
	if err != nil {
		return err
	}
	// A bad baseline is refused before anything is fixed or paid for.
	known, err := cmd.readBaseline()
	if err != nil {
		return err
	}
	measured, fixed, err := cmd.measure(ctx, cfg, sources)
	if err != nil {
		return err
	}
	if cmd.WriteBaseline != "" {
		if known, err = baseline.Update(cmd.WriteBaseline, measured); err != nil {
			return err
		}
		c.notef("wrote %s", cmd.WriteBaseline)
	}
	switch {
	case known == nil && fixed == nil:
		return c.print(cmd.outputFlags, measured, measured.Verdict)
	case known == nil:
		return c.print(cmd.outputFlags, fixed, fixed.Verdict)
	}
	news := known.Apply(comparing, measured)
	if fixed == nil {
		return c.print(cmd.outputFlags, news, news.Verdict)
	}
	return c.print(cmd.outputFlags, fixedNews{news, fixed.Fixes}, news.Verdict)
}

func (cmd *benchmarkCommand) readBaseline() (*baseline.Baseline, error) {
	name := cmp.Or(cmd.Baseline, cmd.WriteBaseline)
	if name == "" {
		return nil, nil
	}
	known, err := baseline.Read(name)
	if cmd.WriteBaseline != "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return known, err
}

// measure returns the fixes too, under --fix.
func (cmd *benchmarkCommand) measure(ctx context.Context, cfg benchmark.Config, sources []bto.Source) (*benchmark.Result, *fix.Result, error) {
	if !cmd.Fix {
		measured, err := benchmark.Run(ctx, cfg, sources...)
		return measured, nil, err
	}
	fixed, err := fix.Run(ctx, fix.Config{Benchmark: cfg, DryRun: cmd.DryRun}, sources...)
	if err != nil {
		return nil, nil, err
	}
	return &fixed.Result, fixed, nil
}

// fixedNews is the result of --fix with a baseline.
type fixedNews struct {
	*baseline.Result
	Fixes fix.Summary `json:"fixes"`
}

func (r fixedNews) Document() report.Document { return r.Fixes.AddTo(r.Result.Document()) }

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
	probe, unusable := models.get(spec)
	if unusable != nil {
		// A probe with no key is a failed precondition, and the other layers still report.
		probe = model.Func(identityOf(spec), func(context.Context, model.Request) (model.Response, error) { return model.Response{}, unusable })
	}
	cfg.Probe.Model = probe
	cfg.Progress = func(e benchmark.Event) { c.notef("probed %d of %d (%s)", e.Done, e.Total, models.budget.Used()) }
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
