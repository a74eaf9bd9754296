package pack

import (
	"fmt"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
)

// Schema names the JSON form of a [Result].
const Schema = "btokit/pack/v1"

// A Result is what was found in a project, and what was done there.
type Result struct {
	Schema  string      `json:"schema"`
	Verdict bto.Verdict `json:"verdict"`
	// Reason says why the verdict is ABORT.
	Reason string `json:"reason,omitempty"`
	// Command is "init", "update", "remove", "list" or "doctor".
	Command string `json:"command"`
	DryRun  bool   `json:"dry_run"`
	// Installed is whether the project had a manifest before the command.
	Installed bool `json:"installed"`
	// Files are sorted by path, and followed by the manifest if it changes.
	Files    []File        `json:"files"`
	Findings []bto.Finding `json:"findings"`
}

// A File is one file of the pack.
type File struct {
	// Path is relative to the project, with slashes.
	Path string `json:"path"`
	// State is how the file was found, before any action.
	State State `json:"state"`
	// Action is what was done to it, or would be in a dry run.
	Action Action `json:"action,omitempty"`
}

// State is how a file on disk compares with the manifest and the pack. Line
// ends play no part in it.
type State string

// The states.
const (
	Missing  State = "missing"
	Current  State = "current"  // the same as in this version of the pack
	Outdated State = "outdated" // as another version installed it
	Edited   State = "edited"   // installed, and changed since
	Foreign  State = "foreign"  // the user's own, at a path that the pack uses
)

// Action is a change to a file.
type Action string

// The actions.
const (
	Create  Action = "create"
	Replace Action = "replace"
	Delete  Action = "delete"
	Keep    Action = "keep" // it is the user's work, so it stays
)

func (r *Result) abort(err error) (*Result, error) {
	r.Verdict, r.Reason = bto.Abort, err.Error()
	for i := range r.Files {
		r.Files[i].Action = "" // it was planned, and may not have been done
	}
	return r, err
}

func (r *Result) flag(severity bto.Severity, check string, at bto.Position, message, remedy string) {
	r.Findings = append(r.Findings, bto.Finding{Check: check, Severity: severity, Position: at, Message: message, Remedy: remedy})
}

func startOf(file string) bto.Position { return bto.Position{File: file, Line: 1, Column: 1} }

// Document lays the result out for [report.Write].
func (r *Result) Document() report.Document {
	doc := report.Document{Title: "Claude Code pack: " + r.Command, Verdict: r.Verdict}
	if r.Reason != "" {
		doc.Blocks = []report.Block{report.Banner{Severity: bto.Error, Text: r.Reason}}
		return doc
	}
	table := report.Table{Header: []string{"File", "Found"}}
	done := map[Action]int{}
	for _, f := range r.Files {
		row := []string{f.Path, string(f.State)}
		if f.Action != "" {
			row = append(row, string(f.Action))
			done[f.Action]++
		}
		table.Rows = append(table.Rows, row)
	}
	if len(done) > 0 {
		table.Header = append(table.Header, "Action")
	}
	doc.Blocks = []report.Block{table, report.Findings(r.Findings)}
	doc.Summary = []report.Block{report.Paragraph(r.summary(done))}
	return doc
}

func (r *Result) summary(done map[Action]int) string {
	var counts []string
	for _, action := range []Action{Create, Replace, Delete, Keep} {
		if done[action] > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", action, done[action]))
		}
	}
	switch {
	case counts != nil && r.DryRun:
		return "Dry run, so nothing was changed. It would " + strings.Join(counts, ", ") + "."
	case counts != nil && !r.Installed:
		return "Installed. In a new Claude Code session, type /bto or ask it to benchmark a skill."
	case counts != nil:
		return "Done: " + strings.Join(counts, ", ") + "."
	case !r.Installed:
		return "The pack is not installed here."
	case r.Command == "init", r.Command == "update":
		return "The pack is up to date."
	default:
		return "The pack is recorded in " + manifestPath + "."
	}
}
