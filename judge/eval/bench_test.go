package eval_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/eval/grade"
)

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// runWordy runs cases on an agent that takes its time and says 256 KiB. It
// returns how much the live heap grew for each run.
func runWordy(tb testing.TB, cases, concurrency int, delay time.Duration) (keptPerRun float64) {
	tb.Helper()
	wordy := &fakeAgent{run: func(agent.Task) (agent.Transcript, error) {
		time.Sleep(delay)
		return agent.Transcript{Answer: "GOOD " + strings.Repeat("x", 256<<10)}, nil
	}}
	var start float64
	mustRun(tb, eval.Config{Agent: wordy, Cases: casesOf(cases, saysGood, neverLoads, loads, eval.Check{Grader: grade.Regex{Pattern: "^$"}}), Concurrency: concurrency, Journal: tb.TempDir(),
		Progress: func(p eval.Progress) {
			switch p.Done {
			case 0:
				start = liveBytes()
			case p.Plan.Runs:
				keptPerRun = (liveBytes() - start) / float64(p.Plan.Runs)
			}
		}}, skillOf(goodSkill))
	return keptPerRun
}

func TestTranscriptsAreNotKept(t *testing.T) {
	assert.Less(t, runWordy(t, 40, 2, 0), 32e3)
}

// BenchmarkSlowAgent makes 3,000 runs of 200 ms, 16 at once.
func BenchmarkSlowAgent(b *testing.B) {
	const cases, runs, concurrency, delay = 500, 3000, 16, 200 * time.Millisecond
	var kept float64
	for b.Loop() {
		kept = runWordy(b, cases, concurrency, delay)
	}
	ideal := runs * delay / concurrency
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/ideal.Seconds(), "x-ideal")
	b.ReportMetric(kept, "kept-B/run")
}
