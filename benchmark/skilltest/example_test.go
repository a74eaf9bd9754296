package skilltest_test

import (
	"flag"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/btokit/btokit/benchmark/check"
	"github.com/btokit/btokit/benchmark/skilltest"
	"github.com/btokit/btokit/bto"
)

var (
	t      *testing.T // that of your test function
	update = flag.Bool("update", false, "write the baseline")
)

func ExampleRun() {
	skilltest.Run(t, skilltest.Params{Dir: "skills", MinScore: 0.6})
}

// Run "go test -update" once, and commit the file.
func ExampleRun_baseline() {
	skilltest.Run(t, skilltest.Params{Baseline: "bto-baseline.json", UpdateBaseline: *update})
}

func ExampleDiscriminates() {
	owner := check.Check{
		Name: "owner",
		Run: func(p *check.Pass) error {
			if !strings.Contains(p.Artifact.Main.Body(), "Owner:") {
				p.Report(bto.Finding{Message: "the rule names no owner"})
			}
			return nil
		},
		Sound:   fstest.MapFS{"rules/go.md": {Data: []byte("Run gofmt. Owner: platform")}},
		Damaged: fstest.MapFS{"rules/go.md": {Data: []byte("Run gofmt.")}},
	}
	skilltest.Discriminates(t, owner)
}
