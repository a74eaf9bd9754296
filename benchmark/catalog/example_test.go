package catalog_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/btokit/btokit/benchmark/catalog"
	"github.com/btokit/btokit/bto"
)

func ExampleRun() {
	tree := fstest.MapFS{
		"skills/tidy/SKILL.md": {Data: []byte("---\ndescription: Tidies CSV files.\n---\nDrop duplicate rows.")},
		"agents/analyst.md":    {Data: []byte("---\nname: analyst\nskills: [tidy, plot]\n---\nStudy the data.")},
	}
	result, err := catalog.Run(context.Background(), catalog.Config{}, bto.Source{FS: tree})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Findings)
	// Output: WARN [agents/analyst.md:3: the catalog has no skill "plot"]
}
