package optimize

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
)

var simulations = flag.Int("simulations", 150, "how many whole runs to simulate for each true gain")

const simulated = `---
name: backups
description: Checks backups. Use when the user asks whether a backup works.
---

# Backups

1. Restore last night's backup into an empty database.
2. Compare the row counts with those of the live one.
`

// simulate makes whole runs against a judge with noise of SD 0.5. One of the
// five first variants is truly better by gain, and so is what is built on it.
func simulate(t *testing.T, gain float64) (rate, reported, evaluations float64) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, uint64(gain*10)))
	objective := ObjectiveFunc(Terms{Min: 1, Max: 10, Screens: true}, func(_ context.Context, trial Trial) (Score, error) {
		truth := 5.0
		if strings.Contains(trial.Artifact.Main.Text, "Time it.") {
			truth += gain
		}
		return Score{Value: truth + 0.5*random.NormFloat64()}, nil
	})
	var improved float64
	for range *simulations {
		made, better := 0, 1+random.IntN(5)
		operator := OperatorFunc(Profile{Name: "any"}, func(context.Context, Brief) (Proposal, error) {
			if made++; made == better {
				return Proposal{Edits: []Edit{{Replace: "- Time it."}}}, nil
			}
			return Proposal{Edits: []Edit{{Replace: fmt.Sprintf("- Log %d.", made)}}}, nil
		})
		cfg := Config{Operators: []Operator{operator, operator, operator, operator, operator}, Objective: objective, Concurrency: 1}
		r, err := Run(t.Context(), cfg, bto.Parse(bto.Skill, "backups/SKILL.md", simulated))
		require.NoError(t, err)
		for _, v := range r.Log {
			require.NotContains(t, []Fate{Rejected, Failed}, v.Fate, v.Reason)
		}
		if evaluations += float64(r.Evaluations - 2*len(r.Pairs)); r.Gain != nil {
			improved, reported = improved+1, reported+*r.Gain
		}
	}
	n := float64(*simulations)
	rate, reported, evaluations = improved/n, reported/improved, evaluations/n
	t.Logf("true gain %v: improved in %.1f%% of %v runs, by %.2f on average, after %.1f scores of search", gain, 100*rate, n, reported, evaluations)
	return rate, reported, evaluations
}

func TestSimulation(t *testing.T) {
	rate, _, _ := simulate(t, 0)
	assert.LessOrEqual(t, rate, 0.05)

	rate, reported, evaluations := simulate(t, 1.5)
	assert.GreaterOrEqual(t, rate, 0.75)
	assert.InDelta(t, 1.5, reported, 0.15)
	assert.InDelta(t, 15, evaluations, 2)

	if *simulations >= 1000 { // few such runs end in a gain
		_, reported, _ = simulate(t, 0.6)
		assert.Greater(t, reported, 0.7, "the docs say that a gain near the bar is overstated")
	}
}
