package eval_test

import (
	"fmt"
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

// runWordy runs cases on an agent that takes its time and answers so many
// bytes. It returns how much the live heap grew for each run.
func runWordy(tb testing.TB, cases, concurrency, size int, delay time.Duration) (keptPerRun float64) {
	tb.Helper()
	wordy := &fakeAgent{run: func(agent.Task) (agent.Transcript, error) {
		time.Sleep(delay)
		return agent.Transcript{Answer: "GOOD " + strings.Repeat("x", size)}, nil
	}}
	var start float64
	mustRun(tb, eval.Config{Agent: wordy, Cases: casesOf(cases, saysGood, neverLoads, loads, eval.Check{Grader: grade.Regex{Pattern: "^$"}}), Concurrency: concurrency, Journal: tb.TempDir(),
		Progress: func(p eval.Event) {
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
	assert.Less(t, runWordy(t, 20, 2, 256<<10, 0), 64e3)
}

// BenchmarkSlowAgent makes 3,000 runs of 200 ms, 16 at once.
func BenchmarkSlowAgent(b *testing.B) {
	const cases, runs, concurrency, delay = 500, 3000, 16, 200 * time.Millisecond
	for _, size := range []int{16 << 10, 256 << 10} {
		b.Run(fmt.Sprintf("%dKiB", size>>10), func(b *testing.B) {
			var kept float64
			for b.Loop() {
				kept = runWordy(b, cases, concurrency, size, delay)
			}
			ideal := runs * delay / concurrency
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/ideal.Seconds(), "x-ideal")
			b.ReportMetric(kept, "kept-B/run")
		})
	}
}
