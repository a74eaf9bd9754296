package optimize_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/trigger"
	"github.com/btokit/btokit/optimize"
)

func queries(each int) (all []trigger.Query) {
	for i := range each {
		all = append(all, trigger.Query{Text: fmt.Sprintf("bills for client-%d", i), ShouldTrigger: true}, trigger.Query{Text: fmt.Sprintf("taxes for client-%d", i)})
	}
	return all
}

// picker loads a skill whose description has the first word of the query.
func picker(see func(context.Context, agent.Task) error) agent.Agent {
	var mu sync.Mutex
	return agent.Func(agent.Identity{Name: "picker"}, func(ctx context.Context, task agent.Task) (agent.Transcript, error) {
		mu.Lock()
		defer mu.Unlock()
		t := agent.Transcript{Answer: "Done.", Usage: model.Usage{Calls: 1}}
		if strings.Contains(task.Skills[0].Description(), strings.Fields(task.Prompt)[0]) {
			t.Skills = []string{"invoices"}
		}
		return t, see(ctx, task)
	})
}

func TestTune(t *testing.T) {
	writer := answering("writer", func(prompt string) any {
		if strings.Contains(prompt, "loaded, and should not have") {
			return map[string]string{"description": "Use for: bills."}
		}
		return map[string]string{"description": "Use for bills and taxes."}
	})
	heldOut, down := map[string]bool{}, errors.New("the agent is down")
	cfg := optimize.TuneConfig{Mutator: writer, Journal: t.TempDir(), Trigger: trigger.Config{Queries: queries(5), Runs: 1, Agent: picker(func(ctx context.Context, task agent.Task) error {
		if model.IsFresh(ctx) {
			heldOut[task.Prompt] = true
			if down != nil {
				return fmt.Errorf("%w: %w", model.ErrBudget, down)
			}
		}
		return nil
	})}}
	original := "\ufeff" + strings.ReplaceAll(invoices, "\n", "\r\n")
	r, err := optimize.Tune(t.Context(), cfg, skill(t, original))
	require.NoError(t, err)
	assert.ErrorIs(t, r.Cause, model.ErrBudget)

	down = nil
	r, err = optimize.Tune(t.Context(), cfg, skill(t, original))
	require.NoError(t, err)
	assert.Equal(t, []optimize.Fate{optimize.Outranked, optimize.Accepted}, fates(r))
	assert.Equal(t, optimize.Converged, r.Stop)
	assert.Equal(t, 0.5, *r.Gain)
	assert.Equal(t, 4*10, r.Usage.Calls, "the search is resumed")
	assert.Equal(t, strings.Replace(original, "Drafts invoices from time sheets. Use when the user asks for an invoice.", `"Use for: bills."`, 1), r.Best.Main.Raw)

	wanted := 0
	for query := range heldOut {
		assert.NotContains(t, promptOf(writer.Requests()...), query)
		wanted += strings.Count(query, "bills")
	}
	assert.Equal(t, []int{4, 2}, []int{len(heldOut), wanted}, "40% of each class")
}

func TestTuneStops(t *testing.T) {
	writer := answering("writer", func(prompt string) any { return map[string]string{"description": fmt.Sprint("Use for ", len(prompt))} })
	cfg := optimize.TuneConfig{Mutator: writer, Trigger: trigger.Config{Queries: queries(2), Runs: 1, Agent: picker(func(context.Context, agent.Task) error { return nil })}}
	r, err := optimize.Tune(t.Context(), cfg, skill(t, strings.Replace(invoices, "Drafts invoices", "Drafts bills", 1)))
	require.NoError(t, err)
	assert.Equal(t, optimize.LeftAlone, r.Outcome)

	r, err = optimize.Tune(t.Context(), cfg, skill(t, invoices))
	require.NoError(t, err)
	assert.Equal(t, optimize.NotImproved, r.Outcome)
	assert.Len(t, writer.Requests(), 5)

	_, err = optimize.Tune(t.Context(), cfg, bto.Parse(bto.Rule, "r.md", "Be brief."))
	assert.ErrorContains(t, err, "only a skill or a command")
	cfg.Trigger.Queries = queries(1)
	_, err = optimize.Tune(t.Context(), cfg, skill(t, invoices))
	assert.ErrorContains(t, err, "two of each")
}
