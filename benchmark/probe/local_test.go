package probe_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark/probe"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/anthropic"
	"github.com/btokit/btokit/bto/model/openai"
)

// A small model's answers are poor. What must hold is a score or a cause.
func TestLocalModel(t *testing.T) {
	url := os.Getenv("BTO_LOCAL_URL")
	if url == "" {
		t.Skip("set BTO_LOCAL_URL to a local model server")
	}
	viaOpenAI, err := openai.New(openai.Config{Name: "local", BaseURL: url + "/v1"})
	require.NoError(t, err)
	viaAnthropic, err := anthropic.New(anthropic.Config{Name: "local", BaseURL: url})
	require.NoError(t, err)
	for name, m := range map[string]model.Model{"openai": viaOpenAI, "anthropic": viaAnthropic} {
		_, err := probe.Ready(t.Context(), m)
		require.NoError(t, err, name)
		result, err := probe.Run(t.Context(), probe.Config{Model: m}, skill())
		require.NoError(t, err, name)
		t.Logf("%s: %v %s (%s)", name, result.Questions, result.Reason, result.Usage)
		assert.NotEqual(t, result.Score != nil, result.Reason != "", name)
		assert.Positive(t, result.Usage.OutputTokens, name)
	}
}
