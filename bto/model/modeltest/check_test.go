package modeltest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
)

// parrot keeps the contract by repeating all that it is told.
func parrot(ctx context.Context, req model.Request) (model.Response, error) {
	resp := model.Response{Text: fmt.Sprint(req.System, req.Messages), Usage: model.Usage{Calls: 1}}
	switch {
	case req.MaxTokens < 100:
		resp.Finish = model.CutOff
	case req.Schema != nil:
		resp.Text = `{"city": "Paris"}`
	case req.Tools != nil && len(req.Messages) == 1:
		resp.Finish, resp.ToolCalls = model.ToolUse, []model.ToolCall{{ID: "1", Name: "weather", Input: json.RawMessage(`{"city":"Paris"}`)}}
	}
	return resp, ctx.Err()
}

type call struct {
	ctx  context.Context
	req  model.Request
	resp model.Response
	err  error
}

// flawed is a parrot with a fault before or after the call.
type flawed struct {
	name          string
	before, after func(*call)
}

func (f flawed) Identity() model.Identity { return model.Identity{Name: f.name} }

func (f flawed) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	c := call{ctx: ctx, req: req}
	if f.before != nil {
		f.before(&c)
	}
	if c.resp, c.err = parrot(c.ctx, c.req); f.after != nil {
		f.after(&c)
	}
	return c.resp, c.err
}

func TestCheckNamesEachBreach(t *testing.T) {
	for want, m := range map[string]flawed{
		"identity:":            {},
		"system prompt: the":   {before: func(c *call) { c.req.System = "" }},
		"earlier turns: the":   {before: func(c *call) { c.req.Messages = c.req.Messages[len(c.req.Messages)-1:] }},
		"token limit: a reply": {before: func(c *call) { c.req.MaxTokens = 1000 }},
		"schema: the reply":    {before: func(c *call) { c.req.Schema = nil }},
		"tools: want a tool":   {before: func(c *call) { c.req.Tools = nil }},
		"a cancelled call":     {before: func(c *call) { c.ctx = context.WithoutCancel(c.ctx) }},
		"must end when":        {before: func(*call) { time.Sleep(time.Minute) }},
		"request was changed":  {before: func(c *call) { c.req.Messages[0].Text += "!" }},
		"usage must count":     {after: func(c *call) { c.resp.Usage.Calls = 0 }},
		`finish "length"`:      {after: func(c *call) { c.resp.Finish = "length" }},
		"it is down":           {after: func(c *call) { c.err = errors.New("it is down") }},
		"concurrent calls:":    {after: func(c *call) { c.resp.Text = strings.ReplaceAll(c.resp.Text, "olive", "maple") }},
		"a call needs an ID":   {after: func(c *call) { clear(c.resp.ToolCalls) }},
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if want != "identity:" {
					m.name = "parrot"
				}
				assert.ErrorContains(t, modeltest.Check(t.Context(), m, modeltest.Config{}), want)
			})
		})
	}
}

func TestCheckSkipsWhatAModelCannotDo(t *testing.T) {
	plain := flawed{name: "plain", before: func(c *call) { c.req.Schema, c.req.Tools = nil, nil }}
	assert.NoError(t, modeltest.Check(t.Context(), plain, modeltest.Config{NoSchema: true, NoTools: true}))
}

func TestFakeRunsOutOfReplies(t *testing.T) {
	fake := &modeltest.Fake{Replies: []string{"one"}}
	resp, err := fake.Complete(t.Context(), model.Request{System: "first"})
	require.NoError(t, err)
	assert.Equal(t, "one", resp.Text)

	_, err = fake.Complete(t.Context(), model.Request{System: "second"})
	require.EqualError(t, err, "fake has no reply for call 2")
	assert.Equal(t, []model.Request{{System: "first"}, {System: "second"}}, fake.Requests())
}

func ExampleCheck() {
	mine := model.Func(model.Identity{Name: "parrot"}, parrot)

	err := modeltest.Check(context.Background(), mine, modeltest.Config{})
	fmt.Println(err)
	// Output: <nil>
}

func ExampleFake() {
	fake := &modeltest.Fake{Respond: func(req model.Request) (model.Response, error) {
		return model.Response{Text: strings.ToUpper(req.Messages[0].Text)}, nil
	}}
	resp, _ := fake.Complete(context.Background(), model.Request{Messages: []model.Message{{Role: model.User, Text: "hello"}}})
	fmt.Println(resp.Text, len(fake.Requests()))
	// Output: HELLO 1
}
