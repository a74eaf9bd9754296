package trigger_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/internal/apimock"
	"github.com/btokit/btokit/judge/trigger"
)

func TestRealClientLoadsTheSkillAfterOtherCalls(t *testing.T) {
	program := os.Getenv("BTO_CLAUDE")
	if program == "" {
		t.Skip("set BTO_CLAUDE to the path of a Claude Code client")
	}
	late := apimock.Script(apimock.Use("Bash", `{"command":"ls"}`), apimock.Use("Skill", `{"skill":"plot"}`), apimock.Use("Skill", `{"skill":"csv"}`))
	server := apimock.Start(t, func(req apimock.Request) apimock.Reply {
		if strings.Contains(req.Text, "dedupe orders") {
			return late(req)
		}
		return apimock.Reply{Text: "Hello."}
	})
	a, err := agent.Claude(agent.ClaudeConfig{Program: program, Model: "claude-sonnet-5", Env: server.Env()})
	require.NoError(t, err)

	// The wanted skill loads in the last turn that the run has.
	r := run(t, trigger.Config{Agent: a, Runs: 1, MaxTurns: 3, Queries: []trigger.Query{about("csv", yes("dedupe orders")), no("say hello")}}, "csv", "plot")
	assert.Equal(t, new(1.0), r.Accuracy, r.Reason)
	assert.Equal(t, map[string]int{"csv": 1, "plot": 1}, r.Queries[0].Loaded)
}
