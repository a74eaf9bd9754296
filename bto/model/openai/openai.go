// Package openai reaches models through the Chat Completions API: OpenAI's
// own, and that of llama.cpp, Ollama, vLLM and most gateways.
//
// Call [New], and give the result to [model.Wrap] for a timeout, retries, a
// budget and a cache: the adapter itself has none.
package openai

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/internal/wire"
)

const defaultBaseURL = "https://api.openai.com/v1"

// Config says which model to reach, and where.
type Config struct {
	// Name is the model's name at the endpoint.
	Name string
	// Family declares the model's maker, where Name does not tell it.
	Family string
	// BaseURL usually ends in /v1. The default is OpenAI's.
	BaseURL string
	// APIKey may be empty for a server that needs none.
	APIKey string
	// MaxReplyBytes bounds a reply. Default 4 MiB.
	MaxReplyBytes int64
	// HTTPClient is optional. Redirects are never followed.
	HTTPClient *http.Client
	// Notify is told when the model rejects a parameter and is asked without it.
	Notify func(note string)
}

// New returns the model. It makes no request.
func New(cfg Config) (model.Model, error) {
	key, header := strings.TrimSpace(cfg.APIKey), http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	client, err := wire.NewClient(wire.Options{
		BaseURL: cmp.Or(cfg.BaseURL, defaultBaseURL), Path: "chat/completions",
		Key: key, Header: header, HTTPClient: cfg.HTTPClient, MaxReplyBytes: cfg.MaxReplyBytes,
	})
	switch {
	case err != nil:
		return nil, err
	case cfg.Name == "":
		return nil, errors.New("the model has no name")
	case key == "" && client.Endpoint == defaultBaseURL:
		return nil, errors.New("OpenAI's API needs a key; give one, or the base URL of another server")
	}
	a := &adapter{name: cfg.Name, client: client, fallbacks: wire.Fallbacks{Name: cfg.Name, Notify: cfg.Notify}}
	return model.Func(model.Identity{Name: cfg.Name, Family: cfg.Family, Endpoint: client.Endpoint}, a.complete), nil
}

type adapter struct {
	name      string
	client    *wire.Client
	fallbacks wire.Fallbacks
}

func (a *adapter) complete(ctx context.Context, req model.Request) (model.Response, error) {
	system, err := wire.System(req)
	if err != nil {
		return model.Response{}, err
	}
	body := request{Temperature: req.Temperature}
	body.Model, body.Messages, body.MaxTokens = a.name, messages(system, req.Messages), req.MaxTokens
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, api.Tool{
			Type:     api.ToolTypeFunction,
			Function: &api.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: wire.ToolSchema(tool)},
		})
	}

	var fallbacks []wire.Fallback
	// OpenAI's reasoning models reject max_tokens, while other servers ignore
	// its successor in silence, and would run unbounded.
	useSuccessor := func() { body.MaxTokens, body.MaxCompletionTokens = 0, req.MaxTokens }
	if a.client.Endpoint == defaultBaseURL {
		useSuccessor()
	} else if req.MaxTokens > 0 {
		fallbacks = append(fallbacks, wire.Fallback{
			Key: "max_tokens", Words: []string{"max_completion_tokens"}, Apply: useSuccessor,
			Note: "rejects max_tokens, so it is sent max_completion_tokens",
		})
	}
	if req.Temperature != nil {
		fallbacks = append(fallbacks, wire.NoTemperature(func() { body.Temperature = nil }))
	}
	if len(req.Schema) > 0 {
		closed := wire.Close(req.Schema)
		body.ResponseFormat = &api.ChatCompletionResponseFormat{
			Type:       api.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &api.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: closed.Schema, Strict: !closed.Open && !closed.Optional},
		}
		fallbacks = append(fallbacks, wire.NoSchema("response_format", req.Schema, func() { body.ResponseFormat = nil }))
	}

	var r reply
	if err := a.fallbacks.Send(fallbacks, func() error { return a.client.Post(ctx, body, &r) }); err != nil {
		return model.Response{}, err
	}
	return r.response(len(req.Messages))
}
