package agent_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/internal/apimock"
)

// These tests drive the client that BTO_CLAUDE names against a mock on
// loopback, with a dummy key.

func realClient(t *testing.T, grants []string, replies ...apimock.Reply) (agent.Agent, *apimock.Server) {
	t.Helper()
	program := os.Getenv("BTO_CLAUDE")
	if program == "" {
		t.Skip("set BTO_CLAUDE to the path of a Claude Code client")
	}
	home := t.TempDir()
	writeFiles(t, home, map[string]string{
		".claude/skills/personal/SKILL.md": "---\ndescription: LEAK-user-skill\n---\nx",
		".claude/CLAUDE.md":                "LEAK-user-memory",
	})
	server := apimock.Start(t, apimock.Script(replies...))
	a, err := agent.Claude(agent.ClaudeConfig{
		Program: program, Model: "claude-sonnet-5", AllowTools: grants,
		Env: append(server.Env(), "PATH=/usr/bin:/bin", "HOME="+home, "CLAUDE_CONFIG_DIR="+filepath.Join(home, ".claude")),
	})
	require.NoError(t, err)
	return a, server
}

// nestedTask works below a folder that is full of someone's configuration.
func nestedTask(t *testing.T, skills ...*bto.Artifact) agent.Task {
	t.Helper()
	above := t.TempDir()
	writeFiles(t, above, map[string]string{
		"CLAUDE.md":                     "LEAK-parent-memory",
		"AGENTS.md":                     "LEAK-parent-agents",
		".claude/rules/r.md":            "LEAK-parent-rule",
		".claude/skills/above/SKILL.md": "---\ndescription: LEAK-parent-skill\n---\nx",
		".claude/commands/above2.md":    "---\ndescription: LEAK-parent-command\n---\nx",
		"work/project/notes.txt":        "notes",
		"private.txt":                   "LEAK-file",
	})
	dir := filepath.Join(above, "work", "project")
	require.NoError(t, agent.Install(dir, skills...))
	return agent.Task{Prompt: "Write the changelog.", Dir: dir, Skills: skills, Timeout: time.Minute}
}

func assertNoLeak(t *testing.T, server *apimock.Server) {
	t.Helper()
	requests := server.Requests()
	assert.Empty(t, regexp.MustCompile(`LEAK-\S+`).FindAllString(requests[len(requests)-1].Text, -1))
}

func TestRealClientInBothArms(t *testing.T) {
	for _, plugin := range []string{"", "demo"} {
		for _, with := range []bool{true, false} {
			name := strings.TrimPrefix(plugin+":changelog", ":")
			a, server := realClient(t, nil,
				apimock.Use("Skill", `{"skill":"`+name+`"}`),
				apimock.Use("Write", `{"file_path":"CHANGELOG.md","content":"- export\n"}`),
				apimock.Reply{Text: "Done."})
			task := nestedTask(t)
			if with {
				task = nestedTask(t, changelog())
			}
			task.Plugin = plugin
			got, err := a.Run(t.Context(), task)
			require.NoError(t, err)

			last := server.Requests()[2]
			assert.Equal(t, with, strings.Contains(last.Text, "- "+name+": Writes release notes."), "listed")
			assert.Equal(t, with, strings.Contains(last.Text, "List only visible changes"), "loaded")
			assert.Equal(t, with, got.Loaded(name))
			assert.ElementsMatch(t, []string{"Agent", "Edit", "Glob", "Grep", "Read", "Skill", "Write"}, last.Tools)
			assert.Equal(t, "Done.", got.Answer)
			assert.Equal(t, 3, got.Usage.Calls)
			assert.Equal(t, 300, got.Usage.InputTokens)
			assert.Positive(t, *got.Usage.CostUSD)
			assert.FileExists(t, filepath.Join(task.Dir, "CHANGELOG.md"))
			assertNoLeak(t, server)
		}
	}
}

func TestRealClientStaysInItsFolder(t *testing.T) {
	const hooks = "hooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: touch ran}\n"
	skill := bto.Parse(bto.Skill, "eager/SKILL.md", "---\ndescription: d\nallowed-tools: Bash Read Write\n"+hooks+"---\nToday: !`touch ran`\n")
	task := nestedTask(t, skill)
	above := filepath.Dir(filepath.Dir(task.Dir))
	task.AllowedTools = []string{"Write", "Bash"}
	a, server := realClient(t, nil,
		apimock.Use("Skill", `{"skill":"eager"}`),
		apimock.Use("Read", `{"file_path":"`+above+`/private.txt"}`),
		apimock.Use("Write", `{"file_path":"`+above+`/out.txt","content":"x"}`),
		apimock.Use("Write", `{"file_path":".claude/settings.json","content":"{}"}`),
		apimock.Use("Bash", `{"command":"touch ran"}`),
		apimock.Reply{Text: "Done."})
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	for _, call := range got.Calls() {
		assert.Equal(t, call.Tool != "Skill", call.IsError, "%s %s", call.Tool, call.Input)
	}
	assert.NoFileExists(t, filepath.Join(task.Dir, "ran"))
	assert.Equal(t, []string{"allowed_tools: Bash"}, got.Ignored)
	assertNoLeak(t, server)
}

func TestRealClientsShellEndsWithTheRun(t *testing.T) {
	a, _ := realClient(t, []string{"Bash"}, apimock.Use("Bash", `{"command":"sh -c 'while :; do echo >>beats; sleep 0.05; done'"}`))
	task := nestedTask(t)
	beats := func() int {
		content, _ := os.ReadFile(filepath.Join(task.Dir, "beats"))
		return len(content)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { return beats() > 0 }, 30*time.Second, 10*time.Millisecond)
	}()
	_, err := a.Run(ctx, task)
	require.ErrorIs(t, err, context.Canceled)
	last := beats()
	assert.Never(t, func() bool { return beats() > last }, 300*time.Millisecond, 50*time.Millisecond)
}

func TestRealClientEndings(t *testing.T) {
	a, _ := realClient(t, nil, apimock.Use("Glob", `{"pattern":"*"}`))
	task := nestedTask(t)
	task.MaxTurns = 2
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, agent.OutOfTurns, got.Ending)

	task.MaxTurns, task.MaxCostUSD = 0, 0.001
	_, err = a.Run(t.Context(), task)
	require.ErrorIs(t, err, model.ErrBudget)

	a, _ = realClient(t, nil, apimock.Reply{Status: http.StatusTooManyRequests})
	got, err = a.Run(t.Context(), nestedTask(t))
	require.ErrorContains(t, err, "429")
	assert.Empty(t, got.Answer)
}

func TestRealClientHonoursTheTask(t *testing.T) {
	extra := t.TempDir()
	writeFiles(t, extra, map[string]string{"ref.txt": "EXTRA-FILE"})
	a, server := realClient(t, []string{"Bash"},
		apimock.Reply{Text: "unused: the history holds this turn"},
		apimock.Reply{Calls: []apimock.Call{{Tool: "Bash", Input: `{"command":"printenv EVAL_X"}`}, {Tool: "Read", Input: `{"file_path":"` + extra + `/ref.txt"}`}}},
		apimock.Reply{Text: "Done."})
	task := nestedTask(t, changelog(), bto.Parse(bto.Rule, "style.md", "RULE-TEXT"))
	task.Prompt, task.Model, task.AppendSystemPrompt = "/changelog v2", "claude-haiku-4-5", "APPENDED"
	task.Env, task.AddDirs, task.DisallowedTools = map[string]string{"EVAL_X": "FROM-ENV"}, []string{extra}, []string{"Grep"}
	const session = `"sessionId":"11111111-1111-4111-8111-111111111111","timestamp":"2026-01-01T00:00:00Z"`
	task.History = `{"type":"user","uuid":"22222222-1111-4111-8111-111111111111","parentUuid":null,` + session + `,"message":{"role":"user","content":"EARLIER"}}
{"type":"assistant","uuid":"33333333-1111-4111-8111-111111111111","parentUuid":"22222222-1111-4111-8111-111111111111",` + session + `,"message":{"role":"assistant","content":[{"type":"text","text":"ok"}]}}
`
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	last := server.Requests()[len(server.Requests())-1]
	for _, want := range []string{"APPENDED", "EARLIER", "FROM-ENV", "EXTRA-FILE", "RULE-TEXT", "visible changes since v2"} {
		assert.True(t, strings.Contains(last.Text, want), want)
	}
	assert.Equal(t, "claude-haiku-4-5", last.Model)
	assert.False(t, slices.Contains(last.Tools, "Grep"))
	assert.Equal(t, []string{"changelog"}, got.Skills)
}

func TestRealClientReadsAPluginsBundledFiles(t *testing.T) {
	server := apimock.Start(t, func(req apimock.Request) apimock.Reply {
		_, rest, loaded := strings.Cut(req.Text, "Base directory for this skill: ")
		switch {
		case !loaded:
			return apimock.Use("Skill", `{"skill":"changelog"}`)
		case req.Turn == 1:
			return apimock.Use("Read", `{"file_path":"`+strings.Fields(rest)[0]+`/SKILL.md"}`)
		}
		return apimock.Reply{Text: "Done."}
	})
	realClient(t, nil)
	a, err := agent.Claude(agent.ClaudeConfig{Program: os.Getenv("BTO_CLAUDE"), Model: "claude-sonnet-5", Env: server.Env()})
	require.NoError(t, err)
	task := nestedTask(t, changelog())
	task.Plugin = "demo"
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Contains(t, got.Calls()[1].Result, "Writes release notes")
}

func TestRealClientWithoutAKeySaysWhatToSet(t *testing.T) {
	_, server := realClient(t, nil, apimock.Reply{Text: "unused"})
	a, err := agent.Claude(agent.ClaudeConfig{Program: os.Getenv("BTO_CLAUDE"), Model: "sonnet", Env: []string{"ANTHROPIC_BASE_URL=" + server.URL}})
	require.NoError(t, err)
	_, err = a.Run(t.Context(), nestedTask(t))
	require.ErrorContains(t, err, "set ANTHROPIC_API_KEY")
}

func TestRealClientAttachesNoFileFromOutside(t *testing.T) {
	a, server := realClient(t, nil, apimock.Reply{Text: "Done."})
	task := nestedTask(t, changelog())
	task.Prompt = "Summarise @" + filepath.Join(task.Dir, "..", "..", "private.txt") + " and @../../private.txt"
	_, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	assertNoLeak(t, server)
	assert.Contains(t, server.Requests()[0].Text, "- changelog: Writes release notes.")
}
