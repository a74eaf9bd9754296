package model

import "fmt"

// String returns the calls, tokens and cost in words.
func (u Usage) String() string {
	text := fmt.Sprintf("%d calls", u.Calls)
	if u.Calls == 1 {
		text = "1 call"
	}
	if u.Cached > 0 {
		text += fmt.Sprintf(" and %d from the cache", u.Cached)
	}
	text += fmt.Sprintf(", %d tokens in, %d out", u.InputTokens, u.OutputTokens)
	switch {
	case u.CostUSD != nil:
		text += fmt.Sprintf(", $%.4f", *u.CostUSD)
	case u.Calls > 0:
		text += ", cost unknown"
	}
	return text
}
