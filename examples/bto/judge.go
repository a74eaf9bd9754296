package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/witness"
)

type judgeCommands struct {
	Test    testCommand    `cmd:"" help:"Have a quick judge and then a panel score an artifact."`
	Compare compareCommand `cmd:"" help:"Have a judge choose blindly between two artifacts."`
}

// readerFlags are for every command in which a judge reads an artifact.
type readerFlags struct {
	Author            []string          `group:"Judges" sep:"none" placeholder:"M" help:"A model that wrote or changed the artifact, and so may not judge it. Repeatable."`
	Alias             map[string]string `group:"Judges" mapsep:"none" placeholder:"NAME=MODEL" help:"Declare that two names are one model. Repeatable."`
	Rubric            string            `group:"Judges" placeholder:"FILE" help:"A rubric of your own, in YAML."`
	MaxArtifactTokens int               `group:"Judges" placeholder:"N" help:"Show a judge at most this much of an artifact (default 100000)."`
	MaxReplyTokens    int               `group:"Judges" placeholder:"N" help:"End a judge's reply after this many tokens."`
}

func (f readerFlags) config(file config.Models) (judge.Config, error) {
	cfg := judge.Config{Aliases: f.Alias, MaxArtifactTokens: f.MaxArtifactTokens, MaxReplyTokens: f.MaxReplyTokens}
	authors := f.Author
	if len(authors) == 0 && file.Author != "" {
		authors = []string{file.Author}
	}
	for _, author := range authors {
		cfg.Authors = append(cfg.Authors, identityOf(author))
	}
	if f.Rubric == "" {
		return cfg, nil
	}
	text, err := readNamedFile(f.Rubric)
	if err != nil {
		return cfg, err
	}
	if cfg.Rubric, err = judge.ParseRubric(text); err != nil {
		return cfg, fmt.Errorf("%s: %w", f.Rubric, err)
	}
	return cfg, nil
}

// panelFlags are for every command that seats the judges.
type panelFlags struct {
	Quick   string `group:"Judges" placeholder:"M" help:"The cheap judge of Layer 1, such as anthropic:NAME."`
	Expert  string `group:"Judges" placeholder:"M" help:"The panel's domain expert."`
	Critic  string `group:"Judges" placeholder:"M" help:"The panel's critic; best from another maker than the author."`
	Auditor string `group:"Judges" placeholder:"M" help:"The panel's completeness auditor."`
	Meta    string `group:"Judges" placeholder:"M" help:"The judge that rules where the panel disagrees."`
	readerFlags
	Evidence  map[string]string `group:"Judges" mapsep:"none" placeholder:"TOOL=FILE" help:"The output of a tool that the rubric needs. Repeatable."`
	PassScore float64           `group:"Judges" placeholder:"SCORE" help:"The lowest score that passes (default 7)."`
}

// config seats the judges. A seat without a flag takes its model from file.
func (f panelFlags) config(c *console, models *models, file config.Models) (judge.Config, error) {
	cfg, err := f.readerFlags.config(file)
	if err != nil {
		return cfg, err
	}
	var missing []string
	seat := func(flag, spec string) (m model.Model) {
		if spec == "" {
			missing = append(missing, flag)
		} else if err == nil {
			m, err = models.get(spec)
		}
		return m
	}
	cfg.Quick = seat("--quick", cmp.Or(f.Quick, file.Quick))
	cfg.Panel = judge.DefaultPanel(
		seat("--expert", cmp.Or(f.Expert, file.Expert)),
		seat("--critic", cmp.Or(f.Critic, file.Critic)),
		seat("--auditor", cmp.Or(f.Auditor, file.Auditor)),
	)
	if spec := cmp.Or(f.Meta, file.Meta); spec != "" {
		cfg.Meta = seat("--meta", spec)
	}
	if missing != nil {
		return cfg, fmt.Errorf("no model for %s; give each one, such as openai:NAME, by its flag or under models in .bto.yaml", strings.Join(missing, ", "))
	}
	if err != nil {
		return cfg, err
	}

	cfg.Thresholds.Pass, cfg.Tools = f.PassScore, map[string]judge.Tool{}
	for tool, name := range f.Evidence {
		text, err := readNamedFile(name)
		if err != nil {
			return cfg, err
		}
		cfg.Tools[tool] = func(context.Context, *bto.Artifact) (string, error) { return bto.Decode(text), nil }
	}
	cfg.Progress = func(e judge.Event) {
		switch {
		case e.Seat == "":
			c.notef("%s", e.Message)
		case e.Usage == model.Usage{}:
			c.notef("%s: %s", e.Seat, e.Message)
		default:
			c.notef("%s: %s (so far %s)", e.Seat, e.Message, e.Usage)
		}
	}
	return cfg, nil
}

type testCommand struct {
	Path string `arg:"" help:"A skill's folder, or the file of a command, rule or agent."`
	panelFlags
	AttestDir  string `placeholder:"DIR" xor:"attest" help:"Keep .judge-attestations.json in this folder (default: the working folder)."`
	NoAttest   bool   `xor:"attest" help:"Do not keep the attestations."`
	ProbeModel string `placeholder:"M" help:"Add B2 to the benchmark, with this model."`
	benchmarkFlags
	outputFlags
	modelFlags
}

func (cmd *testCommand) Run(ctx context.Context, c *console) error {
	r, err := cmd.test(ctx, c)
	if err != nil {
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &judge.Result{Schema: judge.Schema, Verdict: bto.Abort, Reason: reason, Path: cmd.Path}
		})
	}
	// The scores are paid for, so they are printed whatever becomes of their record.
	if err := cmd.attest(ctx, c, r); err != nil {
		c.notef("warning: the attestations were not kept: %v; --attest-dir names another folder", err)
	}
	return c.print(cmd.outputFlags, r, r.Verdict)
}

func (cmd *testCommand) test(ctx context.Context, c *console) (*judge.Result, error) {
	a, err := load(cmd.Path)
	if err != nil {
		return nil, err
	}
	var file config.File
	if !cmd.NoConfig {
		if file, err = config.Load(a.Source); err != nil {
			return nil, err
		}
	}
	models, err := cmd.open(c)
	if err != nil {
		return nil, err
	}
	cfg, err := cmd.panelFlags.config(c, models, file.Models)
	if err != nil {
		return nil, err
	}
	if cfg.Benchmark, err = cmd.benchmarkFlags.config(ctx); err != nil {
		return nil, err
	}
	if cmd.ProbeModel != "" {
		if cfg.Benchmark.Probe.Model, err = models.get(cmd.ProbeModel); err != nil {
			return nil, err
		}
	}
	if cmd.AttestDir != "" {
		if err := os.MkdirAll(cmd.AttestDir, 0o777); err != nil {
			return nil, err
		}
	}
	return judge.Run(ctx, cfg, a)
}

func (cmd *testCommand) attest(ctx context.Context, c *console, result *judge.Result) (err error) {
	if cmd.NoAttest || result.Panel == nil || result.Panel.Attestations == nil {
		return nil
	}
	evaluation := *result.Panel.Attestations
	if evaluation.ArtifactPath, err = filepath.Abs(evaluation.ArtifactPath); err != nil {
		return err
	}
	cfg, err := witnessConfig(cmd.AttestDir)
	if err == nil {
		err = witness.AddEvaluation(ctx, cfg, evaluation)
	}
	if err == nil {
		c.notef("attestations kept in %s", filepath.Join(cmd.AttestDir, witness.AttestationsFile))
	}
	return err
}

type compareCommand struct {
	First    string `arg:"" help:"An artifact."`
	Second   string `arg:"" help:"Another of the same kind."`
	Judge    string `group:"Judges" required:"" placeholder:"M" help:"The judge, such as openai:NAME."`
	Criteria string `group:"Judges" placeholder:"TEXT" help:"What matters most."`
	readerFlags
	outputFlags
	modelFlags
}

func (cmd *compareCommand) Run(ctx context.Context, c *console) error {
	comparison, err := cmd.compare(ctx, c)
	if err != nil {
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &judge.Comparison{Schema: judge.ComparisonSchema, Verdict: bto.Abort, Reason: reason}
		})
	}
	return c.print(cmd.outputFlags, comparison, comparison.Verdict)
}

func (cmd *compareCommand) compare(ctx context.Context, c *console) (*judge.Comparison, error) {
	first, firstErr := load(cmd.First)
	second, secondErr := load(cmd.Second)
	models, modelsErr := cmd.open(c)
	if err := cmp.Or(firstErr, secondErr, modelsErr); err != nil {
		return nil, err
	}
	file, fileErr := config.Load(first.Source)
	reader, readerErr := cmd.config(file.Models)
	m, modelErr := models.get(cmd.Judge)
	if err := cmp.Or(fileErr, readerErr, modelErr); err != nil {
		return nil, err
	}
	return judge.Compare(ctx, judge.CompareConfig{
		Judge: m, Criteria: cmd.Criteria, Authors: reader.Authors, Aliases: reader.Aliases, Rubric: reader.Rubric,
		MaxArtifactTokens: reader.MaxArtifactTokens, MaxReplyTokens: reader.MaxReplyTokens,
	}, first, second)
}
