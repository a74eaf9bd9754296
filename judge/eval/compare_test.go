package eval_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/eval/paired"
)

// favouring returns a judge that prefers the candidate that holds word, and else the first.
func favouring(word string) *modeltest.Fake {
	return &modeltest.Fake{Respond: func(req model.Request) (model.Response, error) {
		a, b := 8, 4
		if _, second, _ := strings.Cut(req.Messages[0].Text, "candidate B"); strings.Contains(second, word) {
			a, b = b, a
		}
		return model.Response{Text: fmt.Sprintf(`{"reason": "clearer", "score_a": %d, "score_b": %d}`, a, b)}, nil
	}}
}

func TestBlindComparison(t *testing.T) {
	for word, want := range map[string]struct {
		text   string
		effect paired.Effect
	}{
		"GOOD":     {"12 won, 0 lost, 0 tied", paired.Helps},
		"anything": {"0 won, 12 lost, 0 tied", paired.Hurts},
		"neither":  {"0 won, 0 lost, 12 tied", paired.NoEvidence},
	} {
		judge := favouring(word)
		result := mustRun(t, eval.Config{Judge: judge, Compare: true, Baseline: skillOf(poorSkill), Cases: casesOf(6, answers), Runs: 2}, skillOf(goodSkill))
		assert.Contains(t, textOf(t, result), want.text)
		assert.Equal(t, want.effect, result.Comparison.Preference.Effect)
		assert.Equal(t, bto.Pass, result.Verdict)
		assert.Len(t, judge.Requests(), result.Plan.JudgeCalls)
		assert.Equal(t, 24, result.Usage.Calls)
		assert.NotRegexp(t, "with.skill|old.skill|baseline", judge.Requests()[0].Messages[0].Text)
	}
}

func TestAFailedComparisonIsNoTieAndIsResumed(t *testing.T) {
	a, judge := new(fakeAgent), favouring("GOOD")
	cfg := eval.Config{Agent: a, Compare: true, Cases: casesOf(2, answers), Runs: 1, Journal: t.TempDir()}
	cfg.Judge = &modeltest.Fake{Respond: func(req model.Request) (model.Response, error) {
		if strings.Contains(req.Messages[0].Text, "task 1") {
			return model.Response{}, errors.New("overloaded")
		}
		return judge.Respond(req)
	}}
	result := mustRun(t, cfg, skillOf(goodSkill))
	assert.Equal(t, bto.Inconclusive, result.Verdict)
	assert.Equal(t, []int{1, 0, 1}, []int{result.Comparison.Wins, result.Comparison.Ties, result.Comparison.Errored})

	cfg.Judge = judge
	assert.Equal(t, 2, mustRun(t, cfg, skillOf(goodSkill)).Comparison.Wins)
	assert.EqualValues(t, 4, a.runs.Load())
	assert.Len(t, judge.Requests(), 2)
}
