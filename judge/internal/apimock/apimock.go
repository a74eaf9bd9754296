// Package apimock is a scripted stand-in for the streaming Messages API, on
// loopback, for tests that drive the real Claude Code client.
package apimock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Request is one call that the mock received.
type Request struct {
	Model string
	// Tools is empty in a judge's request.
	Tools []string
	// Turn counts the assistant's messages so far: the place in a script.
	Turn int
	// Text joins the system prompt and all the messages and tool results. The
	// listing of skills is in it.
	Text string
}

// A Reply is text, tool calls, or with Status an HTTP error.
type Reply struct {
	Text   string
	Calls  []Call
	Status int
}

// A Call asks for a tool. Input is a JSON object.
type Call struct{ Tool, Input string }

// Use returns a reply that calls one tool.
func Use(tool, input string) Reply { return Reply{Calls: []Call{{tool, input}}} }

// A Server is a running mock.
type Server struct {
	// URL is the value for ANTHROPIC_BASE_URL.
	URL string

	respond  func(Request) Reply
	mu       sync.Mutex
	requests []Request
}

// Start serves respond until the test ends. Every reply counts 100 input and
// 40 output tokens.
func Start(tb testing.TB, respond func(Request) Reply) *Server {
	tb.Helper()
	s := &Server{respond: respond}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serve)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script returns replies by turn, and the last one ever after.
func Script(replies ...Reply) func(Request) Reply {
	return func(req Request) Reply { return replies[min(req.Turn, len(replies)-1)] }
}

// Env returns the variables that point a client at s, with a dummy key.
func (s *Server) Env() []string {
	return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_MAX_RETRIES=0"}
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	req, err := readRequest(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	id := len(s.requests)
	s.mu.Unlock()

	reply := s.respond(req)
	if reply.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Status)
		_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "api_error", "message": cmp.Or(reply.Text, "scripted failure")}})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(w, id, req.Model, reply)
}

func readRequest(body io.Reader) (Request, error) {
	var wire struct {
		Model    string
		System   json.RawMessage
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if err := json.NewDecoder(body).Decode(&wire); err != nil {
		return Request{}, err
	}
	req := Request{Model: wire.Model}
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	texts := textsOf(wire.System)
	for _, m := range wire.Messages {
		if m.Role == "assistant" {
			req.Turn++
		}
		texts = append(texts, textsOf(m.Content)...)
	}
	req.Text = strings.Join(texts, "\n")
	return req, nil
}

// textsOf reads content that is a string or a list of blocks.
func textsOf(content json.RawMessage) []string {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return []string{text}
	}
	var blocks []struct {
		Text    string
		Content json.RawMessage
	}
	_ = json.Unmarshal(content, &blocks)
	var texts []string
	for _, b := range blocks {
		texts = append(append(texts, b.Text), textsOf(b.Content)...)
	}
	return texts
}

func stream(w io.Writer, id int, model string, reply Reply) {
	send := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	index := 0
	block := func(start, delta object) {
		send("content_block_start", object{"index": index, "content_block": start})
		send("content_block_delta", object{"index": index, "delta": delta})
		send("content_block_stop", object{"index": index})
		index++
	}
	send("message_start", object{"message": object{
		"id": fmt.Sprintf("msg_%d", id), "type": "message", "role": "assistant", "model": model,
		"content": []object{}, "usage": object{"input_tokens": 100, "output_tokens": 1},
	}})
	stop := "end_turn"
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text})
	}
	for i, call := range reply.Calls {
		stop = "tool_use"
		block(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", id, i), "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.Input})
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 40}})
	send("message_stop", object{})
}
