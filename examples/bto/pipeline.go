package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/btokit/btokit"
	"github.com/btokit/btokit/bto"
)

type pipelineCommand struct {
	Subject string `arg:"" name:"path-or-description" help:"An artifact, or a description of one for the first --author to build."`
	draftFlags
	Write      bool   `help:"Once every gate is passed, replace the file with a confirmed result, or write a new artifact into .claude. By default a diff is shown, and only the record is written."`
	Dir        string `placeholder:"DIR" help:"Keep the chain, and each stage's output under .bto, in this folder (default: the working folder)."`
	ProbeModel string `placeholder:"M" help:"Add B2 to the benchmark, with this model."`
	panelFlags
	searchFlags
	benchmarkFlags
	outputFlags
	modelFlags
}

func (cmd *pipelineCommand) Run(ctx context.Context, c *console) error {
	r, err := cmd.run(ctx, c)
	if err != nil {
		return c.refuse(ctx, cmd.outputFlags, err, func(reason string) result {
			return &btokit.Result{Schema: btokit.Schema, Verdict: bto.Abort, Reason: reason, Stages: []btokit.Stage{}}
		})
	}
	return c.print(cmd.outputFlags, r, r.Verdict)
}

func (cmd *pipelineCommand) run(ctx context.Context, c *console) (*btokit.Result, error) {
	subject, err := cmd.subject()
	if err != nil {
		return nil, err
	}
	file, fileErr := cmd.namedModels(subject.Artifact)
	models, modelsErr := cmd.open(c)
	if err := cmp.Or(fileErr, modelsErr); err != nil {
		return nil, err
	}
	cfg := btokit.Config{Write: cmd.Write || cmd.Out != "", Restart: cmd.Restart, Progress: func(e btokit.Event) {
		c.notef("%s: %s", strings.ToUpper(e.Stage.Name), cmp.Or(string(e.Stage.Verdict), string(e.Stage.Status)))
	}}
	var buildErr, testErr, searchErr, benchmarkErr, probeErr, witnessErr error
	if subject.Artifact == nil {
		cfg.Build, buildErr = cmd.draftFlags.config(c, models, cmp.Or(append(cmd.Author, file.Author)...))
	}
	cfg.Test, testErr = cmd.panelFlags.config(c, models, file)
	cfg.Optimize, searchErr = cmd.searchFlags.config(c, models, file)
	if cfg.Benchmark, benchmarkErr = cmd.benchmarkFlags.config(ctx); cmd.ProbeModel != "" {
		cfg.Benchmark.Probe.Model, probeErr = models.get(cmd.ProbeModel)
	}
	if cfg.Witness, witnessErr = witnessConfig(cmd.Dir); errors.Is(witnessErr, os.ErrNotExist) {
		witnessErr = nil // the pipeline makes the folder
	}
	if err := cmp.Or(buildErr, testErr, searchErr, benchmarkErr, probeErr, witnessErr); err != nil {
		return nil, err
	}
	if len(cfg.Optimize.Operators) == 0 {
		c.notef("OPTIMIZE is off, since there is no --mutator")
	}
	return btokit.Run(ctx, cfg, subject)
}

// looksLikePath keeps a mistyped path from being built as if it were a description.
func looksLikePath(text string) bool {
	// One word, of a script that puts spaces between words, or the start or end of a path.
	pathShape := regexp.MustCompile(`^[!-~\p{Latin}\p{Cyrillic}\p{Greek}]+$|^[^\s\p{Han}]*[/\\]\S*$|^([.~]*|[A-Za-z]:|[\w.-]*skills)[/\\]\S*[/\\]|^\.+[/\\]|(?i:[/\\]skill\.md)$`)
	first, _, nested := strings.Cut(filepath.ToSlash(text), "/")
	info, err := os.Stat(first)
	return nested && err == nil && info.IsDir() || pathShape.MatchString(text)
}

func (cmd *pipelineCommand) subject() (btokit.Subject, error) {
	if _, err := os.Lstat(cmd.Subject); err != nil && !looksLikePath(cmd.Subject) {
		return btokit.Subject{Description: cmd.Subject}, nil
	}
	a, err := load(cmd.Subject)
	if err == nil && (cmd.Out != "" || cmd.Kind != "") {
		err = errors.New("--out and --kind are for a description; --write replaces an artifact where it is")
	}
	return btokit.Subject{Artifact: a}, err
}
