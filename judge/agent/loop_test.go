package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/bto/model/openai"
	"github.com/btokit/btokit/judge/agent"
)

// caller makes one call a turn, from pairs of a tool and its input, and then answers.
func caller(calls ...string) *modeltest.Fake {
	return &modeltest.Fake{Respond: func(req model.Request) (model.Response, error) {
		resp := model.Response{Text: "Done.", Usage: model.Usage{InputTokens: 10, CostUSD: new(1.0)}}
		if i := len(req.Messages) - 1; i < len(calls) {
			resp.Text, resp.ToolCalls = "", []model.ToolCall{{ID: strconv.Itoa(i), Name: calls[i], Input: json.RawMessage(calls[i+1])}}
		}
		return resp, nil
	}}
}

func runLoop(t *testing.T, cfg agent.LoopConfig, task agent.Task, calls ...string) (agent.Transcript, []model.Request) {
	t.Helper()
	fake := caller(calls...)
	cfg.Model = fake
	a, err := agent.Loop(cfg)
	require.NoError(t, err)
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	return got, fake.Requests()
}

func toolsOf(req model.Request) string {
	var names []string
	for _, tool := range req.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestLoopLoadsASkillOnDemand(t *testing.T) {
	task := newTask(t, changelog(), bto.Parse(bto.Skill, "manual/SKILL.md", "---\ndisable-model-invocation: yes\n---\nx"))
	task.Repeat, task.Plugin = 2, "demo"
	got, requests := runLoop(t, agent.LoopConfig{}, task,
		"Skill", `{"skill":"absent"}`, "Skill", `{"skill":"manual"}`, "Skill", `"bad"`,
		"Skill", `{"skill":"demo:changelog","args":"v2"}`, "Skill", `{"skill":"/changelog"}`)
	assert.True(t, strings.HasSuffix(requests[0].System, "\n- changelog: Writes release notes."))
	assert.NotContains(t, requests[0].System, task.Dir, "equal tasks must make equal requests")
	assert.Equal(t, 2, requests[0].Repeat)
	for _, step := range got.Steps[:3] {
		assert.True(t, step.IsError)
	}
	assert.Equal(t, "Base directory for this skill: .claude/skills/changelog\n\nList only visible changes since v2.", requests[4].Messages[8].ToolResults[0].Text)
	assert.Contains(t, got.Steps[4].Result, "already loaded")
	assert.Equal(t, []string{"changelog"}, got.Skills)
	assert.Equal(t, model.Usage{Calls: 6, InputTokens: 60, CostUSD: new(6.0)}, got.Usage)
	assert.Equal(t, "Done.", got.Answer)
}

func TestLoopWithoutSkillsShowsNone(t *testing.T) {
	got, requests := runLoop(t, agent.LoopConfig{}, newTask(t), "Skill", `{"skill":"changelog"}`, "Bash", `{"command":"ls"}`)
	assert.NotContains(t, requests[0].System, "kill")
	assert.Equal(t, "Read Write Edit Glob Grep", toolsOf(requests[0]))
	assert.True(t, got.Steps[0].IsError && got.Steps[1].IsError)
	assert.Empty(t, got.Skills)
}

func TestLoopListsSkillsAsTheHostDoes(t *testing.T) {
	for text, want := range map[string]string{
		"---\r\ndescription: |\r\n  a <b>\r\n  c\r\nwhen_to_use: now\r\n---\r\n": "a &lt;b&gt; c - now",
		"---\ndescription: Gate: use first\n---\n":                               "Gate: use first",
		"---\ndescription: Fix issue #12 now\n---\n":                             "Fix issue",
		"---\ndescription: before --- after\n---\n":                              "before",
		"---\ndescription: \"Quoted\" more\n---\n# Title\n":                      "Title",
		"---\ndescription: unclosed\n":                                           "---",
		"":                                                                       "Skill",
		"---\ndescription: " + strings.Repeat("я", 2000) + "\n---\n":             strings.Repeat("я", 1535) + "…",
	} {
		_, requests := runLoop(t, agent.LoopConfig{}, newTask(t, bto.Parse(bto.Skill, "s/SKILL.md", text)))
		_, listed, _ := strings.Cut(requests[0].System, "\n- s: ")
		assert.Equal(t, want, listed)
	}
}

func TestLoopRunsCommandsAndRules(t *testing.T) {
	task := newTask(t, bto.Parse(bto.Command, "ship.md", `Ship $1 to $ARGUMENTS[0] for \$5, $7.`), bto.Parse(bto.Rule, "style.md", "Be brief."))
	task.Prompt, task.AppendSystemPrompt = "/ship prod v2", "More."
	got, requests := runLoop(t, agent.LoopConfig{System: "Own."}, task)
	assert.Equal(t, "Ship v2 to prod for $5, $7.", requests[0].Messages[0].Text)
	assert.Regexp(t, `(?s)^Own\.\n\nBe brief\..*- ship: .*More\.$`, requests[0].System)
	assert.Equal(t, []string{"ship"}, got.Skills)
}

func TestLoopFileTools(t *testing.T) {
	extra := t.TempDir()
	writeFiles(t, extra, map[string]string{"ref.txt": "two"})
	ref := filepath.Join(extra, "ref.txt")
	for _, tc := range []struct{ tool, input, result, file string }{
		{tool: "Read", input: `{"file_path":"a.txt"}`, result: "1\tone\n2\ttwo\n3\ttwo\n"},
		{tool: "Read", input: `{"file_path":"a.txt","offset":2,"limit":1}`, result: "2\ttwo\n(more lines follow; read on with offset 3)"},
		{tool: "Read", input: `{"file_path":` + strconv.Quote(ref) + `}`, result: "1\ttwo"},
		{tool: "Read", input: `{"file_path":"../a.txt"}`, result: "Error: ../a.txt is outside the working folder; give a path relative to it"},
		{tool: "Read", input: `{"file_path":"bin"}`, result: "Error: bin is not a text file"},
		{tool: "Read", input: `{}`, result: "Error: the input does not follow the tool's schema"},
		{tool: "Write", input: `{"file_path":"a.txt"}`, result: "Error: the input does not follow the tool's schema", file: "one\r\ntwo\r\ntwo\r\n"},
		{tool: "Write", input: `{"file_path":"x/y/../z","content":""}`, result: "Wrote x/z"},
		{tool: "Write", input: `{"file_path":"d","content":""}`, result: "Error: d is not a regular file"},
		{tool: "Write", input: `{"file_path":` + strconv.Quote(ref) + `,"content":""}`, result: "Error: " + ref + " is read-only"},
		{tool: "Edit", input: `{"file_path":"a.txt","old_string":"one\ntwo","new_string":"1\n2"}`, result: "Wrote a.txt", file: "1\r\n2\r\ntwo\r\n"},
		{tool: "Edit", input: `{"file_path":"a.txt","old_string":"two","new_string":"","replace_all":true}`, result: "Wrote a.txt", file: "one\r\n\r\n\r\n"},
		{tool: "Edit", input: `{"file_path":"a.txt","old_string":"two","new_string":""}`, result: "Error: old_string is in a.txt 2 times; give more of it, or set replace_all"},
		{tool: "Edit", input: `{"file_path":"a.txt","old_string":"six","new_string":""}`, result: "Error: old_string is not in a.txt"},
		{tool: "Glob", input: `{"pattern":"*.md"}`, result: "d/b.md\n"},
		{tool: "Glob", input: `{"pattern":".claude/**/*.md"}`, result: ".claude/skills/changelog/SKILL.md\n"},
		{tool: "Glob", input: `{"pattern":"*.txt","path":"d"}`, result: "No files found"},
		{tool: "Grep", input: `{"pattern":"two$","-i":true}`, result: "a.txt\nd/b.md\n"},
		{tool: "Grep", input: `{"pattern":"two","path":"a.txt","output_mode":"content"}`, result: "a.txt:2:two\na.txt:3:two\n"},
		{tool: "Grep", input: `{"pattern":"two","path":` + strconv.Quote(extra) + `,"output_mode":"count"}`, result: ref + ":1\n"},
	} {
		task := newTask(t, changelog())
		task.AddDirs = []string{extra}
		writeFiles(t, task.Dir, map[string]string{"a.txt": "one\r\ntwo\r\ntwo\r\n", "d/b.md": "TWO", "bin": "two\x00"})
		got, _ := runLoop(t, agent.LoopConfig{}, task, tc.tool, tc.input)
		assert.Equal(t, tc.result, got.Steps[0].Result, tc.input)
		assert.Equal(t, strings.HasPrefix(tc.result, "Error"), got.Steps[0].IsError)
		if tc.file != "" {
			content, _ := os.ReadFile(filepath.Join(task.Dir, "a.txt"))
			assert.Equal(t, tc.file, string(content))
		}
	}
}

func TestAToolAppearsOnceItsSkillIsLoaded(t *testing.T) {
	cfg := agent.LoopConfig{Tools: []agent.Tool{{Name: "Tag", Skill: "changelog", Run: func(_ context.Context, task agent.Task, input json.RawMessage) (string, error) {
		return task.Prompt, errors.New(string(input))
	}}}}
	for _, load := range [][]string{{"Skill", `{"skill":"changelog"}`}, {"Read", `{"file_path":".claude/skills/changelog/SKILL.md"}`}} {
		got, requests := runLoop(t, cfg, newTask(t, changelog()), "Tag", `{}`, load[0], load[1], "Tag", `{"v":2}`)
		assert.NotContains(t, toolsOf(requests[1]), "Tag")
		assert.Contains(t, toolsOf(requests[2]), "Tag")
		assert.Equal(t, "Error: no such tool available: Tag", got.Steps[0].Result)
		assert.Equal(t, "Error: {\"v\":2}\nWrite the changelog.", got.Steps[2].Result)
	}
}

func TestLoopNamesWhatItCannotHonour(t *testing.T) {
	task := newTask(t, bto.Parse(bto.Skill, "s/SKILL.md", "---\ncontext: fork\n---\n"))
	task.AllowedTools, task.DisallowedTools = []string{"Write", "Bash"}, []string{"Grep", "Read(a)"}
	task.Model, task.Env = "opus", map[string]string{"EVAL_X": "1"}
	got, requests := runLoop(t, agent.LoopConfig{}, task)
	assert.Equal(t, "Skill Read Write Glob", toolsOf(requests[0]))
	assert.Equal(t, []string{"model", "env", "allowed_tools: Bash", "disallowed_tools: Read(a)", "context of s"}, got.Ignored)

	a, _ := agent.Loop(agent.LoopConfig{Model: caller()})
	for want, task := range map[string]agent.Task{
		"history_file":    {Dir: task.Dir, History: "{}"},
		"agent file a.md": newTask(t, bto.Parse(bto.Agent, "a.md", "")),
		"paths field":     newTask(t, bto.Parse(bto.Rule, "r.md", "---\npaths: a\n---\n")),
	} {
		_, err := a.Run(t.Context(), task)
		require.ErrorIs(t, err, agent.ErrUnsupported)
		require.ErrorContains(t, err, want)
	}
}

func TestLoopEndings(t *testing.T) {
	calls := []string{"Glob", `{"pattern":"*"}`, "Glob", `{"pattern":"*"}`}
	task := newTask(t)
	task.MaxTurns = 2
	got, requests := runLoop(t, agent.LoopConfig{}, task, calls...)
	assert.Equal(t, agent.OutOfTurns, got.Ending)
	assert.Len(t, requests, 2)

	a, _ := agent.Loop(agent.LoopConfig{Model: caller(calls...)})
	task.MaxCostUSD = 1
	got, err := a.Run(t.Context(), task)
	require.ErrorIs(t, err, model.ErrBudget)
	assert.Equal(t, 1, got.Usage.Calls)

	a, _ = agent.Loop(agent.LoopConfig{Model: &modeltest.Fake{}})
	got, err = a.Run(t.Context(), task)
	require.ErrorContains(t, err, "no reply")
	assert.Equal(t, agent.Errored, got.Ending)
}

func TestLoopConfig(t *testing.T) {
	run := func(context.Context, agent.Task, json.RawMessage) (string, error) { return "", nil }
	seen := map[agent.Identity]bool{}
	for _, cfg := range []agent.LoopConfig{{}, {System: "s"}, {Version: "2"}, {Tools: []agent.Tool{{Name: "T", Run: run}}}, {Tools: []agent.Tool{{Name: "T", Skill: "s", Run: run}}}} {
		cfg.Model = caller()
		a, err := agent.Loop(cfg)
		require.NoError(t, err)
		assert.False(t, seen[a.Identity()])
		seen[a.Identity()] = true
	}
	for want, cfg := range map[string]agent.LoopConfig{
		"no model":     {},
		"needs a Name": {Model: caller(), Tools: []agent.Tool{{Name: "T"}}},
		"another tool": {Model: caller(), Tools: []agent.Tool{{Name: "T", Run: run}, {Name: "T", Run: run}}},
	} {
		_, err := agent.Loop(cfg)
		require.ErrorContains(t, err, want)
	}
}

func TestLoopOnALocalModel(t *testing.T) {
	base := os.Getenv("BTO_LOCAL_URL")
	if base == "" {
		t.Skip("set BTO_LOCAL_URL to a local OpenAI-compatible server")
	}
	m, err := openai.New(openai.Config{Name: "local", BaseURL: base + "/v1"})
	require.NoError(t, err)
	brief := model.Func(m.Identity(), func(ctx context.Context, req model.Request) (model.Response, error) {
		req.MaxTokens = 128
		return m.Complete(ctx, req)
	})
	a, err := agent.Loop(agent.LoopConfig{Model: brief})
	require.NoError(t, err)
	var firstPrompt []int
	for _, task := range []agent.Task{newTask(t), newTask(t, changelog())} {
		task.MaxTurns = 1
		got, err := a.Run(t.Context(), task)
		require.NoError(t, err)
		require.NotEmpty(t, got.Steps)
		t.Logf("%+v\n%s", got.Usage, got.Trace())
		firstPrompt = append(firstPrompt, got.Usage.InputTokens)
	}
	assert.Greater(t, firstPrompt[1], firstPrompt[0], "the listing reaches the model")
}
