// Package evaltest asserts on an eval inside go test:
//
//	func TestSkill(t *testing.T) {
//		evaltest.Run(t, eval.Config{Agent: a}, "skills/tidy-csv")
//	}
//
// The gates are those of the [eval.Config]: every case must reach its
// Threshold, and with MinLift the skill must be shown to help.
package evaltest

import (
	"strings"
	"testing"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/config"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/judge/eval"
)

// Run evaluates the artifact at a path on disk, and holds the result to
// [Passes]. An eval that cannot start ends the test.
func Run(tb testing.TB, cfg eval.Config, path string) *eval.Result {
	tb.Helper()
	result, err := evaluate(tb, cfg, path)
	if err != nil {
		tb.Fatalf("cannot evaluate %s: %v", path, err)
		return nil
	}
	Passes(tb, result)
	return result
}

func evaluate(tb testing.TB, cfg eval.Config, path string) (*eval.Result, error) {
	tb.Helper()
	src, err := config.Locate(path)
	if err != nil {
		return nil, err
	}
	artifact, err := bto.Load(src)
	if err != nil {
		return nil, err
	}
	if cfg.Progress == nil {
		cfg.Progress = func(p eval.Event) {
			if p.Run == nil {
				tb.Log(p)
			}
		}
	}
	return eval.Run(tb.Context(), cfg, artifact)
}

// Passes fails the test unless the verdict is PASS or WARN, and logs the report
// either way. An inconclusive result fails: it has shown nothing.
func Passes(tb testing.TB, result *eval.Result) bool {
	tb.Helper()
	var text strings.Builder
	if err := report.Write(&text, result.Document(), report.Options{}); err != nil {
		text.WriteString(err.Error())
	}
	if result.Verdict.ExitCode() != 0 {
		tb.Errorf("%s: %s\n%s", result.Verdict, result.Reason, &text)
		return false
	}
	tb.Log("\n" + text.String())
	return true
}
