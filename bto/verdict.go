package bto

// A Verdict is how a stage ended.
type Verdict string

// The five verdicts, from best to worst.
const (
	Pass         Verdict = "PASS"
	Warn         Verdict = "WARN"         // usable, but below the bar
	Block        Verdict = "BLOCK"        // measured, and failed a gate
	Inconclusive Verdict = "INCONCLUSIVE" // something that was asked for could not run
	Abort        Verdict = "ABORT"        // refused before anything was measured
)

// Worst returns the worst of verdicts, or [Pass] if there are none. A value
// that is not one of the five counts as [Abort].
func Worst(verdicts ...Verdict) Verdict {
	worst := 0
	order := []Verdict{Pass, Warn, Block, Inconclusive, Abort}
	for _, v := range verdicts {
		rank := 0
		for rank < len(order)-1 && order[rank] != v {
			rank++
		}
		worst = max(worst, rank)
	}
	return order[worst]
}

// ExitCode returns the process exit status for v: 0 for PASS and WARN, 1 for
// BLOCK, 3 for INCONCLUSIVE and 2 for anything else.
func (v Verdict) ExitCode() int {
	switch v {
	case Pass, Warn:
		return 0
	case Block:
		return 1
	case Inconclusive:
		return 3
	default:
		return 2
	}
}
