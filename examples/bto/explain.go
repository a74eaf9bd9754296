package main

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
)

type explainCommand struct {
	Check  string `arg:"" optional:"" help:"A check, such as link. Without one, all are listed."`
	Format string `enum:"text,json,markdown,html" default:"text" help:"How to write it: ${enum}."`
}

func (cmd *explainCommand) Run(c *console) error {
	checks := check.All()
	if cmd.Check != "" {
		named, err := check.Named(cmd.Check)
		if err != nil {
			return fmt.Errorf("%w (bto explain lists the benchmark's checks, and bto catalog --help the catalog's)", err)
		}
		checks = []check.Check{named}
	}
	reference, err := explain(checks)
	if err != nil {
		return err
	}
	return c.print(outputFlags{Format: cmd.Format}, reference, reference.Verdict)
}

// A checkReference is what bto explain prints, and docs/checks.md is made of.
type checkReference struct {
	Schema  string        `json:"schema"`
	Verdict bto.Verdict   `json:"verdict"`
	Checks  []explanation `json:"checks"`
}

type explanation struct {
	Name     string        `json:"name"`
	Summary  string        `json:"summary"`
	Details  []string      `json:"details"`
	Kinds    []bto.Kind    `json:"kinds"`
	Optional bool          `json:"optional"`
	Damaged  []exampleFile `json:"damaged"`
	Sound    []exampleFile `json:"sound"`
}

type exampleFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func explain(checks []check.Check) (checkReference, error) {
	reference := checkReference{Schema: "btokit/explain/v1", Verdict: bto.Pass}
	for _, c := range checks {
		summary, rest, _ := strings.Cut(c.Doc, "\n")
		e := explanation{Name: c.Name, Summary: summary, Details: []string{}, Kinds: c.Kinds, Optional: c.Optional}
		for paragraph := range strings.SplitSeq(rest, "\n\n") {
			if words := strings.Fields(paragraph); len(words) > 0 {
				e.Details = append(e.Details, strings.Join(words, " "))
			}
		}
		if len(e.Kinds) == 0 {
			e.Kinds = []bto.Kind{bto.Skill, bto.Command, bto.Rule, bto.Agent}
		}
		var err error
		if e.Damaged, err = filesOf(c.Damaged); err != nil {
			return reference, err
		}
		if e.Sound, err = filesOf(c.Sound); err != nil {
			return reference, err
		}
		reference.Checks = append(reference.Checks, e)
	}
	return reference, nil
}

func filesOf(tree fs.FS) ([]exampleFile, error) {
	var files []exampleFile
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(tree, path)
		files = append(files, exampleFile{Path: path, Text: legible(string(text))})
		return err
	})
	return files, err
}

// legible spells out what a reader would miss or scroll past, and shortens
// what a secret scanner would take for a key.
func legible(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "<a byte that is not UTF-8>"), "\u200B", "<U+200B>")
	text = regexp.MustCompile(`\b(ghp_\w{4})\w+`).ReplaceAllString(text, "$1…")
	return regexp.MustCompile(`\n{10,}`).ReplaceAllStringFunc(text, func(run string) string {
		return fmt.Sprintf("\n<%d more lines>\n", len(run)-1)
	})
}

func (e explanation) scope() string {
	var kinds []string
	for _, kind := range e.Kinds {
		kinds = append(kinds, string(kind)+"s")
	}
	if e.Optional {
		return strings.Join(kinds, ", ") + " (optional)"
	}
	return strings.Join(kinds, ", ")
}

func (r checkReference) Document() report.Document {
	if len(r.Checks) > 1 {
		table := report.Table{Header: []string{"Check", "Finds"}}
		for _, e := range r.Checks {
			table.Rows = append(table.Rows, []string{e.Name, e.Summary})
		}
		return report.Document{Title: "Checks", Blocks: []report.Block{table, report.Paragraph("bto explain CHECK says more, with examples.")}}
	}
	e := r.Checks[0]
	doc := report.Document{Title: e.Name, Blocks: []report.Block{report.Paragraph(e.Summary)}}
	for _, paragraph := range e.Details {
		doc.Blocks = append(doc.Blocks, report.Paragraph(paragraph))
	}
	doc.Blocks = append(doc.Blocks, report.Fields{
		{Label: "Applies to", Value: e.scope()},
		{Label: "To suppress", Value: "<!-- bto-ignore " + e.Name + ": your reason -->"},
	})
	doc.Sections = []report.Section{exampleSection("Fails", e.Damaged), exampleSection("Passes", e.Sound)}
	return doc
}

func exampleSection(title string, files []exampleFile) report.Section {
	section := report.Section{Title: title}
	for _, f := range files {
		section.Blocks = append(section.Blocks, report.Paragraph(f.Path+":"), report.Verbatim(f.Text))
	}
	return section
}
