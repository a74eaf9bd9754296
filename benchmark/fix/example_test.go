package fix_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/btokit/btokit/benchmark/fix"
	"github.com/btokit/btokit/bto"
)

func ExampleRun() {
	tree := fstest.MapFS{"commands/tag.md": {Data: []byte("---\ndescription: Release gate: use before tagging\n---\nRun the tests, then tag the commit.\n")}}
	result, err := fix.Run(context.Background(), fix.Config{DryRun: true}, bto.Source{FS: tree})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Fixes.Files[0].Diff)
	// Output:
	// --- a/commands/tag.md
	// +++ b/commands/tag.md
	// @@ -1,4 +1,4 @@
	//  ---
	// -description: Release gate: use before tagging
	// +description: "Release gate: use before tagging"
	//  ---
	//  Run the tests, then tag the commit.
}
