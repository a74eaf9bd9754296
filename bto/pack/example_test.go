package pack_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/btokit/btokit/bto/pack"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}

	if _, err := pack.Init(ctx, pack.Config{}, dir); err != nil {
		log.Fatal(err)
	}
	result, err := pack.Doctor(ctx, dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Files[0].Path, result.Files[0].State)

	_ = os.RemoveAll(dir)
	// Output: PASS .claude/agents/bto-optimizer.md current
}
