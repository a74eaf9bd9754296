package runner

import (
	"context"
	"fmt"
	"sync"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge/agent"
)

// ErrBudget is wrapped by the error for a run that a cap did not allow.
var ErrBudget = model.ErrBudget

// rounding keeps a cap that is exactly enough from refusing the last run.
const rounding = 1e-9

// A budget keeps runs under a cost cap. A run's cost is known only afterwards,
// so the first runs alone, and each later one is expected to cost as much as
// the dearest so far.
type budget struct {
	capUSD float64

	mu       sync.Mutex
	changed  chan struct{} // closed when a run ends
	spent    float64
	dearest  float64
	measured int // runs that showed what a run costs
	running  int
	unpriced bool
}

func newBudget(capUSD float64) *budget {
	return &budget{capUSD: capUSD, changed: make(chan struct{})}
}

// admit waits until a run may start, and returns what it may spend.
func (b *budget) admit(ctx context.Context) (float64, error) {
	if b.capUSD == 0 {
		return 0, ctx.Err()
	}
	for ctx.Err() == nil {
		allowance, changed, err := b.reserve()
		if changed == nil {
			return allowance, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return 0, ctx.Err()
}

// reserve admits a run, refuses it, or returns a channel to wait on.
func (b *budget) reserve() (allowance float64, changed <-chan struct{}, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left, mean := b.capUSD-b.spent, b.spent/float64(max(b.measured, 1))
	expected := max(b.dearest, mean)
	switch {
	case b.unpriced:
		return 0, nil, fmt.Errorf("%w: a cap of $%g cannot be held, because the model's price is unknown; give its price, or drop the cap", ErrBudget, b.capUSD)
	case b.running > 0 && (b.measured == 0 || left+rounding < expected*float64(b.running+1)):
		return 0, b.changed, nil
	case left < rounding || left+rounding < mean:
		return 0, nil, fmt.Errorf("%w: $%.4g of $%g is spent, and another run would pass the cap; raise it to go on", ErrBudget, b.spent, b.capUSD)
	}
	allowance = left - expected*float64(b.running)
	b.running++
	return allowance, nil, nil
}

// settle ends a run that admit let start.
func (b *budget) settle(t agent.Transcript) {
	if b.capUSD == 0 {
		return
	}
	b.charge(t.Usage)
	b.mu.Lock()
	defer b.mu.Unlock()
	cost := 0.0
	if t.Usage.CostUSD != nil {
		cost = *t.Usage.CostUSD
	}
	// A run that failed for free, or that a cache answered, shows nothing.
	if cost > 0 || t.Ending != "" && t.Ending != agent.Errored && t.Usage.Cached == 0 {
		b.measured++
	}
	b.dearest = max(b.dearest, cost)
	b.running--
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *budget) charge(usage model.Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if usage.CostUSD != nil {
		b.spent += *usage.CostUSD
	} else if usage.InputTokens+usage.OutputTokens > 0 {
		b.unpriced = true
	}
}
