package evaltest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/eval/grade"
	"github.com/btokit/btokit/judge/evaltest"
)

const sample = "../../examples/skills/tidy-csv"

var cases = []eval.Case{{
	Name:   "counts",
	Prompt: "dedupe orders.csv",
	Checks: []eval.Check{{Name: "reports the rows", Grader: grade.Regex{Pattern: `\d+ rows out`}}},
}}

func answering(answer string, err error) agent.Agent {
	return agent.Func(agent.Identity{Name: "fake"}, func(context.Context, agent.Task) (agent.Transcript, error) {
		return agent.Transcript{Answer: answer}, err
	})
}

func TestTidyCSV(t *testing.T) {
	myAgent := answering("2 rows out", nil)
	result := evaltest.Run(t, eval.Config{Agent: myAgent, Cases: cases, Threshold: new(0.8)}, sample)
	assert.Equal(t, 6, result.Plan.Runs)
}

// A recorder keeps what a test would have failed with.
type recorder struct {
	testing.TB
	errors, fatal string
}

func (*recorder) Helper()                             {}
func (*recorder) Log(...any)                          {}
func (r *recorder) Errorf(format string, args ...any) { r.errors += fmt.Sprintf(format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.fatal += fmt.Sprintf(format, args...) }

func TestFailuresNameTheirCause(t *testing.T) {
	for name, tc := range map[string]struct {
		cfg           eval.Config
		path          string
		errors, fatal string
	}{
		"a failed check":     {eval.Config{Agent: answering("done", nil)}, sample, `(?s)^BLOCK.*"reports the rows" failed in 3 of 3`, "^$"},
		"a crash":            {eval.Config{Agent: answering("", errors.New("boom"))}, sample, "^INCONCLUSIVE.*boom", "^$"},
		"a lift on one case": {eval.Config{Agent: answering("2 rows out", nil), MinLift: new(0.1)}, sample, "^INCONCLUSIVE.*6 cases", "^$"},
		"no agent":           {eval.Config{}, sample, "^$", "no agent"},
		"no such path":       {eval.Config{}, "missing", "^$", "missing"},
		"no skill there":     {eval.Config{}, ".", "^$", "no SKILL.md"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &recorder{TB: t}
			tc.cfg.Cases = cases
			evaltest.Run(r, tc.cfg, tc.path)
			assert.Regexp(t, tc.errors, r.errors)
			assert.Regexp(t, tc.fatal, r.fatal)
		})
	}
}

func ExamplePasses() {
	t := new(recorder) // in a test, its *testing.T
	skill := bto.Parse(bto.Skill, "tidy-csv/SKILL.md", "Report the rows.")
	result, err := eval.Run(context.Background(), eval.Config{Agent: answering("2 rows out", nil), Cases: cases}, skill)
	fmt.Println(err == nil && evaltest.Passes(t, result))
	// Output: true
}
