package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto/model"
)

func openModels(t *testing.T, args ...string) (*models, error) {
	t.Helper()
	var flags modelFlags
	_, err := kong.Must(&flags).Parse(args)
	require.NoError(t, err)
	return flags.open(&console{stderr: new(strings.Builder)})
}

// keyEchoServer speaks both APIs, and replies with the key that it was sent.
func keyEchoServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"`+key+`"}}],"content":[{"type":"text","text":"`+key+`"}],
			"usage":{"prompt_tokens":1000,"completion_tokens":100,"input_tokens":1000,"output_tokens":100}}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func callSeat(t *testing.T, m *models, spec string) (string, error) {
	t.Helper()
	seat, err := m.get(spec)
	require.NoError(t, err)
	resp, err := seat.Complete(t.Context(), model.Request{})
	return resp.Text, err
}

var modelSpecs = map[string]spec{
	"openai:qwen2.5:0.5b":                             {"openai", "qwen2.5:0.5b", ""},
	"anthropic:claude-opus@20251101":                  {"anthropic", "claude-opus@20251101", ""},
	"openai:@cf/meta/llama@http://u:p@127.0.0.1:1/v1": {"openai", "@cf/meta/llama", "http://u:p@127.0.0.1:1/v1"},
	"claude-cli:sonnet":                               {"claude-cli", "sonnet", ""},
}

func TestModelSpecs(t *testing.T) {
	for text, want := range modelSpecs {
		got, err := parseSpec(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, model.Identity{Name: want.name}, identityOf(text))
	}
	for _, text := range []string{"", "gpt-5", "openai:", "gemini:pro", "openai:@http://u:secret@h", "claude-cli:x@http://u:secret@h"} {
		_, err := parseSpec(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.Equal(t, model.Identity{Name: "claude-opus"}, identityOf("claude-opus"))
}

func FuzzModelSpec(f *testing.F) {
	for text := range modelSpecs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSpec(text); err == nil {
			require.NotEmpty(t, s.name)
			require.NotContains(t, s.name, "://", "a URL, which may hold a password, became the name")
		}
	})
}

func TestAKeyGoesOnlyToItsOwnEndpoint(t *testing.T) {
	usual, other, keyed := keyEchoServer(t), keyEchoServer(t), keyEchoServer(t)
	for name, value := range map[string]string{
		"OPENAI_BASE_URL": usual, "OPENAI_API_KEY": "o-key", "ANTHROPIC_BASE_URL": usual, "ANTHROPIC_API_KEY": "a-key", "THIRD": "third",
	} {
		t.Setenv(name, value)
	}
	m, err := openModels(t, "--key-env", strings.TrimPrefix(keyed, "http://")+"=THIRD")
	require.NoError(t, err)
	for spec, want := range map[string]string{
		"openai:m": "o-key", "anthropic:m": "a-key", "openai:m@" + other: "", "anthropic:m@" + other: "", "openai:m@" + keyed: "third",
	} {
		got, err := callSeat(t, m, spec)
		require.NoError(t, err)
		assert.Equal(t, want, got, spec)
	}
	assert.Equal(t, "5 calls, 5000 tokens in, 500 out, cost unknown", m.budget.Used().String())
}

func TestSeatsShareABudgetAndACache(t *testing.T) {
	at, cache := "@"+keyEchoServer(t), t.TempDir()
	m, err := openModels(t, "--max-calls=2", "--max-cost-usd=1", "--cache", cache, "--price=openai:a=3,15", "--price=1,0")
	require.NoError(t, err)
	for _, spec := range []string{"openai:a", "anthropic:b", "openai:a"} {
		_, err = callSeat(t, m, spec+at)
		require.NoError(t, err)
	}
	_, err = callSeat(t, m, "openai:c"+at)
	require.ErrorIs(t, err, model.ErrBudget)
	m.noteUsage()
	assert.Equal(t, "models: 2 calls and 1 from the cache, 2000 tokens in, 200 out, $0.0055\n", m.console.stderr.(*strings.Builder).String())

	m, err = openModels(t, "--cache", cache, "--replay")
	require.NoError(t, err)
	_, err = callSeat(t, m, "openai:a"+at)
	require.NoError(t, err)
	_, err = callSeat(t, m, "openai:c"+at)
	assert.ErrorIs(t, err, model.ErrNotRecorded)
}

func TestModelFlagsAreRefusedBeforeAnyCall(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("OPENAI_API_KEY", "")
	const local = "openai:m@http://127.0.0.1:1"
	for _, tc := range []struct{ flag, spec, want string }{
		{"--max-cost-usd=1", local, "add --price m=IN,OUT"},
		{"--price=m=3", local, "write NAME=IN,OUT"},
		{"--price=m=NaN,1", local, "input price is NaN"},
		{"--max-calls=-1", local, "cap on calls is -1"},
		{"--replay", local, "needs --cache"},
		{"--key-env=host=no such variable", local, "a variable that is set"},
		{"--rate=1", "openai:m", "OPENAI_API_KEY is not set"},
		{"--rate=1", "openai:m@http://[", "not valid"},
	} {
		m, err := openModels(t, tc.flag)
		if err == nil {
			_, err = m.get(tc.spec)
		}
		assert.ErrorContains(t, err, tc.want)
	}
}
