package optimize

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/optimize/journal"
)

// Panel returns the objective that is the panel's score, from 1 to 10. The
// quick judge, if there is one, ranks the first round. A gain on it shows that
// the text reads better to these judges, and not that an agent does better.
func Panel(cfg judge.Config) Objective {
	// A conflict is refused by Run, which knows the mutators too.
	record, _ := cfg.Provenance()
	terms := Terms{Evidence: panelEvidence, Min: 1, Max: 10, Screens: cfg.Quick != nil, Judges: record.Judges, Authors: cfg.Authors, Aliases: cfg.Aliases}
	return ObjectiveFunc(terms, func(ctx context.Context, t Trial) (Score, error) {
		seats := journal.Folder(t.Journal).Judges(cfg)
		seats.Authors, seats.Repeat, seats.Progress = t.Authors, cfg.Repeat+t.Repeat, nil
		assess := judge.Panel
		if t.Purpose == Screen {
			assess = judge.Quick
		}
		a, err := assess(ctx, seats, t.Artifact)
		switch {
		case err != nil:
			return Score{}, err
		case a.Score == nil:
			return Score{Usage: a.Usage}, cmp.Or(a.Cause, errors.New(a.Reason))
		}
		return Score{Value: *a.Score, Rubric: a.Rubric, Weaknesses: weakDimensions(a), Usage: a.Usage}, nil
	})
}

func weakDimensions(a *judge.Assessment) []Weakness {
	var weaknesses []Weakness
	for _, s := range a.Weakest() {
		w := Weakness{Name: s.Name}
		if s.Problem != nil {
			w.Detail = remarkText(*s.Problem)
		}
		weaknesses = append(weaknesses, w)
	}
	for _, r := range a.Cut {
		weaknesses = append(weaknesses, Weakness{Name: "overbuilt", Detail: remarkText(r)})
	}
	var blockers []Weakness
	for _, r := range a.Blockers {
		blockers = append(blockers, Weakness{Name: "blocker", Detail: remarkText(r)})
	}
	return slices.Concat(blockers[:min(len(blockers), 1)], weaknesses, blockers[min(len(blockers), 1):])
}

func remarkText(r judge.Remark) string {
	parts := []string{r.Reason}
	if r.At != nil {
		parts = append(parts, "At: "+r.Quote)
	}
	if r.Fix != "" {
		parts = append(parts, "Fix: "+r.Fix)
	}
	return strings.Join(parts, "\n")
}
