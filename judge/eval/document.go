package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/judge/eval/paired"
)

// Document lays the result out for reading.
func (r *Result) Document() report.Document {
	doc := report.Document{Title: "Eval of " + r.Path, File: r.Path, Verdict: r.Verdict}
	if len(r.Arms) > 0 {
		doc.Blocks = r.opening()
		for _, c := range r.Cases {
			doc.Sections = append(doc.Sections, c.section())
		}
		doc.Summary = r.summary()
	}
	if r.Reason != "" {
		severity := bto.Error
		if r.Verdict == bto.Warn {
			severity = bto.Warning
		}
		doc.Summary = append(doc.Summary, report.Banner{Severity: severity, Text: r.Reason})
	}
	return doc
}

func (r *Result) opening() []report.Block {
	fields := report.Fields{{Label: "Plan", Value: r.Plan.String()}}
	if r.Agent != nil {
		fields = append(fields, report.Field{Label: "Agent", Value: r.Agent.String()})
	}
	var blocks []report.Block
	if r.Provenance != nil {
		for _, line := range r.Provenance.Lines() {
			fields = append(fields, report.Field(line))
		}
		if banner := r.Provenance.Banner(); banner != "" {
			blocks = append(blocks, report.Banner{Severity: bto.Warning, Text: banner})
		}
	}
	if r.Workspace != "" {
		fields = append(fields, report.Field{Label: "Workspace", Value: r.Workspace})
	}
	if chart := r.caseChart(); len(chart.Ranges) > 1 {
		blocks = append(blocks, chart)
	}
	return append([]report.Block{fields}, blocks...)
}

// caseChart shows what the runs of each case span. A few repeats give no
// interval of confidence.
func (r *Result) caseChart() report.Ranges {
	const mostCases = 20
	chart := report.Ranges{Title: "Delta by case, from its worst pairing of runs to its best", Min: -1, Max: 1}
	for _, c := range r.Cases {
		if c.Delta == nil || len(c.Arms) <= baselineArm {
			continue
		}
		if with, without := c.Arms[skillArm].scores(), c.Arms[baselineArm].scores(); len(with) > 0 && len(without) > 0 {
			low, high := slices.Min(with)-slices.Max(without), slices.Max(with)-slices.Min(without)
			chart.Ranges = append(chart.Ranges, report.Range{Label: c.Name, Value: c.Delta, Low: &low, High: &high})
		}
	}
	slices.SortStableFunc(chart.Ranges, func(a, b report.Range) int { return cmp.Compare(*a.Value, *b.Value) })
	if n := len(chart.Ranges); n > mostCases {
		chart.Title += fmt.Sprintf(" (the lowest %d of %d)", mostCases, n)
		chart.Ranges = chart.Ranges[:mostCases]
	}
	return chart
}

func (a CaseArm) scores() (scores []float64) {
	for _, run := range graded(a.Runs) {
		if run.Score != nil {
			scores = append(scores, *run.Score)
		}
	}
	return scores
}

func (c CaseResult) section() report.Section {
	s := report.Section{Title: "Case " + c.Name, Verdict: c.Verdict}
	var scores []string
	lines := c.Failures()
	for _, a := range c.Arms {
		scores = append(scores, a.Role.label()+" "+figure("%.2f", a.Score))
		if i := slices.IndexFunc(a.Runs, func(run RunResult) bool { return run.Status != Graded }); i >= 0 && !slices.Contains(lines, a.Runs[i].Error) {
			lines = append(lines, a.Role.label()+": "+a.Runs[i].Error)
		}
	}
	if c.Delta != nil {
		scores = append(scores, figure("delta %+.2f", c.Delta))
	}
	s.Note = cmp.Or(strings.Join(scores, ", "), "not run")
	if c.Blame != "" {
		lines = append(lines, c.Blame.Advice())
	}
	if len(c.PassAnyway) > 0 {
		lines = append(lines, "passes without the skill too: "+strings.Join(c.PassAnyway, "; "))
	}
	if c.Unsteady {
		lines = append(lines, "unsteady: its runs disagree")
	}
	for _, warning := range c.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	if len(lines) > 0 {
		s.Blocks = []report.Block{report.List{Items: lines}}
	}
	return s
}

func (r Role) label() string { return strings.ReplaceAll(string(r), "_", " ") }

// figure shows what was not measured as a dash.
func figure(format string, value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}

func (r *Result) summary() []report.Block {
	price := report.Table{Title: "Score, and the price of one run", Header: []string{"Arm", "Score", "Tokens", "Cost", "Turns", "Extra turns", "p50", "p95"}}
	for _, a := range r.Arms {
		price.Rows = append(price.Rows, []string{
			a.Role.label(), figure("%.2f", a.Score), figure("%.0f", a.Tokens), figure("$%.4f", a.CostUSD),
			figure("%.1f", a.Turns), figure("%+.1f", a.ExtraTurns), figure("%.1fs", a.P50Seconds), figure("%.1fs", a.P95Seconds),
		})
	}
	blocks := []report.Block{price}
	if chart := r.chart(); len(chart.Ranges) > 0 {
		blocks = append(blocks, chart)
	}
	if len(r.Notes) > 0 {
		blocks = append(blocks, report.List{Title: "Notes", Items: r.Notes})
	}
	fields := report.Fields{{Label: "Effect", Value: r.effectLine()}}
	if c := r.Comparison; c != nil {
		fields = append(fields, report.Field{Label: "Blind comparison", Value: fmt.Sprintf("%d won, %d lost, %d tied; %s", c.Wins, c.Losses, c.Ties, describe(c.Preference))})
	}
	if change := r.SincePrevious; change != nil {
		value := "not comparable, as " + strings.Join(change.Causes, " and ")
		if change.Scores != nil {
			value = describe(*change.Scores)
		}
		fields = append(fields, report.Field{Label: "Since the stored result", Value: value})
	}
	if r.Usage.CostUSD != nil {
		fields = append(fields, report.Field{Label: "Spent", Value: figure("$%.4f", r.Usage.CostUSD)})
	}
	return append(blocks, fields)
}

func (r *Result) chart() report.Ranges {
	chart := report.Ranges{Title: "Delta, with its approximate 95% interval", Min: -1, Max: 1}
	for i, s := range []*paired.Summary{baselineArm: r.AgainstBaseline, controlArm: r.AgainstControl} {
		if s == nil || s.Interval == nil || i >= len(r.Arms) {
			continue
		}
		chart.Ranges = append(chart.Ranges, report.Range{Label: "against " + r.Arms[i].Role.label(), Value: s.Delta, Low: &s.Interval.Low, High: &s.Interval.High})
	}
	return chart
}

func (r *Result) effectLine() string {
	switch {
	case r.AgainstBaseline == nil:
		return "not measured, as there was no baseline arm"
	case r.AgainstControl == nil:
		return describe(*r.AgainstBaseline)
	case r.OnlyMatchesControl:
		return fmt.Sprintf("%s: it only matches its length control (%s), so unrelated prose may explain its gain over the baseline (%s)",
			r.Effect, figures(*r.AgainstControl), figures(*r.AgainstBaseline))
	}
	return fmt.Sprintf("%s: against the baseline %s; against the length control %s", r.Effect, figures(*r.AgainstBaseline), figures(*r.AgainstControl)) +
		caveat(*r.AgainstBaseline)
}

func describe(s paired.Summary) string {
	return fmt.Sprintf("%s: %s%s", s.Effect, figures(s), caveat(s))
}

func figures(s paired.Summary) string {
	if s.Delta == nil {
		return "no case was measured on both sides"
	}
	return fmt.Sprintf("delta %+.2f over %s, p = %s", *s.Delta, count(s.Pairs, "case"), figure("%.2g", s.PValue))
}

func caveat(s paired.Summary) (text string) {
	switch s.Effect {
	case paired.NoEvidence:
		text = ". That is not proof of no effect"
	case paired.TooFewCases:
		text = fmt.Sprintf(". It takes at least %d cases to show an effect", paired.MinCases)
	}
	if s.CasesToSettle != nil {
		text += fmt.Sprintf("; about %d cases would settle a delta of this size", *s.CasesToSettle)
	}
	return text
}
