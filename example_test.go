package btokit_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/btokit/btokit"
	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/optimize"
	"github.com/btokit/btokit/optimize/build"
	"github.com/btokit/btokit/witness"
)

func Example() {
	dir, err := os.MkdirTemp("", "record")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Scripted models stand in for real ones.
	ctx, models := context.Background(), &service{score: 7}
	writer, expert, critic, auditor := models.model("writer"), models.model("expert"), models.model("critic"), models.model("auditor")

	result, err := btokit.Run(ctx, btokit.Config{
		Build:    build.Config{Author: writer},
		Test:     judge.Config{Panel: judge.DefaultPanel(expert, critic, auditor)},
		Optimize: optimize.Config{Operators: optimize.Operators(writer)},
		Witness:  witness.Config{Dir: dir},
	}, btokit.Subject{Description: "Check that backups can be restored."})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, stage := range result.Stages {
		fmt.Println(stage.Name, stage.Verdict)
	}
	// Output:
	// build PASS
	// benchmark PASS
	// test PASS
	// optimize PASS
}
