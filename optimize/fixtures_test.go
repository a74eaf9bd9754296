package optimize_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/optimize"
)

const invoices = `---
name: invoices
description: Drafts invoices from time sheets. Use when the user asks for an invoice.
allowed-tools: Read
---

# Invoices

Turn a time sheet into an invoice that the client can pay without asking back.

## Steps

1. Sum the hours for each project.
2. Multiply them by the rates in [the rate card](references/rates.md).
3. Fill in ` + "`assets/form.txt`" + ` with the totals.

## Rules

- Give every amount in euros.
- Greet the reader warmly.
`

func tree(main string) fstest.MapFS {
	return fstest.MapFS{
		"invoices/SKILL.md":            {Data: []byte(main)},
		"invoices/references/rates.md": {Data: []byte("# Rates\n\nDesign costs 90 an hour, and support 60.\n")},
		"invoices/assets/form.txt":     {Data: []byte("Total:\n")},
		"invoices/evals/notes.md":      {Data: []byte("canary in the evals folder\n")},
	}
}

func skill(t *testing.T, main string) *bto.Artifact {
	t.Helper()
	a, err := bto.Load(bto.Source{FS: tree(main), Path: "invoices"})
	require.NoError(t, err)
	return a
}

// editor returns an operator that always proposes the same edits.
func editor(name string, edits ...optimize.Edit) optimize.Operator {
	return optimize.OperatorFunc(optimize.Profile{Name: name}, func(context.Context, optimize.Brief) (optimize.Proposal, error) {
		return optimize.Proposal{Summary: "the edits of " + name, Edits: edits}, nil
	})
}

// numberer adds the rule "Mind point N." with a new N in each proposal.
func numberer() optimize.Operator {
	n := 0
	return optimize.OperatorFunc(optimize.Profile{Name: "number"}, func(context.Context, optimize.Brief) (optimize.Proposal, error) {
		n++
		return optimize.Proposal{Edits: []optimize.Edit{{Replace: fmt.Sprintf("- Mind point %d.", n)}}}, nil
	})
}

var point = regexp.MustCompile(`point (\d+)\.\n$`)

// ladder scores the original by its first value, and numberer's Nth variant by the Nth after it.
func ladder(low, high float64, values ...float64) optimize.Objective {
	return optimize.ObjectiveFunc(optimize.Terms{Min: low, Max: high}, func(_ context.Context, t optimize.Trial) (optimize.Score, error) {
		n := 0
		if found := point.FindStringSubmatch(t.Artifact.Main.Text); found != nil {
			_, _ = fmt.Sscan(found[1], &n)
		}
		return optimize.Score{Value: values[min(n, len(values)-1)], Usage: model.Usage{Calls: 1}}, nil
	})
}

// spied lets see look at each trial first, and fail it.
func spied(o optimize.Objective, see func(context.Context, optimize.Trial) error) optimize.Objective {
	var mu sync.Mutex
	return optimize.ObjectiveFunc(o.Terms(), func(ctx context.Context, t optimize.Trial) (optimize.Score, error) {
		mu.Lock()
		defer mu.Unlock()
		if err := see(ctx, t); err != nil {
			return optimize.Score{}, err
		}
		return o.Score(ctx, t)
	})
}

func run(t *testing.T, cfg optimize.Config) *optimize.Result {
	t.Helper()
	if cfg.Operators == nil {
		cfg.Operators = []optimize.Operator{numberer()}
	}
	r, err := optimize.Run(t.Context(), cfg, skill(t, invoices))
	require.NoError(t, err)
	return r
}

func fates(r *optimize.Result) (all []optimize.Fate) {
	for _, v := range r.Log {
		all = append(all, v.Fate)
	}
	return all
}

// answering returns a model that replies with what answer makes of the whole prompt, as JSON.
func answering(name string, answer func(prompt string) any) *modeltest.Fake {
	return &modeltest.Fake{Name: name, Respond: func(req model.Request) (model.Response, error) {
		reply, err := json.Marshal(answer(promptOf(req)))
		return model.Response{Text: string(reply), Usage: model.Usage{Calls: 1, InputTokens: 100, OutputTokens: 10}}, err
	}}
}

func promptOf(requests ...model.Request) string {
	var text strings.Builder
	for _, req := range requests {
		text.WriteString(req.System)
		for _, m := range req.Messages {
			text.WriteString("\n" + m.Text)
		}
	}
	return text.String()
}

func text(t *testing.T, doc report.Document) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, report.Write(&out, doc, report.Options{}))
	return strings.Join(strings.Fields(out.String()), " ")
}
