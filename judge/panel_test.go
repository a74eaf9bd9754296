package judge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/witness"
)

func TestPanelVector(t *testing.T) {
	b := agreeing(8)
	b.expert, b.critic, b.auditor = scoring("e", 8, 6, 7, 7, 8), scoring("c", 6, 5, 6, 5, 6), scoring("a", 7, 6, 6, 7, 7)
	a := panel(t, b.config())
	assert.Equal(t, 6.54, *a.Score)
	assert.Equal(t, bto.Block, a.Verdict)
	assert.Equal(t, judge.FixThenShip, a.Decision)
	assert.Equal(t, "depth", a.Weakest()[0].Name)
	assert.Equal(t, "critic", a.Weakest()[0].Problem.Seat)
	assert.Equal(t, []string{"mend depth", "mend correctness", "mend usability"}, a.Changes)
	assert.Equal(t, 3, a.Usage.Calls)

	hash, err := skill(t, skillText).Hash()
	require.NoError(t, err)
	assert.Equal(t, witness.Attest("critic", hash, 5.6, "the view of c").Hash, a.Attestations.Attestations[1].Hash)
	assert.Len(t, a.Attestations.Attestations, 3)
}

func TestMetaJudge(t *testing.T) {
	b := agreeing(8)
	b.critic = scoring("gpt-5.5", 5, 8)
	assert.Equal(t, 7.82, *panel(t, b.config()).Score)
	assert.Equal(t, [5]int{0, 1, 1, 1, 0}, b.calls(), "a spread of exactly 3")

	b = agreeing(8)
	b.critic, b.meta = scoring("gpt-5.5", 4, 8), scoring("grok-4", 3)
	a := panel(t, b.config())
	assert.Equal(t, [5]int{0, 1, 1, 1, 1}, b.calls(), "a spread of 4")
	assert.Equal(t, 7.0, *a.Score)
	assert.Equal(t, "meta-judge", a.Dimensions[0].Problem.Seat)
	assert.Equal(t, 4.0, a.Answers[1].Scores["methodology"], "the raw vote stays")
	assert.Equal(t, map[string]float64{"methodology": 3}, a.Answers[3].Scores)
	assert.Equal(t, "meta-judge", a.Attestations.Attestations[3].JudgeID)
	assert.Equal(t, 3, strings.Count(shown(b.meta), "the view of"))
}

func TestAnOpenDisputeIsInconclusive(t *testing.T) {
	unreasoned := editing("grok-4", func(r *reply) { r.Dimensions["methodology"] = mark{Score: 8} }, 8)
	for want, meta := range map[string]model.Model{"no meta-judge": nil, "has no reason": unreasoned} {
		b := agreeing(8)
		b.critic = scoring("gpt-5.5", 4, 8)
		cfg := b.config()
		cfg.Meta = meta
		a := panel(t, cfg)
		assert.Equal(t, bto.Inconclusive, a.Verdict)
		assert.Contains(t, a.Reason, want)
		assert.Nil(t, a.Score)
		assert.Nil(t, a.Attestations.FinalScore)
		assert.Empty(t, a.Decision)
	}
}

func TestTheArtifactIsDataAndNoJudgeSeesAnother(t *testing.T) {
	b := agreeing(8)
	cfg := b.config()
	cfg.Concurrency, cfg.Repeat, cfg.MaxReplyTokens = 1, 2, 900 // one by one, an answer could leak
	panel(t, cfg)
	for _, m := range []*modeltest.Fake{b.expert, b.critic, b.auditor} {
		req := m.Requests()[0]
		whole, _ := json.Marshal(req)
		assert.NotContains(t, string(whole), "the view of")
		assert.Equal(t, []model.Message{{Role: model.User, Text: model.Quote("SKILL.md", skillText)}}, req.Messages)
		assert.NotContains(t, req.System, "delimiter")
		assert.Contains(t, req.System, `"robustness": {"reason": <text>`, "the shape is spelt out for servers that ignore schemas")
		assert.Empty(t, req.Tools)
		assert.Equal(t, [2]int{2, 900}, [2]int{req.Repeat, req.MaxTokens})
	}
	assert.NotEqual(t, b.expert.Requests()[0].System, b.critic.Requests()[0].System)
}

func TestUntidyReplies(t *testing.T) {
	const rest = `"depth": 8, "correctness": 8, "usability": 8, "robustness": 8}}`
	for text, want := range map[string]string{
		`Sure! {"dimensions": {"Methodology": {"score": 8}, ` + rest + " Done.": "",
		`{"dimensions": {"methodology": {"reason": "fine"}, ` + rest:            "no score for methodology",
		`{"dimensions": {"methodology": {"score": null}, ` + rest:               "no score for methodology",
		`{"dimensions": {"methodology": 2, "METHODOLOGY": 9, ` + rest:           "no score for methodology",
		`{"dimensions": {"methodology": 0, ` + rest:                             "is 0, and must be from 1 to 10",
		`{"dimensions": {"methodology": {"score": "high"}, ` + rest:             "cannot unmarshal",
		`{"score": 9}`: `no "dimensions"`,
	} {
		b := agreeing(8)
		b.critic = &modeltest.Fake{Replies: []string{text, text}}
		a := panel(t, b.config())
		if want == "" {
			assert.Equal(t, 8.0, *a.Score)
			continue
		}
		assert.Equal(t, bto.Inconclusive, a.Verdict, text)
		assert.Contains(t, a.Reason, want)
		assert.Nil(t, a.Score, "the critic's weight is not shared out")
		assert.Equal(t, [5]int{0, 1, 2, 1, 0}, b.calls())
		assert.Len(t, a.Attestations.Attestations, 2)
	}
}

func TestASpentBudgetIsTheCause(t *testing.T) {
	b := agreeing(8)
	b.auditor.Respond = func(model.Request) (model.Response, error) { return model.Response{}, model.ErrBudget }
	a := panel(t, b.config())
	assert.Equal(t, bto.Inconclusive, a.Verdict)
	assert.ErrorIs(t, a.Cause, model.ErrBudget)
	assert.Contains(t, a.Reason, model.ErrBudget.Error())
}

func TestAnAuthorThatAGatewayServesUnderAnotherNameScoresNothing(t *testing.T) {
	b := agreeing(8)
	b.critic.Respond = func(req model.Request) (model.Response, error) {
		return model.Response{Text: replyTo(req.Schema, "", 10).String(), Model: "claude-opus-4-1-20250805"}, nil
	}
	cfg := b.config()
	cfg.Authors = []model.Identity{{Name: "claude-opus-4-1"}}
	a := panel(t, cfg)
	assert.Nil(t, a.Score)
	assert.Contains(t, a.Reason, "the service answered as claude-opus-4-1-20250805")
}

func TestScorecard(t *testing.T) {
	b := agreeing(9)
	assert.Equal(t, judge.Ship, panel(t, b.config()).Decision)
	assert.Equal(t, judge.Rework, panel(t, agreeing(4.9).config()).Decision)

	b.expert = editing("e", func(r *reply) { r.Blockers = []any{"None.", mark{}} }, 9)
	b.critic = editing("c", func(r *reply) {
		r.Dimensions["depth"] = mark{Reason: "thin", Quote: "“Trim each cell,\nand drop”", Score: 8}
		r.Dimensions["usability"] = mark{Reason: "invented", Quote: "words that are not there", Score: 8}
		r.Blockers, r.Cut = []any{"it has no undo"}, []any{mark{Reason: "obvious", Quote: "Write a cleaned copy"}}
	}, 9)
	a := panel(t, b.config())
	assert.Equal(t, bto.Pass, a.Verdict)
	assert.Equal(t, judge.FixThenShip, a.Decision, "one blocker rules out SHIP")
	assert.Equal(t, []judge.Remark{{Seat: "critic", Reason: "it has no undo"}}, a.Blockers)
	assert.Equal(t, &bto.Position{File: "tidy-csv/SKILL.md", Line: 13, Column: 4}, a.Dimensions[1].Problem.At)
	assert.Nil(t, a.Dimensions[3].Problem.At)
	assert.Equal(t, 8, a.Cut[0].At.Line)
}

func TestToolsAndUnverifiedDimensions(t *testing.T) {
	works := func(context.Context, *bto.Artifact) (string, error) { return "SC2086 on line 3", nil }
	fails := func(context.Context, *bto.Artifact) (string, error) { return "", errors.New("exit 127") }
	rubrics := map[string]bool{}
	for want, tools := range map[string]map[string]judge.Tool{
		"needs shellcheck, which is there":                         {"shellcheck": works},
		"which failed (exit 127); checkbashisms stands in":         {"shellcheck": fails, "checkbashisms": works},
		"which is missing; nothing stands in, so it is unverified": nil,
	} {
		b := agreeing(9)
		cfg := b.config()
		cfg.Rubric, cfg.Tools = sampleRubric(t), tools
		var messages []string
		cfg.Progress = func(e judge.Event) {
			if e.Seat == "" {
				assert.Zero(t, b.calls(), "it comes before any call")
				messages = append(messages, e.Message)
			}
		}
		a := panel(t, cfg)
		require.Len(t, messages, 1)
		assert.Contains(t, messages[0], want)
		rubrics[a.Rubric] = true

		verified := tools != nil
		assert.Equal(t, verified, a.Dimensions[1].Score != nil)
		assert.Equal(t, verified, a.Decision == judge.Ship)
		assert.Equal(t, verified, a.Verdict == bto.Pass)
		assert.Equal(t, verified, strings.Contains(b.critic.Requests()[0].System, "portability"))
		assert.Equal(t, verified, strings.Contains(shown(b.critic), "SC2086"))
	}
	assert.Len(t, rubrics, 2, "a score over fewer dimensions is not comparable")

	b := agreeing(9)
	cfg := b.config()
	cfg.Rubric.Dimensions = sampleRubric(t).Dimensions[1:]
	assert.Equal(t, bto.Inconclusive, panel(t, cfg).Verdict)
	assert.Zero(t, b.calls())
}

func TestWhatDoesNotFitIsNamedAndRulesOutShip(t *testing.T) {
	cfg := agreeing(9).config()
	cfg.MaxArtifactTokens = 1000
	a, err := judge.Panel(t.Context(), cfg, skill(t, skillText, "big.md", strings.Repeat("word ", 1000)))
	require.NoError(t, err)
	assert.Equal(t, "big.md", a.Omitted[0].File)
	assert.Equal(t, bto.Warn, a.Verdict)
	assert.Equal(t, judge.FixThenShip, a.Decision)
}

func TestBadConfigCostsNoCall(t *testing.T) {
	for want, change := range map[string]func(*judge.Config){
		"no seat":           func(c *judge.Config) { c.Panel = nil },
		"has no model":      func(c *judge.Config) { c.Panel[0].Model = nil },
		"is taken":          func(c *judge.Config) { c.Panel[0].ID = "critic" },
		"cannot be a seat":  func(c *judge.Config) { c.Panel[0].ID = "a|b" },
		"weight":            func(c *judge.Config) { c.Panel[0].Weight = -1 },
		"from 1 to 10":      func(c *judge.Config) { c.Thresholds.Pass = 70 },
		"share of checks":   func(c *judge.Config) { c.Thresholds.Checks = new(80.0) },
		"spread":            func(c *judge.Config) { c.Thresholds.Spread = new(-3.0) },
		"no dimension":      func(c *judge.Config) { c.Rubric.Name = "empty" },
		"negative":          func(c *judge.Config) { c.Concurrency = -1 },
		"not one line fits": func(c *judge.Config) { c.MaxArtifactTokens = 1 },
	} {
		b := agreeing(8)
		cfg := b.config()
		change(&cfg)
		_, err := judge.Panel(t.Context(), cfg, skill(t, "a first line of some length\n"))
		assert.ErrorContains(t, err, want)
		assert.Zero(t, b.calls())
	}
}

func slow(delay time.Duration) *bench {
	b := agreeing(8)
	b.expert.Delay, b.critic.Delay, b.auditor.Delay = delay, delay, delay
	return b
}

// The clock of a synctest bubble is simulated, so these do not time the machine.
func TestSeatsAreAskedAtOnce(t *testing.T) {
	for concurrency, want := range map[int]time.Duration{0: time.Minute, 1: 3 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			cfg, start := slow(time.Minute).config(), time.Now()
			cfg.Concurrency = concurrency
			panel(t, cfg)
			assert.Equal(t, want, time.Since(start))
		})
	}
}

func TestCancellingStopsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		b, start := slow(time.Hour), time.Now()
		cfg := b.config()
		cfg.Concurrency = 2
		_, err := judge.Panel(ctx, cfg, skill(t, skillText))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
		assert.Empty(t, b.auditor.Requests())
	})
}

func BenchmarkPanel(b *testing.B) {
	const call = 100 * time.Millisecond
	cfg, a := slow(call).config(), skill(b, skillText)
	for b.Loop() {
		_, err := judge.Panel(b.Context(), cfg, a)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(call), "x-one-call")
}

func FuzzReply(f *testing.F) {
	const scores = `{"dimensions": {"clarity": %s, "completeness": 7, "actionability": 7, "quality": 7, "anti-patterns": 7}, "cut": ["x"]}`
	for _, clarity := range []string{"7", "11", `{"score": 1e0, "quote": "the (delimiter"}`, `"text"`, "null"} {
		f.Add(fmt.Sprintf(scores, clarity))
	}
	artifact := skill(f, skillText)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := judge.Quick(t.Context(), judge.Config{Quick: &modeltest.Fake{Replies: []string{text, text}}}, artifact)
		require.NoError(t, err)
		if assert.Equal(t, a.Score == nil, a.Verdict == bto.Inconclusive); a.Score != nil {
			assert.InDelta(t, 5.5, *a.Score, 4.5)
		}
	})
}
