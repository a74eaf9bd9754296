package optimize_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/optimize"
)

// In floats 4.4-3.9 is over 0.5, and 4.4-3.4 is over 1.
func TestThresholdEdges(t *testing.T) {
	for name, test := range map[string]struct {
		objective optimize.Objective
		fates     []optimize.Fate
		outcome   optimize.Outcome
	}{
		"a gain of 0.5":          {ladder(1, 10, 3.9, 4.4), []optimize.Fate{optimize.Carried}, optimize.NotImproved},
		"a gain just over":       {ladder(1, 10, 3.9, 4.400001), []optimize.Fate{optimize.Accepted}, optimize.Improved},
		"a drop of 1":            {ladder(1, 10, 4.4, 3.4), []optimize.Fate{optimize.Carried}, optimize.NotImproved},
		"a drop just over":       {ladder(1, 10, 4.4, 3.399999), []optimize.Fate{optimize.RolledBack}, optimize.NotImproved},
		"a baseline of 8":        {ladder(1, 10, 8, 9), []optimize.Fate{optimize.Accepted}, optimize.Improved},
		"a baseline just over":   {ladder(1, 10, 8.000001, 10), nil, optimize.LeftAlone},
		"a scaled gain":          {ladder(0, 90, 30, 35), []optimize.Fate{optimize.Carried}, optimize.NotImproved},
		"a scaled gain, over":    {ladder(0, 90, 30, 35.001), []optimize.Fate{optimize.Accepted}, optimize.Improved},
		"a scaled baseline":      {ladder(0, 1, 7.0/9, 1), []optimize.Fate{optimize.Accepted}, optimize.Improved},
		"a scaled baseline over": {ladder(-1, 0, -0.22, 0), nil, optimize.LeftAlone},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, optimize.Config{Objective: test.objective, Rounds: 1})
			assert.Equal(t, test.fates, fates(r))
			assert.Equal(t, test.outcome, r.Outcome)
			assert.Equal(t, test.outcome == optimize.Improved, r.Gain != nil && r.Diff != "" && r.Confirmed)
			assert.Equal(t, 0, r.Verdict.ExitCode())
		})
	}
}

func TestAThresholdOfZeroIsNotTheDefault(t *testing.T) {
	r := run(t, optimize.Config{Objective: ladder(1, 10, 5, 5.1), Rounds: 1, Thresholds: optimize.Thresholds{Gain: new(0.0)}})
	assert.Equal(t, optimize.Improved, r.Outcome)
	r = run(t, optimize.Config{Objective: ladder(1, 10, 5, 9), Rounds: 1, MaxGrowth: new(0.0)})
	assert.Equal(t, []optimize.Fate{optimize.Rejected}, fates(r))
}

func TestRollbackReturnsToTheBest(t *testing.T) {
	r := run(t, optimize.Config{Objective: ladder(1, 10, 4, 6, 5.5, 4.9, 7), Rounds: 5})
	var bases []int
	for _, v := range r.Log[:4] {
		bases = append(bases, v.Base)
	}
	assert.Equal(t, []int{0, 1, 2, 1}, bases)
	assert.Equal(t, []optimize.Fate{optimize.Accepted, optimize.Carried, optimize.RolledBack, optimize.Accepted}, fates(r)[:4])
	assert.Equal(t, 4, r.Winner)
	assert.Equal(t, invoices+"- Mind point 1.\n- Mind point 4.\n", r.Best.Main.Raw)
}

func TestConvergence(t *testing.T) {
	r := run(t, optimize.Config{Objective: ladder(1, 10, 5, 5, 5, 5, 9), Rounds: 10})
	assert.Equal(t, optimize.Converged, r.Stop)
	assert.Equal(t, 3, r.Rounds)
	assert.Equal(t, bto.Warn, r.Verdict)
	assert.Contains(t, text(t, r.Document()), "nothing beat the original")

	r = run(t, optimize.Config{Objective: ladder(1, 10, 5, 5, 5, 7), Rounds: 10})
	assert.Equal(t, 6, r.Rounds, "a gain in the third round starts the count anew")

	r = run(t, optimize.Config{Objective: ladder(1, 10, 1, 2, 3, 4, 5, 6, 7), Rounds: 4})
	assert.Equal(t, optimize.RoundCap, r.Stop)
	assert.Equal(t, 4, r.Rounds)
}

func TestSpentBudget(t *testing.T) {
	for _, allowed := range []int{2, 3, 5, 8} {
		left := allowed
		r := run(t, optimize.Config{Concurrency: 1, Objective: spied(ladder(1, 10, 4, 6), func(context.Context, optimize.Trial) error {
			if left--; left < 0 {
				return fmt.Errorf("judge: %w", model.ErrBudget)
			}
			return nil
		})})
		assert.Equal(t, -1, left, "nothing is tried after the refusal")
		assert.Equal(t, bto.Inconclusive, r.Verdict)
		assert.Equal(t, optimize.Unconfirmed, r.Outcome)
		assert.ErrorIs(t, r.Cause, model.ErrBudget)
		assert.Contains(t, r.Diff, "+- Mind point 1.")
		assert.Nil(t, r.Gain)
		for _, v := range r.Log {
			assert.False(t, v.Fate == optimize.Failed && v.Score != nil)
		}
		assert.ErrorIs(t, r.Write(t.TempDir()), optimize.ErrUnconfirmed)
		assert.Contains(t, text(t, r.Document()), "UNCONFIRMED")
	}
}

func TestConfirmationIsReserved(t *testing.T) {
	r := run(t, optimize.Config{Objective: ladder(1, 10, 4, 6, 8), Budget: &model.Budget{Calls: 12}})
	assert.Equal(t, optimize.Reserve, r.Stop)
	assert.True(t, r.Confirmed)
	assert.Equal(t, 12, r.Usage.Calls)
}

func TestOnlyTheFreshFigureIsReported(t *testing.T) {
	// The search sees a lead of 4, and the fresh pairs see leads.
	confirming := func(leads ...float64) *optimize.Result {
		return run(t, optimize.Config{Rounds: 1, Objective: optimize.ObjectiveFunc(optimize.Terms{Min: 1, Max: 10}, func(ctx context.Context, trial optimize.Trial) (optimize.Score, error) {
			assert.Equal(t, trial.Purpose == optimize.Confirm, model.IsFresh(ctx))
			switch {
			case trial.Artifact.Main.Raw == invoices:
				return optimize.Score{Value: 3.9}, nil
			case trial.Purpose == optimize.Confirm:
				return optimize.Score{Value: 3.9 + leads[trial.Repeat-1]}, nil
			}
			return optimize.Score{Value: 7.9}, nil
		})})
	}
	r := confirming(1, 1, 0.5, 1.5, 1)
	assert.Equal(t, []float64{3.9, 4.9, 1}, []float64{*r.Before, *r.After, *r.Gain})
	assert.Contains(t, text(t, r.Document()), "+1, from 3.9 to 4.9")

	for want, r := range map[int]*optimize.Result{2: confirming(3, -0.1), 3: confirming(3, 3, 0), 5: confirming(0.5, 0.5, 0.5, 0.5, 0.5)} {
		assert.Len(t, r.Pairs, want)
		assert.Equal(t, optimize.NotImproved, r.Outcome)
		assert.Nil(t, r.Gain)
		assert.Nil(t, r.Best)
	}
}

func TestAFailureIsNeverAScore(t *testing.T) {
	down := errors.New("the service is down")
	variantGets := func(score optimize.Score, err error) optimize.Objective {
		return optimize.ObjectiveFunc(optimize.Terms{Min: 1, Max: 10}, func(_ context.Context, trial optimize.Trial) (optimize.Score, error) {
			if trial.Artifact.Main.Raw == invoices {
				return optimize.Score{Value: 5}, nil
			}
			return score, err
		})
	}
	for want, objective := range map[string]optimize.Objective{
		"is down":            variantGets(optimize.Score{Value: 9}, down),
		"gave 11":            variantGets(optimize.Score{Value: 11}, nil),
		"gave NaN":           variantGets(optimize.Score{Value: math.NaN()}, nil),
		"cannot be compared": variantGets(optimize.Score{Value: 9, Rubric: "another"}, nil),
	} {
		r := run(t, optimize.Config{Objective: objective})
		assert.Equal(t, bto.Inconclusive, r.Verdict)
		assert.Contains(t, r.Reason, want)
		assert.Equal(t, optimize.Failure, r.Stop)
		require.Equal(t, []optimize.Fate{optimize.Failed}, fates(r))
		assert.Nil(t, r.Log[0].Score)
	}

	r := run(t, optimize.Config{Objective: spied(ladder(1, 10, 5), func(context.Context, optimize.Trial) error { return down })})
	assert.ErrorIs(t, r.Cause, down)
	assert.Nil(t, r.Baseline)
	assert.Empty(t, r.Log)
}

func TestCancel(t *testing.T) {
	for _, purpose := range []optimize.Purpose{optimize.Search, optimize.Confirm} {
		ctx, cancel := context.WithCancel(t.Context())
		objective := spied(ladder(1, 10, 4, 6), func(_ context.Context, trial optimize.Trial) error {
			if trial.Purpose == purpose {
				cancel()
			}
			return nil
		})
		_, err := optimize.Run(ctx, optimize.Config{Operators: []optimize.Operator{numberer()}, Objective: objective}, skill(t, invoices))
		assert.ErrorIs(t, err, context.Canceled)
	}
}

func TestRefusals(t *testing.T) {
	objective, operators := ladder(1, 10, 5), []optimize.Operator{numberer()}
	for want, cfg := range map[string]optimize.Config{
		"no objective":      {Operators: operators},
		"model is missing":  {Objective: objective, Operators: optimize.Operators(nil)},
		"declare its range": {Operators: operators, Objective: ladder(0, 0, 0)},
		"from 1 to 50":      {Operators: operators, Objective: objective, Rounds: 51},
		"from 0 to 9":       {Operators: operators, Objective: objective, Thresholds: optimize.Thresholds{Gain: new(math.NaN())}},
		"most growth":       {Operators: operators, Objective: objective, MaxGrowth: new(-1.0)},
	} {
		_, err := optimize.Run(t.Context(), cfg, skill(t, invoices))
		assert.ErrorContains(t, err, want)
	}
	cfg := optimize.Config{Operators: operators, Objective: objective}
	_, err := optimize.Run(t.Context(), cfg, skill(t, invoices+"caf\xe9\n"))
	assert.ErrorContains(t, err, "save it as UTF-8")

	r, err := optimize.Run(t.Context(), cfg, skill(t, strings.Replace(invoices, "rates.md", "gone.md", 1)))
	require.NoError(t, err)
	assert.Equal(t, bto.Block, r.Verdict)
	assert.Zero(t, r.Usage.Calls)
}
