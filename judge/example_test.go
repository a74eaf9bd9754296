package judge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge"
)

func Example() {
	// Scripted models stand in for those of package openai or anthropic.
	small, expert, critic, auditor := scoring("haiku", 8), scoring("sonnet", 8), scoring("gpt-5.5", 6), scoring("sonnet", 8)
	artifact := bto.Parse(bto.Skill, "tidy-csv/SKILL.md", skillText)
	ctx := context.Background()

	result, err := judge.Run(ctx, judge.Config{
		Authors: []model.Identity{{Name: "claude-opus"}},
		Quick:   small,
		Panel:   judge.DefaultPanel(expert, critic, auditor),
	}, artifact)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, *result.Score, result.Decision)
	fmt.Println(result.Provenance)
	// Output:
	// PASS 7.4 SHIP
	// Authored by:  claude-opus (anthropic)
	// Judged by:    Expert=sonnet | Critic=gpt-5.5 | Auditor=sonnet | Quick=haiku
	// Cross-family: YES (Critic=openai, another family than the author's)
}

func ExampleAggregate() {
	tally, err := judge.Aggregate(judge.Poll{Votes: []judge.Vote{
		{Seat: "expert", Weight: 2, Scores: map[string]float64{"depth": 8, "safety": 9}},
		{Seat: "critic", Weight: 1, Scores: map[string]float64{"depth": 5, "safety": 6}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*tally.Score)
	// Output: 7.5
}
