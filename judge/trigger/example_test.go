package trigger_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/trigger"
)

func Example() {
	ctx := context.Background()
	skill := bto.Parse(bto.Skill, "tidy-csv/SKILL.md", "---\ndescription: Cleans CSV files.\n---\nRemove repeated rows.")
	// This stand-in loads the skill whenever it sees "csv".
	a := agent.Func(agent.Identity{Name: "keyword"}, func(_ context.Context, task agent.Task) (agent.Transcript, error) {
		if strings.Contains(task.Prompt, "csv") {
			return agent.Transcript{Skills: []string{"tidy-csv"}}, nil
		}
		return agent.Transcript{}, nil
	})

	result, err := trigger.Run(ctx, trigger.Config{Agent: a, Queries: []trigger.Query{
		{Text: "dedupe orders.csv", ShouldTrigger: true},
		{Text: "this export has repeated rows", ShouldTrigger: true},
		{Text: "plot sales by month", ShouldTrigger: false},
	}}, skill)
	if err != nil {
		log.Fatal(err)
	}
	for _, miss := range result.Misses() {
		fmt.Println("missed:", miss.Text)
	}

	fmt.Println(result.Verdict, *result.Precision, *result.Recall)
	// Output:
	// missed: this export has repeated rows
	// BLOCK 1 0.5
}
