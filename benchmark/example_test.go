package benchmark_test

import (
	"context"
	"fmt"
	"log"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/bto"
)

func ExampleRun() {
	src, err := bto.Locate("../examples/skills")
	if err != nil {
		log.Fatal(err)
	}
	result, err := benchmark.Run(context.Background(), benchmark.Config{}, src)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range result.Artifacts {
		fmt.Println(m.Verdict, m.Name)
	}
	// Output:
	// PASS release-notes
	// PASS tidy-csv
}

func ExampleLayer() {
	brevity := benchmark.Layer{
		ID: "brevity", Weight: 0.15,
		Measure: func(_ context.Context, a *bto.Artifact) (benchmark.Outcome, error) {
			return benchmark.Outcome{Score: max(0, 1-float64(bto.EstimateTokens(a.Main.Text))/100)}, nil
		},
	}
	rule := bto.Parse(bto.Rule, "go.md", "Run `gofmt` on each file that you change.\n")
	m, err := benchmark.Measure(context.Background(), benchmark.Config{Layers: []benchmark.Layer{brevity}}, rule)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Level, *m.Layer("brevity").Score)
	// Output: B0,B1,B3,brevity 0.89
}
