package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
)

func ExampleAsk() {
	judge := &modeltest.Fake{Replies: []string{`{"score": 11}`, `Sorry. {"score": 9}`}}

	type vote struct{ Score int }
	answer, usage, err := model.Ask(context.Background(), judge, model.Request{
		System:   "Rate the skill from 1 to 10.",
		Messages: []model.Message{{Role: model.User, Text: model.Quote("skill", "Always write the test first.")}},
		Schema:   json.RawMessage(`{"type":"object","properties":{"score":{"type":"integer"}},"required":["score"]}`),
	}, func(v vote) error {
		if v.Score < 1 || v.Score > 10 {
			return errors.New("score must be from 1 to 10")
		}
		return nil
	})
	fmt.Println(answer.Score, usage.Calls, err)
	// Output: 9 2 <nil>
}

func ExampleWrap() {
	adapter := always(model.Response{Text: "Hello.", Usage: model.Usage{InputTokens: 1000, OutputTokens: 200}})

	budget := &model.Budget{Calls: 2, CostUSD: 5}
	m, err := model.Wrap(adapter, model.Config{
		Budget:      budget,
		Price:       &model.Price{Input: 3, Output: 15},
		Concurrency: 4,
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		_, err = m.Complete(context.Background(), say("Hello?"))
	}
	fmt.Printf("$%.3f, %v\n", *budget.Used().CostUSD, errors.Is(err, model.ErrBudget))
	// Output: $0.012, true
}

// Record once with RECORD=1, commit the folder, and go test needs no model.
func ExampleWrap_replay() {
	adapter := &modeltest.Fake{Name: "critic", Replies: []string{`{"score": 7}`}}

	m, err := model.Wrap(adapter, model.Config{CacheDir: "testdata/v1", Replay: os.Getenv("RECORD") == ""})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := m.Complete(context.Background(), say("Rate this skill."))
	fmt.Println(resp.Text, err)
	// Output: {"score": 7} <nil>
}
