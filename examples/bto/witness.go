package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/witness"
)

type witnessCommands struct {
	Witness witnessCommand `cmd:"" help:"Keep and check a tamper-evident record of files and of judges' scores."`
}

type witnessCommand struct {
	Dir string `placeholder:"DIR" help:"The folder that holds the record (default: the working folder)."`

	Add        witnessAdd        `cmd:"" help:"Record files as they are now."`
	Verify     witnessVerify     `cmd:"" help:"Check that nothing has changed since it was recorded or judged."`
	Checkpoint witnessCheckpoint `cmd:"" help:"Print the record's size and head, to keep somewhere else."`
	Keygen     witnessKeygen     `cmd:"" help:"Make a key pair for signing checkpoints."`
}

// witnessConfig is for the record in dir, under the limits that its repository sets.
func witnessConfig(dir string) (witness.Config, error) {
	src, err := config.Locate(cmp.Or(dir, "."))
	return witness.Config{Dir: dir, MaxBytes: src.Limits.FileBytes, HashFolder: func(mainFile string) (string, error) {
		a, err := load(mainFile)
		if err != nil {
			return "", err
		}
		return a.Hash()
	}}, err
}

type witnessAdd struct {
	outputFlags
	Phase string   `default:"manual" help:"The stage that made the files."`
	Files []string `arg:"" name:"file" help:"Files, or folders of files, inside the record's folder."`
}

func (cmd *witnessAdd) Run(ctx context.Context, c *console, w *witnessCommand) error {
	files := make([]string, len(cmd.Files))
	for i, name := range cmd.Files {
		// A name that is not in the working folder is looked for in --dir.
		files[i] = name
		if _, err := os.Lstat(name); err == nil {
			if files[i], err = filepath.Abs(name); err != nil {
				return err
			}
		}
	}
	var records []witness.Record
	cfg, err := witnessConfig(w.Dir)
	if err == nil {
		records, err = witness.Add(ctx, cfg, cmd.Phase, files...)
	}
	if err != nil {
		return c.refuseWitness(ctx, cmd.outputFlags, witnessAddSchema, err)
	}
	return c.print(cmd.outputFlags, witnessAdded{Schema: witnessAddSchema, Verdict: bto.Pass, Records: records}, bto.Pass)
}

const witnessAddSchema = "btokit/witness-add/v1"

type witnessAdded struct {
	Schema  string           `json:"schema"`
	Verdict bto.Verdict      `json:"verdict"`
	Reason  string           `json:"reason,omitempty"`
	Records []witness.Record `json:"records"`
}

func (r witnessAdded) Document() report.Document {
	if r.Verdict == bto.Abort {
		return report.Document{Title: "Witness", Verdict: r.Verdict, Summary: []report.Block{report.Fields{{Label: "Reason", Value: r.Reason}}}}
	}
	table := report.Table{Header: []string{"Record", "Phase", "File", "Hash"}}
	for _, record := range r.Records {
		table.Rows = append(table.Rows, []string{strconv.Itoa(record.Sequence), record.Phase, record.Artifact, record.Hash})
	}
	return report.Document{Title: "Recorded in " + witness.ChainFile, Blocks: []report.Block{table}}
}

func (c *console) refuseWitness(ctx context.Context, flags outputFlags, schema string, err error) error {
	return c.refuse(ctx, flags, err, func(reason string) result {
		return witnessAdded{Schema: schema, Verdict: bto.Abort, Reason: reason, Records: []witness.Record{}}
	})
}

type witnessVerify struct {
	outputFlags
	Checkpoint string `placeholder:"FILE" help:"Also hold the record against this checkpoint."`
	PublicKey  string `placeholder:"FILE" help:"Require the checkpoint to be signed with this key."`
}

func (cmd *witnessVerify) Run(ctx context.Context, c *console, w *witnessCommand) error {
	cfg, err := witnessConfig(w.Dir)
	if err == nil {
		cfg.Checkpoint, err = cmd.checkpoint()
	}
	if err != nil {
		return c.refuseWitness(ctx, cmd.outputFlags, witness.Schema, err)
	}
	result, err := witness.Verify(ctx, cfg)
	if err != nil {
		return c.refuseWitness(ctx, cmd.outputFlags, witness.Schema, err)
	}
	return c.print(cmd.outputFlags, witnessReport{result}, bto.Verdict(result.Verdict))
}

func (cmd *witnessVerify) checkpoint() (*witness.Checkpoint, error) {
	if cmd.Checkpoint == "" {
		if cmd.PublicKey != "" {
			return nil, errors.New("--public-key needs --checkpoint FILE")
		}
		return nil, nil
	}
	text, err := readNamedFile(cmd.Checkpoint)
	if err != nil {
		return nil, err
	}
	var key string
	if cmd.PublicKey != "" {
		if key, err = readNamedFile(cmd.PublicKey); err != nil {
			return nil, err
		}
		if key == "" { // which would mean that no signature is required
			return nil, fmt.Errorf("%s is empty, and should hold a public key", cmd.PublicKey)
		}
	}
	checkpoint, err := witness.ParseCheckpoint(text, key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd.Checkpoint, err)
	}
	return &checkpoint, nil
}

type witnessReport struct{ *witness.Result }

func (r witnessReport) Document() report.Document {
	word := func(ok bool, yes, no string) string { return map[bool]string{true: yes, false: no}[ok] }
	against := "none given, so a cut tail or a recomputed chain would not show"
	if c := r.Checkpoint; c != nil {
		against = word(*r.MatchesCheckpoint, "matches", "DOES NOT MATCH") +
			fmt.Sprintf(" (records: %d, evaluations: %d; ", c.Chain.Size, c.Attestations.Size) +
			word(c.SignedBy != "", "signed by "+c.SignedBy, "no signature checked") + ")"
	}
	doc := report.Document{Title: "Witness", Verdict: bto.Verdict(r.Verdict), Blocks: []report.Block{report.Fields{
		{Label: "Self-consistent", Value: word(r.SelfConsistent, "yes", "NO")},
		{Label: "Seals", Value: word(r.Sealed, "sealed", "unsealed")},
		{Label: "Checkpoint", Value: against},
	}}}
	doc.Sections = append(outcomeSections(witness.ChainFile, "Record", r.Records), outcomeSections(witness.AttestationsFile, "Evaluation", r.Evaluations)...)
	if r.MatchesCheckpoint != nil && !*r.MatchesCheckpoint {
		doc.Sections = append(doc.Sections, report.Section{Title: "checkpoint", Verdict: bto.Block})
	}
	for _, warning := range r.Warnings {
		doc.Summary = append(doc.Summary, report.Banner{Severity: bto.Warning, Text: warning})
	}
	if r.Reason != "" {
		doc.Summary = append(doc.Summary, report.Banner{Severity: bto.Error, Text: r.Reason})
	}
	return doc
}

func outcomeSections(file, noun string, outcomes []witness.Outcome) []report.Section {
	if len(outcomes) == 0 {
		return nil
	}
	section, table := report.Section{Title: file, Verdict: bto.Pass}, report.Table{Header: []string{noun, "File", "Status"}}
	for _, o := range outcomes {
		status := string(o.Status)
		if o.Reason != "" {
			status += ": " + o.Reason
		}
		if o.Status == witness.Failed {
			section.Verdict = bto.Block
		}
		table.Rows = append(table.Rows, []string{strconv.Itoa(o.Sequence), o.Artifact, status})
	}
	section.Blocks = []report.Block{table}
	return []report.Section{section}
}

type witnessCheckpoint struct {
	SecretKey string `placeholder:"FILE" help:"Sign the checkpoint with this key."`
}

func (cmd *witnessCheckpoint) Run(ctx context.Context, c *console, w *witnessCommand) error {
	cfg, err := witnessConfig(w.Dir)
	if err != nil {
		return err
	}
	checkpoint, err := witness.Head(ctx, cfg)
	if err != nil {
		return err
	}
	text := checkpoint.String()
	if cmd.SecretKey != "" {
		key, err := readNamedFile(cmd.SecretKey)
		if err != nil {
			return err
		}
		if text, err = checkpoint.Sign(key); err != nil {
			return fmt.Errorf("%s: %w", cmd.SecretKey, err)
		}
	}
	_, err = io.WriteString(c.stdout, text)
	return err
}

type witnessKeygen struct {
	Name      string `arg:"" help:"Whose key it is, such as release-bot."`
	SecretKey string `required:"" placeholder:"FILE" help:"A new file for the secret key. The public key is printed."`
}

func (cmd *witnessKeygen) Run(c *console) error {
	secret, public, err := witness.GenerateKey(cmd.Name)
	if err != nil {
		return err
	}
	// Created and not replaced: a key that is overwritten is lost.
	f, err := os.OpenFile(cmd.SecretKey, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; name a new file for the secret key", err)
	}
	_, err = fmt.Fprintln(f, secret)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.stdout, public)
	return err
}
