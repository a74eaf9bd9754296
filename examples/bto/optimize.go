package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/trigger"
	"github.com/btokit/btokit/optimize"
)

type optimizeCommands struct {
	Optimize optimizeCommand `cmd:"" help:"Search for a better version of an artifact, and prove the gain. Also tunes descriptions and prunes rules."`
	Build    buildCommand    `cmd:"" help:"Write a skill, command, rule or agent file from a description."`
	Pipeline pipelineCommand `cmd:"" name:"run" help:"Build or take an artifact, then benchmark, test and optimize it, and record each stage."`
}

// searchFlags are for every command that searches for a better version.
type searchFlags struct {
	Mutator    string   `group:"Search" placeholder:"M" help:"The model that writes the variants, and so may not judge."`
	Operator   []string `group:"Search" placeholder:"NAME" help:"Use only these of rephrase, restructure, add-constraints, simplify and specialize."`
	Rounds     int      `group:"Search" placeholder:"N" help:"The most rounds (default 3, or 5 rewrites with --tune)."`
	Pairs      int      `group:"Search" placeholder:"N" help:"The fresh pairs that the winner must win (default 5)."`
	MinGain    *float64 `group:"Search" placeholder:"POINTS" help:"Accept a gain over this, on a scale of 1 to 10 (default 0.5)."`
	LeaveAlone *float64 `group:"Search" placeholder:"SCORE" help:"Leave alone an original that scores over this, on a scale of 1 to 10 (default 8)."`
	MaxGrowth  *float64 `group:"Search" placeholder:"SHARE" help:"Reject a variant that is longer by more than this share (default 0.5)."`
	Restart    bool     `group:"Search" help:"Discard what an unfinished run left in the journal, and start afresh."`
}

// config has no operators if neither the flags nor file name a mutator.
func (f searchFlags) config(c *console, models *models, file config.Models) (optimize.Config, error) {
	cfg := optimize.Config{
		Rounds: f.Rounds, Pairs: f.Pairs, MaxGrowth: f.MaxGrowth, Thresholds: optimize.Thresholds{Gain: f.MinGain},
		Budget: models.budget, Restart: f.Restart, Progress: func(e optimize.Event) { c.notef("%s", e.Message) },
	}
	if f.LeaveAlone != nil {
		if cfg.Thresholds.LeaveAlone = *f.LeaveAlone; *f.LeaveAlone == 0 {
			return cfg, errors.New("--leave-alone takes a score from 1 to 10; with 10, nothing is left alone")
		}
	}
	spec := cmp.Or(f.Mutator, file.Mutator)
	if spec == "" {
		return cfg, nil
	}
	mutator, err := models.get(spec)
	if err != nil {
		return cfg, err
	}
	all := optimize.Operators(mutator)
	if len(f.Operator) == 0 {
		cfg.Operators = all
	}
	for _, name := range f.Operator {
		i := slices.IndexFunc(all, func(op optimize.Operator) bool { return op.Profile().Name == name })
		if i < 0 {
			return cfg, fmt.Errorf("--operator %q: choose from rephrase, restructure, add-constraints, simplify and specialize", name)
		}
		cfg.Operators = append(cfg.Operators, all[i])
	}
	return cfg, nil
}

type optimizeCommand struct {
	Path    string `arg:"" help:"A skill's folder, or the file of a command, rule or agent."`
	Write   bool   `help:"Replace the file with a confirmed result, and keep the original in .bto/originals. By default a diff is shown, and nothing changes."`
	Journal string `default:".bto/journal" placeholder:"DIR" help:"Where an unfinished run keeps what it paid for, to resume from (default: ${default}). Empty for none."`
	searchFlags
	panelFlags

	agentFlags
	Judge       string        `group:"Evals, with --agent" placeholder:"M" help:"The model that grades assertions and rubrics."`
	Cases       string        `group:"Evals, with --agent" placeholder:"PATH" help:"An evals.json or a folder of cases (default: the evals folder of the skill or its plugin)."`
	Case        []string      `group:"Evals, with --agent" sep:"none" placeholder:"GLOB" help:"Use only the cases with this name, id or tag. Repeatable."`
	HeldOut     []string      `group:"Evals, with --agent" sep:"none" placeholder:"GLOB" help:"Hold out the cases with this name, id or tag (default: 40%, and six at least). Repeatable."`
	Runs        int           `group:"Evals, with --agent" placeholder:"N" help:"Runs of each case or query for one score (default: the case's own, or 3)."`
	Scaffold    bool          `group:"Evals, with --agent" help:"Run the cases' scaffold scripts. They are not sandboxed."`
	MaxRuns     int           `group:"Evals, with --agent" placeholder:"N" help:"Stop before making more runs of cases than this."`
	RunTimeout  time.Duration `group:"Evals, with --agent" placeholder:"DURATION" help:"End a run as errored after this long (default: the case's own, or 600s)."`
	Concurrency int           `group:"Evals, with --agent" short:"j" default:"4" help:"Runs at once."`

	Tune    bool    `group:"Tuning and pruning, with --agent" xor:"job" help:"Rewrite the description alone, so that the skill loads for the right queries."`
	Queries string  `group:"Tuning and pruning, with --agent" placeholder:"FILE" help:"The trigger set for --tune (default: that in the skill's evals folder)."`
	Prune   bool    `group:"Tuning and pruning, with --agent" xor:"job" help:"Find the rules that the evals can do without. Needs no mutator."`
	Margin  float64 `group:"Tuning and pruning, with --agent" placeholder:"LOSS" help:"The loss, from 0 to 1, that the cases must rule out for --prune (default 0.1)."`
	Line    []int   `group:"Tuning and pruning, with --agent" placeholder:"N" help:"Try only the rules on these lines for --prune."`

	benchmarkFlags
	outputFlags
	modelFlags
}

// Validate is called by kong. No flag is given in vain without a word.
func (cmd *optimizeCommand) Validate() error {
	onCases := cmd.Judge+cmd.Cases != "" || len(cmd.Case)+len(cmd.HeldOut) > 0 || cmd.MaxRuns != 0 || cmd.Scaffold
	switch {
	case cmd.Agent == "" && (cmd.Tune || cmd.Prune || onCases || cmd.Runs != 0):
		return errors.New("--tune, --prune and the flags for evals need --agent")
	case cmd.Agent != "" && cmd.Quick+cmd.Expert+cmd.Critic+cmd.Auditor+cmd.Meta+cmd.Rubric != "":
		return errors.New("there is one objective: give the panel's models, or --agent for evals, and not both")
	case !cmd.Tune && cmd.Queries != "":
		return errors.New("--queries needs --tune")
	case !cmd.Prune && (cmd.Margin != 0 || len(cmd.Line) > 0):
		return errors.New("--margin and --line need --prune")
	case cmd.Tune && onCases:
		return errors.New("--tune runs trigger queries, so the flags for eval cases do not apply; --max-calls caps it")
	case (cmd.Tune || cmd.Prune) && (len(cmd.Operator)+len(cmd.HeldOut) > 0 || cmp.Or(cmd.MinGain, cmd.LeaveAlone, cmd.MaxGrowth) != nil):
		return errors.New("--operator, --held-out, --min-gain, --leave-alone and --max-growth do not apply to --tune or --prune")
	}
	return nil
}

func (cmd *optimizeCommand) Run(ctx context.Context, c *console, line *kong.Context) error {
	cmd.RunTimeout = cmd.runTimeout(line, cmd.RunTimeout, cmd.Timeout)
	job, err := cmd.prepare(ctx, c)
	if cmd.Prune {
		var r *optimize.Pruning
		if err == nil {
			r, err = job.prune(ctx)
		}
		if err != nil {
			return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
				return &optimize.Pruning{Schema: optimize.PruningSchema, Verdict: bto.Abort, Reason: reason, Path: cmd.Path, Rules: []optimize.Rule{}}
			})
		}
		cmd.write(c, &r.Change, &r.Verdict, &r.Reason)
		return c.print(cmd.outputFlags, r, r.Verdict)
	}
	var r *optimize.Result
	if err == nil {
		r, err = job.improve(ctx)
	}
	if err != nil {
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &optimize.Result{Schema: optimize.Schema, Verdict: bto.Abort, Reason: reason, Path: cmd.Path, Pairs: []optimize.Pair{}, Log: []optimize.Variant{}}
		})
	}
	cmd.write(c, &r.Change, &r.Verdict, &r.Reason)
	return c.print(cmd.outputFlags, r, r.Verdict)
}

// write turns a refusal to write into the verdict, so that the diff, which is
// paid for, is still printed.
func (cmd *optimizeCommand) write(c *console, change *optimize.Change, verdict *bto.Verdict, reason *string) {
	switch {
	case change.Confirmed && cmd.Write:
		if err := change.Write(""); err != nil {
			*verdict, *reason = bto.Abort, err.Error()
			c.notef("bto: %v", err)
		}
	case change.Confirmed:
		c.notef("the file is not changed; --write replaces it with a confirmed result")
	case cmd.Write:
		c.notef("the file is not changed: %v", optimize.ErrUnconfirmed)
	}
}

// An optimization is the command, with what all its forms have in common.
type optimization struct {
	*optimizeCommand
	console  *console
	artifact *bto.Artifact
	file     config.Models
	models   *models
	search   optimize.Config
}

func (cmd *optimizeCommand) prepare(ctx context.Context, c *console) (job optimization, err error) {
	job = optimization{optimizeCommand: cmd, console: c}
	if job.artifact, err = load(cmd.Path); err != nil {
		return job, err
	}
	if job.file, err = cmd.namedModels(job.artifact); err != nil {
		return job, err
	}
	if job.models, err = cmd.open(c); err != nil {
		return job, err
	}
	if cmd.Prune {
		job.file.Mutator = ""
	}
	if job.search, err = cmd.searchFlags.config(c, job.models, job.file); err != nil {
		return job, err
	}
	job.search.Journal = cmd.Journal
	job.search.Benchmark, err = cmd.benchmarkFlags.config(ctx)
	return job, err
}

// namedModels returns those of the .bto.yaml of a, or with none, of the working folder.
func (f benchmarkFlags) namedModels(a *bto.Artifact) (config.Models, error) {
	if f.NoConfig {
		return config.Models{}, nil
	}
	src, err := bto.Locate(".")
	if a != nil {
		src, err = a.Source, nil
	}
	if err != nil {
		return config.Models{}, err
	}
	file, err := config.Load(src)
	return file.Models, err
}

func (job optimization) improve(ctx context.Context) (r *optimize.Result, err error) {
	switch {
	case len(job.search.Operators) == 0:
		return nil, errors.New("no model for --mutator; give one, such as openai:NAME, by that flag or under models in .bto.yaml")
	case job.Tune:
		return job.tune(ctx)
	case job.Agent == "":
		judges, err := job.panelFlags.config(job.console, job.models, job.file)
		if err != nil {
			return nil, err
		}
		job.search.Objective = optimize.Panel(judges)
	default:
		evals, err := job.evals(ctx)
		if err != nil {
			return nil, err
		}
		if job.search.Objective, err = optimize.Evals(evals, job.artifact, job.HeldOut...); err != nil {
			return nil, err
		}
	}
	return optimize.Run(ctx, job.search, job.artifact)
}

func (job optimization) tune(ctx context.Context) (*optimize.Result, error) {
	queries, queriesErr := (&triggerCommand{Queries: job.Queries}).loadQueries([]*bto.Artifact{job.artifact})
	mutator, mutatorErr := job.models.get(cmp.Or(job.Mutator, job.file.Mutator))
	a, agentErr := job.openAgent(job.models)
	if err := cmp.Or(queriesErr, mutatorErr, agentErr); err != nil {
		return nil, err
	}
	s := job.search
	return optimize.Tune(ctx, optimize.TuneConfig{
		Mutator: mutator, Rewrites: s.Rounds, Pairs: s.Pairs, Benchmark: s.Benchmark, Budget: s.Budget, Journal: s.Journal, Restart: s.Restart, Progress: s.Progress,
		Trigger: trigger.Config{Agent: a, Queries: queries, Runs: job.Runs, Timeout: job.RunTimeout, Concurrency: job.Concurrency, MaxCostUSD: job.MaxCostUSD},
	}, job.artifact)
}

func (job optimization) prune(ctx context.Context) (*optimize.Pruning, error) {
	evals, err := job.evals(ctx)
	if err != nil {
		return nil, err
	}
	s := job.search
	return optimize.Prune(ctx, optimize.PruneConfig{
		Eval: evals, Margin: job.Margin, Lines: job.Line, Benchmark: s.Benchmark, Journal: s.Journal, Restart: s.Restart, Progress: s.Progress,
	}, job.artifact)
}

func (job optimization) evals(ctx context.Context) (eval.Config, error) {
	readers, readersErr := job.readerFlags.config(job.file)
	_, cases, casesErr := (&evalCommand{Path: job.Path, Cases: job.Cases}).loadSubject(ctx)
	a, agentErr := job.openAgent(job.models)
	var (
		grader    model.Model
		graderErr error
	)
	if spec := cmp.Or(job.Judge, job.file.Judge); spec != "" {
		grader, graderErr = job.models.get(spec)
	}
	if err := cmp.Or(readersErr, casesErr, agentErr, graderErr); err != nil {
		return eval.Config{}, err
	}
	cases, err := eval.Select(cases, job.Case...)
	return eval.Config{
		Agent: a, Judge: grader, Authors: readers.Authors, Aliases: readers.Aliases, Cases: cases, Runs: job.Runs, Timeout: job.RunTimeout,
		Scaffold: job.Scaffold, ScaffoldEnv: []string{"PATH=" + os.Getenv("PATH")}, MaxCostUSD: job.MaxCostUSD, MaxRuns: job.MaxRuns, Concurrency: job.Concurrency,
	}, err
}
