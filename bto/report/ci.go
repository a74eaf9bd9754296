package report

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
)

const (
	toolName = "btokit"
	// verdictCheck names the findings that stand for a failing verdict.
	verdictCheck = "verdict"
)

func failing(v bto.Verdict) bool { return v != "" && v.ExitCode() != 0 }

// rank orders verdicts from best to worst. No verdict at all ranks with WARN.
func rank(v bto.Verdict) int {
	return slices.Index([]bto.Verdict{bto.Pass, bto.Warn, bto.Block, bto.Inconclusive, bto.Abort}, bto.Worst(cmp.Or(v, bto.Warn)))
}

// failsAlone reports whether d fails in a way that none of its sections does.
func (d Document) failsAlone() bool {
	return failing(d.Verdict) && !slices.ContainsFunc(d.Sections, func(s Section) bool { return rank(s.Verdict) >= rank(d.Verdict) })
}

// whole returns the document's own blocks as one section.
func (d Document) whole() Section {
	return Section{Title: cmp.Or(d.Title, toolName), Verdict: d.Verdict, Blocks: slices.Concat(d.Blocks, d.Summary)}
}

// alerts returns all that CI should flag: the findings, and one more for each
// failing verdict that no error accounts for.
func (d Document) alerts() []bto.Finding {
	whole := d.whole()
	if !d.failsAlone() {
		whole.Verdict = ""
	}
	alerts := whole.alerts()
	for _, s := range d.Sections {
		alerts = append(alerts, s.alerts()...)
	}
	for i := range alerts {
		if alerts[i].File == "" {
			alerts[i].Position = bto.Position{File: d.File, Line: 1}
		}
	}
	return alerts
}

func (s Section) alerts() []bto.Finding {
	findings := s.findings()
	if !failing(s.Verdict) || s.Verdict == bto.Block && slices.ContainsFunc(findings, isError) {
		return findings
	}
	alert := bto.Finding{Check: verdictCheck, Severity: bto.Error, Message: join(": ", s.Title, s.outcome())}
	alert.Remedy = plainText(only(s.Blocks, explains)...)
	inTitle := func(f bto.Finding) bool { return f.File == s.Title }
	isPath := strings.HasPrefix(strings.ToLower(path.Ext(s.Title)), ".md") && !strings.Contains(s.Title, " ")
	if isPath || slices.ContainsFunc(findings, inTitle) {
		alert.Position = bto.Position{File: s.Title, Line: 1}
	}
	return append([]bto.Finding{alert}, findings...)
}

// outcome returns the verdict with its note.
func (s Section) outcome() string { return join(", ", string(s.Verdict), s.Note) }

func (s Section) findings() []bto.Finding {
	var all []bto.Finding
	for _, b := range s.Blocks {
		if findings, ok := b.(Findings); ok {
			all = append(all, findings...)
		}
	}
	return all
}

func isError(f bto.Finding) bool { return f.Severity == bto.Error }

// explains reports whether b is the kind of block that gives a verdict's reason.
func explains(b Block) bool {
	switch b.(type) {
	case Banner, Paragraph, Fields, List:
		return true
	default:
		return false
	}
}

func only(blocks []Block, keep func(Block) bool) []Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return !keep(b) })
}

// headlines returns the lines that every format carries: the verdict, and the
// document's own fields, banners and paragraphs.
func (d Document) headlines() []string {
	var out []string
	if d.Verdict != "" {
		out = append(out, "Verdict: "+oneLine(string(d.Verdict)))
	}
	for _, b := range shown(d.whole().Blocks) {
		switch b := b.(type) {
		case Fields:
			for _, f := range b {
				out = append(out, oneLine(f.Label+": "+f.Value))
			}
		case Banner:
			out = append(out, oneLine(b.Text))
		case Paragraph:
			out = append(out, oneLine(string(b)))
		}
	}
	return out
}

// advice returns a finding's message, and its remedy on further lines.
func advice(f bto.Finding) string {
	return join("\n", oneLine(f.Message), strings.TrimRight(visible(f.Remedy), "\n"))
}

// repositoryPath spells a file as CI services match it: with slashes and no "./".
func repositoryPath(file string) string { return path.Clean(filepath.ToSlash(file)) }
