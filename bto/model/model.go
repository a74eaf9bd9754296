// Package model is the seam between btokit and language models.
//
// Every stage takes a [Model]. Use an adapter from a package below this one,
// wrap a client of your own with [Func], or script one with
// [github.com/btokit/btokit/bto/model/modeltest.Fake]. Give it to [Wrap] for a
// timeout, retries, limits, a [Budget] and a cache. [Ask] gets a checked,
// structured answer from it. This package holds no HTTP client.
package model

import (
	"context"
	"encoding/json"
)

// A Model answers requests. It must be safe for concurrent use.
type Model interface {
	// Identity is known before any call.
	Identity() Identity
	// Complete returns one whole reply. A reply that was cut off or refused is
	// not an error: its Finish says so.
	Complete(ctx context.Context, req Request) (Response, error)
}

// Identity says which model answers.
type Identity struct {
	// Name is the model's name as its endpoint knows it.
	Name string `json:"name"`
	// Family is the model's maker, such as "anthropic", and not whoever serves
	// it. If it is empty, provenance tells it from Name.
	Family string `json:"family,omitempty"`
	// Endpoint tells apart servers that use one name. It never holds a key.
	Endpoint string `json:"endpoint,omitempty"`
}

// A Request is one call to a model.
type Request struct {
	System   string    `json:"system,omitempty"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`
	// Schema is a JSON Schema for the reply. An adapter enforces it where its
	// service can, and returns the JSON as the reply's Text.
	Schema json.RawMessage `json:"schema,omitempty"`
	// MaxTokens bounds the reply. Zero leaves it to the adapter.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Temperature is left to the service if nil.
	Temperature *float64 `json:"temperature,omitempty"`
	// Repeat numbers requests that are the same on purpose, so that a cache
	// never makes three samples one. It is not sent to the service.
	Repeat int `json:"repeat,omitempty"`
}

// Role is who speaks in a [Message].
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// ToolCalls are what an Assistant turn asked for.
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolResults answer them, in the User turn that follows.
	ToolResults []ToolResult `json:"tool_results,omitempty"`
}

// A Tool is something that a model may ask to have run.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is a JSON Schema for the tool's input.
	Schema json.RawMessage `json:"schema"`
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is always valid JSON. Arguments that were not arrive as a JSON string.
	Input json.RawMessage `json:"input"`
}

// A ToolResult answers the [ToolCall] with the same ID.
type ToolResult struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}

// Finish is why a reply ended.
type Finish string

// The ways a reply ends. An empty Finish is read as Stop.
const (
	Stop    Finish = "stop"
	ToolUse Finish = "tool-use"
	CutOff  Finish = "cut-off" // by a token limit
	Refused Finish = "refused" // by the model or a content filter
)

// A Response is a model's reply.
type Response struct {
	Text      string     `json:"text,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	Finish    Finish     `json:"finish,omitempty"`
	Usage     Usage      `json:"usage"`
	// Model is the name that the service reported, which may differ from the
	// name that was asked for.
	Model string `json:"model,omitempty"`
}

// Usage is what calls cost.
type Usage struct {
	// Calls counts requests that reached a model, and Cached those that a
	// cache answered.
	Calls        int `json:"calls"`
	Cached       int `json:"cached,omitempty"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil if the price is unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// Add returns the sum of u and v. One call of unknown price makes the cost of
// the sum unknown.
func (u Usage) Add(v Usage) Usage {
	sum := Usage{
		Calls:        u.Calls + v.Calls,
		Cached:       u.Cached + v.Cached,
		InputTokens:  u.InputTokens + v.InputTokens,
		OutputTokens: u.OutputTokens + v.OutputTokens,
	}
	for _, part := range []Usage{u, v} {
		switch {
		case part.CostUSD != nil && sum.CostUSD != nil:
			*sum.CostUSD += *part.CostUSD
		case part.CostUSD != nil:
			sum.CostUSD = new(*part.CostUSD)
		case part.Calls > 0 || part.InputTokens > 0 || part.OutputTokens > 0:
			sum.CostUSD = nil
			return sum
		}
	}
	return sum
}

// Func returns a Model that calls complete. A reply that counts no call is
// counted as one.
func Func(id Identity, complete func(context.Context, Request) (Response, error)) Model {
	return funcModel{id, complete}
}

type funcModel struct {
	id       Identity
	complete func(context.Context, Request) (Response, error)
}

func (m funcModel) Identity() Identity { return m.id }

func (m funcModel) Complete(ctx context.Context, req Request) (Response, error) {
	resp, err := m.complete(ctx, req)
	if err == nil && resp.Usage.Calls+resp.Usage.Cached == 0 {
		resp.Usage.Calls = 1
	}
	return resp, err
}

type freshKey struct{}

// Fresh returns a context under which no cache or journal may answer: every
// call is a new sample.
func Fresh(ctx context.Context) context.Context { return context.WithValue(ctx, freshKey{}, true) }

// IsFresh reports whether ctx comes from [Fresh].
func IsFresh(ctx context.Context) bool { return ctx.Value(freshKey{}) != nil }
