package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/moby/sys/atomicwriter"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/judge/trigger"
)

type triggerCommands struct {
	Trigger triggerCommand `cmd:"" help:"Find out whether an agent loads the right skill for each query."`
}

type triggerCommand struct {
	Paths []string `arg:"" name:"path" help:"A skill, or skills and folders of skills to offer together as a catalog."`

	Queries     string        `placeholder:"FILE" help:"The trigger set (default: those in each skill's evals folder)."`
	Runs        int           `default:"3" help:"How often to run each query."`
	Threshold   float64       `default:"0.5" help:"The share of its runs from which a query counts as triggering."`
	MinPassRate float64       `default:"1" help:"The share of queries that must pass."`
	Misses      string        `placeholder:"FILE" help:"Write the queries that failed to this file, as a trigger set."`
	MaxTurns    int           `default:"10" help:"End a run after this many turns, and judge it as far as it got."`
	RunTimeout  time.Duration `placeholder:"DURATION" help:"End a run as errored after this long (default 600s)."`
	Concurrency int           `short:"j" default:"4" help:"Runs at once."`
	Journal     string        `default:".bto/trigger" placeholder:"DIR" help:"Where an unfinished job keeps its runs, to resume from (default: ${default}). Empty for none."`
	Restart     bool          `help:"Discard the runs that an unfinished job left, and start afresh."`

	agentFlags  `embed:""`
	modelFlags  `embed:""`
	outputFlags `embed:""`
}

func (cmd *triggerCommand) Run(ctx context.Context, c *console, line *kong.Context) error {
	cmd.RunTimeout = cmd.runTimeout(line, cmd.RunTimeout, cmd.Timeout)
	for _, flag := range []string{"price", "cache", "rate", "max-in-flight", "key-env", "max-reply-bytes"} {
		if cmd.isProgram() && given(line, flag) {
			c.notef("--%s has no effect: this agent calls its model itself", flag)
		}
	}
	r, err := cmd.measure(ctx, c)
	if err != nil {
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &trigger.Result{Schema: trigger.Schema, Verdict: bto.Abort, Reason: reason, Queries: []trigger.QueryResult{}}
		})
	}
	if err := c.print(cmd.outputFlags, r, r.Verdict); err != nil {
		return err
	}
	return cmd.writeMisses(c, r)
}

func (cmd *triggerCommand) measure(ctx context.Context, c *console) (*trigger.Result, error) {
	if cmd.Runs == 0 || cmd.Threshold == 0 || cmd.MaxTurns == 0 || cmd.Concurrency == 0 {
		return nil, errors.New("--runs, --threshold, --max-turns and --concurrency must be above 0")
	}
	skills, err := loadOffered(ctx, cmd.Paths)
	if err != nil {
		return nil, err
	}
	if err := cmd.keepsInputs(skills); err != nil {
		return nil, err
	}
	queries, err := cmd.loadQueries(skills)
	if err != nil {
		return nil, err
	}
	models, err := cmd.open(c)
	if err != nil {
		return nil, err
	}
	a, err := cmd.openAgent(models)
	if err != nil {
		return nil, err
	}
	return trigger.Run(ctx, trigger.Config{
		Agent: a, Queries: queries, Runs: cmd.Runs, Threshold: cmd.Threshold, MinPassRate: &cmd.MinPassRate,
		MaxTurns: cmd.MaxTurns, Timeout: cmd.RunTimeout, Concurrency: cmd.Concurrency, MaxCostUSD: cmd.MaxCostUSD,
		Journal: cmd.Journal, Restart: cmd.Restart,
		Progress: func(p trigger.Event) {
			switch {
			case p.Query == "" && p.Reused > 0:
				c.notef("%d runs on %s; %d are resumed from %s", p.Total, a.Identity(), p.Reused, cmd.Journal)
			case p.Query == "":
				c.notef("%d runs on %s", p.Total, a.Identity())
			case p.Error != "":
				c.notef("[%d/%d] %.60s: errored: %s", p.Done, p.Total, p.Query, p.Error)
			default:
				c.notef("[%d/%d] %.60s: loaded %s", p.Done, p.Total, p.Query, cmp.Or(strings.Join(p.Loaded, ", "), "nothing"))
			}
		},
	}, skills...)
}

func (cmd *triggerCommand) loadQueries(skills []*bto.Artifact) ([]trigger.Query, error) {
	if cmd.Queries == "" {
		queries, err := trigger.Load(skills...)
		if errors.Is(err, trigger.ErrNoQueries) {
			err = fmt.Errorf("%w, or give --queries FILE", err)
		}
		return queries, err
	}
	src, err := config.Locate(cmd.Queries)
	if err != nil {
		return nil, err
	}
	return trigger.LoadFrom(src)
}

// keepsInputs refuses a --misses that would replace the queries or a file of a skill.
func (cmd *triggerCommand) keepsInputs(skills []*bto.Artifact) error {
	target, _ := os.Stat(cmd.Misses) // nil for a new file
	inputs := []string{cmd.Queries}
	for _, a := range skills {
		inputs = append(inputs, a.Source.DiskPath())
		for _, f := range a.Files {
			inputs = append(inputs, a.Source.Join("../"+f.Name).DiskPath())
		}
	}
	for _, name := range inputs {
		if input, err := os.Stat(name); err == nil && target != nil && os.SameFile(input, target) {
			return fmt.Errorf("--misses %s would replace an input of this run; name another file", cmd.Misses)
		}
	}
	return nil
}

// writeMisses leaves the file alone unless every query was judged.
func (cmd *triggerCommand) writeMisses(c *console, r *trigger.Result) error {
	if cmd.Misses == "" {
		return nil
	}
	if r.Verdict == bto.Inconclusive {
		c.notef("%s is not written, since the result is inconclusive", cmd.Misses)
		return nil
	}
	data, err := json.MarshalIndent(r.Misses(), "", "  ")
	if err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(cmd.Misses) // empty for a new file
	if err := atomicwriter.WriteFile(cmp.Or(resolved, cmd.Misses), append(data, '\n'), 0o644); err != nil {
		return fmt.Errorf("--misses %s: %w", cmd.Misses, err)
	}
	return nil
}

// loadOffered reads the skills under each path, or else its other artifacts.
func loadOffered(ctx context.Context, paths []string) ([]*bto.Artifact, error) {
	var offered []*bto.Artifact
	for _, path := range paths {
		root, err := config.Locate(path)
		if err != nil {
			return nil, err
		}
		sources, err := bto.Discover(ctx, root)
		if err != nil {
			return nil, err
		}
		var found []*bto.Artifact
		for _, src := range sources {
			a, err := bto.Load(src)
			if err != nil {
				return nil, err
			}
			found = append(found, a)
		}
		isSkill := func(a *bto.Artifact) bool { return a.Kind == bto.Skill }
		hasSkills := slices.ContainsFunc(found, isSkill)
		for _, a := range found {
			again := slices.ContainsFunc(offered, func(b *bto.Artifact) bool { return b.Source.DiskPath() == a.Source.DiskPath() })
			if !again && (isSkill(a) || !hasSkills) {
				offered = append(offered, a)
			}
		}
	}
	return offered, nil
}
