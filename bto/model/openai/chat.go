package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/internal/wire"
)

// request mends the library's type, which cannot say a temperature of 0, and
// deprecates the only bound on tokens that some servers know.
type request struct {
	api.ChatCompletionRequest
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
}

// reply is more lenient than the library's type, since servers disagree: it
// reads only what is needed, and takes arguments as a string or an object.
type reply struct {
	Model   string
	Choices []struct {
		Message struct {
			Content   json.RawMessage // a string, or a list of parts
			Refusal   string
			ToolCalls []struct {
				ID       string
				Function struct {
					Name      string
					Arguments json.RawMessage
				}
			} `json:"tool_calls"`
		}
		FinishReason api.FinishReason `json:"finish_reason"`
	}
	Usage api.Usage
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
	resp := model.Response{Finish: model.Stop, Model: r.Model, Usage: wire.Usage(r.Usage.PromptTokens, r.Usage.CompletionTokens)}
	var parts []api.ChatMessagePart
	if json.Unmarshal(message.Content, &resp.Text) != nil && json.Unmarshal(message.Content, &parts) == nil {
		var text strings.Builder
		for _, part := range parts {
			text.WriteString(part.Text)
		}
		resp.Text = text.String()
	}
	for i, call := range message.ToolCalls {
		var arguments string
		if json.Unmarshal(call.Function.Arguments, &arguments) != nil {
			arguments = string(call.Function.Arguments)
		}
		resp.ToolCalls = append(resp.ToolCalls, model.ToolCall{
			ID: cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, i)), Name: call.Function.Name, Input: wire.ToolInput(arguments),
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
