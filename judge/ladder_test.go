package judge_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/provenance"
)

func run(t *testing.T, cfg judge.Config, text string) *judge.Result {
	t.Helper()
	result, err := judge.Run(t.Context(), cfg, skill(t, text))
	require.NoError(t, err)
	return result
}

func asText(t *testing.T, doc report.Document) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, report.Write(&text, doc, report.Options{}))
	return text.String()
}

func TestGates(t *testing.T) {
	for _, c := range []struct {
		quick, panel float64
		verdict      bto.Verdict
		decision     judge.Decision
		calls        int
	}{
		{7, 7, bto.Pass, judge.Ship, 4},
		{6.9, 7, bto.Warn, judge.Ship, 4},
		{5, 7, bto.Warn, judge.Ship, 4},
		{4.9, 9, bto.Block, judge.Rework, 1},
		{9, 6.9, bto.Block, judge.FixThenShip, 4},
		{5, 5, bto.Block, judge.FixThenShip, 4},
		{11, 9, bto.Inconclusive, "", 2},
		{9, 11, bto.Inconclusive, "", 7},
	} {
		b := agreeing(c.panel)
		b.quick = scoring("haiku", c.quick)
		r := run(t, b.config(), skillText)
		assert.Equal(t, c.verdict, r.Verdict, c)
		assert.Equal(t, c.decision, r.Decision, c)
		assert.Equal(t, c.calls, r.Usage.Calls, c)
		assert.Equal(t, c.verdict == bto.Pass, r.Reason == "", c)
		if c.calls == 4 {
			assert.Equal(t, c.panel, *r.Score)
			assert.NotContains(t, shown(b.critic), "the view of haiku")
		} else {
			assert.Nil(t, r.Score, "only the panel's score is the result's")
		}
	}
}

func TestOffIsNotTheSameAsNotReached(t *testing.T) {
	cfg := agreeing(4).config()
	assert.Equal(t, judge.NotReached, run(t, cfg, skillText).Rungs[2].Status)
	cfg.Quick = nil
	r := run(t, cfg, skillText)
	assert.Equal(t, judge.Rung{Name: "quick", Status: "off"}, r.Rungs[1])
	assert.Equal(t, 4.0, *r.Score)
}

func TestAFailedLayer0CostsNoCall(t *testing.T) {
	broken := benchmark.Layer{ID: "X", Weight: 1, Measure: func(context.Context, *bto.Artifact) (benchmark.Outcome, error) {
		return benchmark.Outcome{}, errors.New("no such tool")
	}}
	vague := strings.Replace(skillText, "Use when the user asks to tidy or deduplicate a CSV file.", "", 1)
	for _, c := range []struct {
		text    string
		change  func(*judge.Config)
		verdict bto.Verdict
		reason  string
	}{
		{skillText + "\nSee [the guide](missing.md).\n", func(*judge.Config) {}, bto.Block, "missing.md"},
		{skillText, func(c *judge.Config) { c.Benchmark.BlockBelow, c.Benchmark.PassAbove = new(1.0), new(1.0) }, bto.Block, "blocks it"},
		{vague, func(c *judge.Config) { c.Thresholds.Checks = new(1.0) }, bto.Block, "mend trigger"},
		{skillText, func(c *judge.Config) { c.Benchmark.Layers = []benchmark.Layer{broken} }, bto.Inconclusive, "no such tool"},
	} {
		b := agreeing(9)
		cfg := b.config()
		c.change(&cfg)
		r := run(t, cfg, c.text)
		assert.Equal(t, c.verdict, r.Verdict)
		assert.Contains(t, r.Reason, c.reason)
		assert.Zero(t, b.calls())
		assert.Contains(t, asText(t, r.Document()), "Judged by:    no model")
	}
}

func TestTheJudgesAreToldOfAWarning(t *testing.T) {
	for passAbove, told := range map[float64]bool{0.5: false, 1: true} {
		b := agreeing(8)
		cfg := b.config()
		cfg.Benchmark.PassAbove = &passAbove
		assert.Equal(t, bto.Pass, run(t, cfg, skillText).Verdict)
		assert.Equal(t, told, strings.Contains(shown(b.quick), "Benchmark verdict: WARN"))
		assert.Equal(t, told, strings.Contains(shown(b.critic), "Benchmark verdict: WARN"))
	}
}

func TestAnAuthorInAnySeatCostsNoCall(t *testing.T) {
	for _, author := range []string{"claude-haiku-4-5", "sonnet", "gpt-5.5-2026-04-23", "openrouter/google/gemini-3-pro", "house-model"} {
		b := agreeing(8)
		cfg := b.config()
		cfg.Authors, cfg.Aliases = []model.Identity{{Name: "llama-4"}, {Name: author}}, map[string]string{"house-model": "grok-4"}
		a := skill(t, skillText)
		_, runErr := judge.Run(t.Context(), cfg, a)
		_, quickErr := judge.Quick(t.Context(), cfg, a)
		_, panelErr := judge.Panel(t.Context(), cfg, a)
		for _, err := range []error{runErr, quickErr, panelErr} {
			assert.ErrorAs(t, err, new(*provenance.ConflictError), author)
		}
		assert.Zero(t, b.calls())
	}
}

func TestDocument(t *testing.T) {
	b := agreeing(8)
	b.critic = editing("gpt-5.5", func(r *reply) {
		r.Blockers = []any{mark{Reason: "no undo", Quote: "drop rows that repeat"}, mark{Reason: "made up", Quote: "not in the file"}}
	}, 4, 8)
	cfg := b.config()
	cfg.Authors = []model.Identity{{Name: "gpt-4o"}}
	text := asText(t, run(t, cfg, skillText).Document())
	for _, want := range []string{
		"Authored by:  gpt-4o (openai)\n",
		"Judged by:    Expert=claude-sonnet | Critic=gpt-5.5 | Auditor=gemini-3-pro | Quick=haiku | Meta=grok-4\n",
		"SAME-FAMILY PANEL", "Preconditions: ALL_GREEN", "FIX-THEN-SHIP",
		"votes of domain-expert, critic, completeness-auditor", "(8, 4, 8)  disputed; the meta-judge ruled",
		"no undo (critic, at tidy-csv/SKILL.md:13)", "made up (critic; its quote was not found in the artifact)",
	} {
		assert.Contains(t, text, want)
	}
	assert.Contains(t, asText(t, run(t, agreeing(6.999).config(), skillText).Document()), "6.99 of 10", "never rounded up to the gate")
}

func TestVersion1Result(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1/result.json")
	require.NoError(t, err)
	var r judge.Result
	require.NoError(t, json.Unmarshal(stored, &r))
	again, err := json.Marshal(r)
	require.NoError(t, err)
	var before, after map[string]any
	require.NoError(t, errors.Join(json.Unmarshal(stored, &before), json.Unmarshal(again, &after)))
	delete(after, "benchmark") // which has a version of its own
	delete(before, "benchmark")
	assert.Equal(t, before, after)
	assert.Equal(t, judge.Schema, r.Schema)
}
