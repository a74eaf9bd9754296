package claudecli_test

import (
	"context"
	"fmt"
	"log"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/claudecli"
)

func ExampleNew() {
	adapter, err := claudecli.New(claudecli.Config{Name: "sonnet"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Wrap(adapter, model.Config{Concurrency: 2, Budget: &model.Budget{Calls: 20}})
	if err != nil {
		log.Fatal(err)
	}
	resp, err := m.Complete(context.Background(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello?"}}})
	fmt.Println(resp.Text, err)
}
