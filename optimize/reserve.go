package optimize

import "github.com/btokit/btokit/bto/model"

// A cost is usage in the three units that a budget caps.
type cost struct{ calls, tokens, usd float64 }

// costOf counts a reply from a cache as a call, which it would be under model.Fresh.
func costOf(u model.Usage) cost {
	c := cost{calls: float64(u.Calls + u.Cached), tokens: float64(u.InputTokens + u.OutputTokens)}
	if u.CostUSD != nil {
		c.usd = *u.CostUSD
	}
	return c
}

func (c cost) max(d cost) cost {
	return cost{max(c.calls, d.calls), max(c.tokens, d.tokens), max(c.usd, d.usd)}
}

func (c cost) plus(n int, d cost) cost {
	times := float64(n)
	return cost{c.calls + times*d.calls, c.tokens + times*d.tokens, c.usd + times*d.usd}
}

// affords reports whether the budget covers so many more variants, and then
// the confirmation, at the highest prices so far.
func (s *search) affords(variants int) bool {
	if s.Budget == nil {
		return true
	}
	// An agent that calls its own model is in the result's usage alone.
	shared, own := s.Budget.Used(), s.result.Usage
	shared.Cached, own.Cached = 0, 0
	need := costOf(shared).max(costOf(own)).plus(variants, s.perProposal).plus(variants+2*s.Pairs, s.perScore)
	fits := func(need, most float64) bool { return most == 0 || need <= most }
	return fits(need.calls, float64(s.Budget.Calls)) && fits(need.tokens, float64(s.Budget.Tokens)) && fits(need.usd, s.Budget.CostUSD)
}
