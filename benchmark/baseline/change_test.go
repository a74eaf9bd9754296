package baseline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
)

type measurement = benchmark.Measurement

// flawed is a skill that is BLOCK for one error.
func flawed(path string) measurement {
	m := measurement{
		Path: path, Kind: bto.Skill, Verdict: bto.Block, Score: new(0.8), Scoring: 1, Level: "static", Hosts: []check.Host{check.ClaudeCode}, Golden: "workflow",
		Layers: []benchmark.LayerResult{{ID: "B0", Weight: 0.3, Score: new(0.8)}, {ID: "B3", Weight: 0.2, Score: new(0.8)}},
	}
	find(&m, "link", bto.Error, `the link to "step1.md" leads to no file`)
	find(&m, "size", bto.Warning, "the file has 612 lines")
	find(&m, "description", bto.Warning, "description has 1,100 characters")
	find(&m, "disclosure", bto.Warning, `nothing leads to "a.md", so`)
	return m
}

func find(m *measurement, check string, severity bto.Severity, message string) {
	m.Findings = append(m.Findings, bto.Finding{Check: check, Severity: severity, Message: message, Position: bto.Position{File: m.Path, Line: len(m.Findings) + 1}})
}

func resultOf(artifacts ...measurement) *benchmark.Result {
	return &benchmark.Result{Schema: benchmark.Schema, Preconditions: "ALL_GREEN", Artifacts: artifacts}
}

func text(t *testing.T, doc report.Document) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, report.Write(&out, doc, report.Options{}))
	return out.String()
}

func TestWhatIsAChange(t *testing.T) {
	for name, tc := range map[string]struct {
		edit    func(*measurement)
		status  Status
		verdict bto.Verdict
		news    int
	}{
		"nothing":     {func(*measurement) {}, Same, bto.Pass, 0},
		"moved lines": {func(m *measurement) { m.Findings[0].Line = 99 }, Same, bto.Pass, 0},
		"drifting figures": {func(m *measurement) {
			m.Findings[1].Message, m.Findings[2].Message, m.Findings[3].Message = "the body has 9000 tokens", "description has 999 characters", `nothing leads to "a.md", so`
		}, Same, bto.Pass, 0},
		"a figure in quotes":   {func(m *measurement) { m.Findings[0].Message = `the link to "step2.md" leads to no file` }, Worse, bto.Block, 1},
		"a second copy":        {func(m *measurement) { m.Findings = append(m.Findings, m.Findings[0]) }, Worse, bto.Block, 1},
		"another file":         {func(m *measurement) { m.Findings[0].File = "a/notes.md" }, Worse, bto.Block, 1},
		"a graver severity":    {func(m *measurement) { m.Findings[1].Severity = bto.Error }, Worse, bto.Block, 1},
		"a milder severity":    {func(m *measurement) { m.Findings[0].Severity = bto.Info }, Same, bto.Pass, 0},
		"new advice":           {func(m *measurement) { find(m, "vague", bto.Info, "hm") }, Same, bto.Pass, 1},
		"a finding less":       {func(m *measurement) { m.Findings = m.Findings[1:] }, Better, bto.Pass, 0},
		"a fall of 0.02":       {func(m *measurement) { m.Score = new(0.78) }, Same, bto.Pass, 0},
		"a greater fall":       {func(m *measurement) { m.Score = new(0.7799) }, Worse, bto.Block, 0},
		"a rise":               {func(m *measurement) { m.Score = new(0.9) }, Better, bto.Pass, 0},
		"ABORT":                {func(m *measurement) { m.Score, m.Verdict = nil, bto.Abort }, NotComparable, bto.Abort, 0},
		"INCONCLUSIVE":         {func(m *measurement) { m.Score, m.Verdict = nil, bto.Inconclusive }, NotComparable, bto.Inconclusive, 0},
		"another scoring":      {func(m *measurement) { m.Score, m.Scoring = new(0.5), 2 }, NotComparable, bto.Inconclusive, 0},
		"another level":        {func(m *measurement) { m.Score, m.Level = new(0.5), "full" }, NotComparable, bto.Inconclusive, 0},
		"another host":         {func(m *measurement) { m.Score, m.Hosts[0] = new(0.5), check.Spec }, NotComparable, bto.Inconclusive, 0},
		"other weights":        {func(m *measurement) { m.Score, m.Layers[0].Weight = new(0.5), 1 }, NotComparable, bto.Inconclusive, 0},
		"another chosen shape": {func(m *measurement) { m.Score, m.Samples = new(0.5), []string{"reference"} }, NotComparable, bto.Inconclusive, 0},
		"an edit and classic":  {func(m *measurement) { m.Score, m.Samples, m.Layers[1].Score = new(0.5), []string{"classic"}, new(0.7) }, NotComparable, bto.Inconclusive, 0},
		"damage that refits":   {func(m *measurement) { m.Score, m.Golden, m.Layers[1].Score = new(0.5), "directive", new(0.7) }, Worse, bto.Block, 0},
	} {
		t.Run(name, func(t *testing.T) {
			after := flawed("a/SKILL.md")
			tc.edit(&after)
			c := Compare(Config{}, resultOf(flawed("a/SKILL.md")), resultOf(after))
			assert.Equal(t, tc.verdict, c.Verdict)
			assert.Equal(t, tc.status, c.Artifacts[0].Status)
			assert.Len(t, c.Artifacts[0].New, tc.news)
			assert.Equal(t, tc.status == NotComparable, c.Artifacts[0].Delta == nil)
		})
	}
}

func TestSlippingIntoBlockFailsWithinTheTolerance(t *testing.T) {
	before, after := flawed("a"), flawed("a")
	before.Verdict, after.Score = bto.Warn, new(0.79)
	assert.Equal(t, bto.Block, Compare(Config{}, resultOf(before), resultOf(after)).Verdict)
	assert.Equal(t, bto.Block, Compare(Config{Tolerance: new(0.0)}, resultOf(flawed("a")), resultOf(after)).Verdict)

	before.Verdict, before.Score = bto.Abort, nil
	assert.Equal(t, bto.Inconclusive, Compare(Config{}, resultOf(before), resultOf(after)).Verdict)
}

func TestComparePairsAcrossFolders(t *testing.T) {
	mended, sound := flawed("/ci/head/skills/a/SKILL.md"), flawed("/ci/head/rules/c.md")
	mended.Findings, sound.Findings, sound.Verdict = mended.Findings[1:], nil, bto.Pass
	c := Compare(Config{}, resultOf(flawed("old/skills/a/SKILL.md"), flawed("old/skills/b/SKILL.md")), resultOf(mended, sound, flawed("/ci/head/rules/d.md")))

	var got []string
	for _, change := range c.Artifacts {
		got = append(got, string(change.Status)+" "+string(change.Verdict))
	}
	assert.Equal(t, []string{"better PASS", "added PASS", "added BLOCK", "removed PASS"}, got)
	assert.Contains(t, text(t, c.Document()), `old/skills/a/SKILL.md:1: the link to "step1.md"`)
	assert.Contains(t, text(t, c.Document()), "4 new, 1 resolved")
}
