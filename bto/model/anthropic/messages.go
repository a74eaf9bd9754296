package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/internal/wire"
)

type request struct {
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	System       string        `json:"system,omitempty"`
	Messages     []message     `json:"messages"`
	Tools        []tool        `json:"tools,omitempty"`
	Temperature  *float64      `json:"temperature,omitempty"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
}

type outputConfig struct {
	Format format `json:"format"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

// A block is text, a tool_use or a tool_result.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

type reply struct {
	Model      string
	Content    []block
	StopReason string `json:"stop_reason"`
	Usage      wire.MessagesUsage
}

// messages keeps to the API's rules: tool results come first in their turn,
// no text or turn is blank, and a tool's input is an object.
func messages(turns []model.Message) []message {
	var out []message
	for _, turn := range turns {
		var blocks []block
		for _, result := range turn.ToolResults {
			text, _ := json.Marshal(cmp.Or(result.Text, "(no output)")) // a string always marshals
			blocks = append(blocks, block{Type: "tool_result", ToolUseID: result.ID, Content: text, IsError: result.IsError})
		}
		if strings.TrimSpace(turn.Text) != "" {
			blocks = append(blocks, block{Type: "text", Text: turn.Text})
		}
		for _, call := range turn.ToolCalls {
			input := wire.ToolInput(string(call.Input))
			if input[0] != '{' {
				input = json.RawMessage("{}")
			}
			blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: input})
		}
		if blocks != nil {
			out = append(out, message{Role: cmp.Or(turn.Role, model.User), Content: blocks})
		}
	}
	return out
}

func (r reply) response() (model.Response, error) {
	if r.Content == nil && r.StopReason == "" {
		return model.Response{}, &model.ServiceError{Message: "the server's reply holds no message", Temporary: true}
	}
	resp := model.Response{Finish: model.Stop, Model: r.Model, Usage: r.Usage.Usage()}
	var text strings.Builder
	for _, b := range r.Content {
		switch b.Type {
		case "text":
			text.WriteString(b.Text)
		case "tool_use":
			resp.Finish = model.ToolUse
			resp.ToolCalls = append(resp.ToolCalls, model.ToolCall{ID: b.ID, Name: b.Name, Input: wire.ToolInput(string(b.Input))})
		}
	}
	resp.Text = text.String()
	switch r.StopReason {
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		resp.Finish = model.CutOff
	case "refusal":
		resp.Finish = model.Refused
	}
	return resp, nil
}
