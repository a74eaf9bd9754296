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
	"fmt"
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

// request mends the library's type, which cannot say a temperature of 0.
type request struct {
	api.ChatCompletionRequest
	Temperature *float64 `json:"temperature,omitempty"`
}

// reply leaves out the members that are not needed, on whose types servers disagree.
type reply struct {
	Model   string
	Choices []struct {
		Message      api.ChatCompletionMessage
		FinishReason api.FinishReason `json:"finish_reason"`
	}
	Usage api.Usage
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

func messages(system string, turns []model.Message) []api.ChatCompletionMessage {
	var out []api.ChatCompletionMessage
	if system != "" {
		out = append(out, api.ChatCompletionMessage{Role: api.ChatMessageRoleSystem, Content: system})
	}
	for _, turn := range turns {
		for _, result := range turn.ToolResults {
			text := cmp.Or(result.Text, "(no output)") // content is required
			if result.IsError {
				text = "Error: " + text // the API has no flag for it
			}
			out = append(out, api.ChatCompletionMessage{Role: api.ChatMessageRoleTool, ToolCallID: result.ID, Content: text})
		}
		message := api.ChatCompletionMessage{Role: string(cmp.Or(turn.Role, model.User)), Content: turn.Text}
		for _, call := range turn.ToolCalls {
			message.ToolCalls = append(message.ToolCalls, api.ToolCall{
				ID: call.ID, Type: api.ToolTypeFunction,
				Function: api.FunctionCall{Name: call.Name, Arguments: cmp.Or(string(call.Input), "{}")},
			})
		}
		if message.Content != "" || message.ToolCalls != nil {
			out = append(out, message)
		}
	}
	return out
}

// response converts r. turn makes the IDs unique that a server left out.
func (r reply) response(turn int) (model.Response, error) {
	if len(r.Choices) == 0 {
		return model.Response{}, &model.ServiceError{Message: "the server's reply holds no choices", Temporary: true}
	}
	message, reason := r.Choices[0].Message, r.Choices[0].FinishReason
	resp := model.Response{Text: message.Content, Finish: model.Stop, Model: r.Model, Usage: wire.Usage(r.Usage.PromptTokens, r.Usage.CompletionTokens)}
	for _, part := range message.MultiContent {
		resp.Text += part.Text
	}
	for i, call := range message.ToolCalls {
		resp.ToolCalls = append(resp.ToolCalls, model.ToolCall{
			ID: cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, i)), Name: call.Function.Name, Input: wire.ToolInput(call.Function.Arguments),
		})
	}
	switch {
	case message.Refusal != "" || reason == api.FinishReasonContentFilter:
		resp.Finish, resp.Text = model.Refused, cmp.Or(message.Refusal, resp.Text)
	case reason == api.FinishReasonLength || reason == "model_length":
		resp.Finish = model.CutOff
	case reason == "error" || reason == "abort" || reason == "insufficient_system_resource":
		return model.Response{Usage: resp.Usage}, &model.ServiceError{Message: fmt.Sprintf("the server gave up part way (%s)", reason), Temporary: true}
	case resp.ToolCalls != nil: // some servers say "stop" here
		resp.Finish = model.ToolUse
	}
	return resp, nil
}
