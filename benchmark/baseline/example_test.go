package baseline_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/benchmark/baseline"
	"github.com/btokit/btokit/bto"
)

func ExampleCompare() {
	measure := func(rule string) *benchmark.Result {
		tree := fstest.MapFS{"rules/go.md": {Data: []byte(rule)}}
		result, err := benchmark.Run(context.Background(), benchmark.Config{}, bto.Source{FS: tree})
		if err != nil {
			log.Fatal(err)
		}
		return result
	}
	before := measure("Format Go files with gofmt. See [the guide](guide.md).")
	after := measure("Format Go files with gofmt.\n\nSee [the guide](guide.md) and [the list](list.md).")

	comparison := baseline.Compare(baseline.Config{}, before, after)
	for _, change := range comparison.Artifacts {
		fmt.Println(change.Status, change.New)
	}
	// Output: worse [rules/go.md:3: the link to "list.md" leads to no file]
}

func ExampleBaseline_Apply() {
	src, err := bto.Locate(".")
	if err != nil {
		log.Fatal(err)
	}
	result, err := benchmark.Run(context.Background(), benchmark.Config{}, src)
	if err != nil {
		log.Fatal(err)
	}
	known, err := baseline.Read("bto-baseline.json")
	if err != nil {
		log.Fatal(err)
	}
	news := known.Apply(baseline.Config{}, result)
	fmt.Println(news.Verdict, len(news.Artifacts))
}
