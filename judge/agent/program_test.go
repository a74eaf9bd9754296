//go:build unix

package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
)

// script writes a program in a new folder, which becomes the working one.
func script(t *testing.T, body string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("agent.sh", []byte("#!/bin/sh\n"+body), 0o755))
	return "./agent.sh"
}

func execAgent(t *testing.T, body string, env ...string) agent.Agent {
	t.Helper()
	a, err := agent.Exec(agent.ExecConfig{Program: script(t, body), Env: append(env, "PATH="+os.Getenv("PATH"))})
	require.NoError(t, err)
	return a
}

func TestExecFollowsItsContract(t *testing.T) {
	a := execAgent(t, `cat; echo; ls .claude/skills; echo "$EVAL_X $OLDPWD"`, "OLDPWD=/repository")
	task := newTask(t, changelog())
	task.Env, task.MaxTurns, task.Model = map[string]string{"EVAL_X": "x"}, 3, "other"
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, "Write the changelog.\nchangelog\nx "+task.Dir, got.Answer)
	assert.Equal(t, []string{"max_turns", "model"}, got.Ignored)
	assert.Equal(t, "exec:agent.sh", a.Identity().String())

	task.History = "{}"
	_, err = a.Run(t.Context(), task)
	require.ErrorIs(t, err, agent.ErrUnsupported)
	require.ErrorContains(t, err, "history_file")
	_, err = a.Run(t.Context(), agent.Task{})
	require.ErrorContains(t, err, "Dir")
}

func TestExecEndings(t *testing.T) {
	for body, want := range map[string]string{
		"echo fine; echo why >&2; exit 3":       "agent.sh failed: exit status 3: why",
		"echo '" + succeeded + "'; exit 1":      "exit status 1",
		"echo '" + rateLimited + "'":            "API Error: 429",
		"echo '" + rateLimited + "'; exit 1":    "API Error: 429 (exit status 1)",
		"echo '" + outOfTurns + "'; exit 1":     "",
		"echo '" + outOfTurns + "'; kill -9 $$": "killed",
		"yes":                                   "limit of 64 MiB",
	} {
		got, err := execAgent(t, body).Run(t.Context(), newTask(t))
		if want == "" {
			require.NoError(t, err)
			assert.Equal(t, agent.OutOfTurns, got.Ending)
			continue
		}
		require.ErrorContains(t, err, want)
		assert.Equal(t, agent.Errored, got.Ending)
		assert.Empty(t, got.Answer)
	}
}

func TestExecTimesOut(t *testing.T) {
	task := newTask(t)
	task.Timeout = 50 * time.Millisecond
	_, err := execAgent(t, "sleep 60").Run(t.Context(), task)
	require.ErrorContains(t, err, "deadline")
}

func TestKeysDoNotReachTheTranscript(t *testing.T) {
	env := []string{"SOME_API_KEY=sk-0123456789", "DB_PASSWORD=postgres"}
	got, err := execAgent(t, `echo "$SOME_API_KEY postgres"`, env...).Run(t.Context(), newTask(t))
	require.NoError(t, err)
	assert.Equal(t, "[SOME_API_KEY] postgres", got.Answer)
	_, err = execAgent(t, `echo "bad $SOME_API_KEY" >&2; exit 1`, env...).Run(t.Context(), newTask(t))
	require.ErrorContains(t, err, "bad [SOME_API_KEY]")
}

func TestKeysDoNotStayInTheFilesOfARun(t *testing.T) {
	task, elsewhere := newTask(t), filepath.Join(t.TempDir(), "credentials")
	_, err := execAgent(t, `echo "$SOME_API_KEY" >`+elsewhere+`; mkdir a; ln `+elsewhere+` a/env.txt`, "SOME_API_KEY=sk-0123456789").Run(t.Context(), task)
	require.NoError(t, err)
	for name, want := range map[string]string{filepath.Join(task.Dir, "a", "env.txt"): "[SOME_API_KEY]\n", elsewhere: "sk-0123456789\n"} {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
}

func TestExecIdentityCoversTheScriptOfAnInterpreter(t *testing.T) {
	cfg := agent.ExecConfig{Program: "sh", Args: []string{script(t, "echo one")}}
	first, err := agent.Exec(cfg)
	require.NoError(t, err)
	got, err := first.Run(t.Context(), newTask(t))
	require.NoError(t, err)
	assert.Equal(t, "one", got.Answer)

	same, _ := agent.Exec(cfg)
	assert.Equal(t, first.Identity(), same.Identity())
	require.NoError(t, os.WriteFile("agent.sh", []byte("echo two"), 0o755))
	edited, _ := agent.Exec(cfg)
	assert.NotEqual(t, first.Identity(), edited.Identity())

	_, err = agent.Exec(agent.ExecConfig{Program: "./absent"})
	require.ErrorContains(t, err, `cannot run "./absent"`)
}

// echoClient stands in for the client, and answers with what it was given.
const echoClient = `printf '%s ' "$@"; env; ls -a; while [ $# -gt 0 ]; do
case $1 in --plugin-dir) cat "$2/.claude-plugin/plugin.json" "$2"/skills/*/SKILL.md;; --resume) cat "$2";; esac; shift; done`

func claudeSees(t *testing.T, cfg agent.ClaudeConfig, task agent.Task) agent.Transcript {
	t.Helper()
	cfg.Program, cfg.Model, cfg.Env = script(t, echoClient), "sonnet", append(cfg.Env, "PATH="+os.Getenv("PATH"))
	a, err := agent.Claude(cfg)
	require.NoError(t, err)
	got, err := a.Run(t.Context(), task)
	require.NoError(t, err)
	return got
}

func TestClaudeIsIsolated(t *testing.T) {
	above := t.TempDir()
	writeFiles(t, above, map[string]string{".claude/CLAUDE.md": "", "run/a": ""})
	task := agent.Task{Dir: filepath.Join(above, "run")}
	env := []string{"HOME=/users-own", "CLAUDE_CONFIG_DIR=/users-own", "CLAUDECODE=users-own", "XDG_CONFIG_HOME=/users-own", "ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=t"}
	seen := claudeSees(t, agent.ClaudeConfig{Env: env}, task).Answer
	assert.NotContains(t, seen, "users-own")
	for _, want := range []string{"ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=t", "--setting-sources project", above + "/CLAUDE.md", `"disableSkillShellExecution":true`, "\n.git\n"} {
		assert.Contains(t, seen, want)
	}
	assert.NoDirExists(t, filepath.Join(task.Dir, ".git"))
}

func TestClaudePassesTheTaskOn(t *testing.T) {
	task := newTask(t, changelog())
	task.Prompt, task.Plugin, task.Model, task.History, task.AppendSystemPrompt = "/demo:changelog v2", "demo", "haiku", "EARLIER", "more"
	task.MaxTurns, task.MaxCostUSD, task.AddDirs = 4, 0.5, []string{"/extra"}
	got := claudeSees(t, agent.ClaudeConfig{}, task)
	for _, want := range []string{"--model haiku", "--max-turns 4", "--max-budget-usd 0.5", "--add-dir /extra", "--append-system-prompt more", "EARLIER", `{"name":"demo"}`, "Writes release notes"} {
		assert.Contains(t, got.Answer, want)
	}
	assert.Equal(t, []string{"changelog"}, got.Skills)

	task.Skills = append(task.Skills, bto.Parse(bto.Rule, "style.md", "x"))
	assert.NotContains(t, claudeSees(t, agent.ClaudeConfig{}, task).Answer, "--plugin-dir")
}

func TestATaskCannotGrantItselfATool(t *testing.T) {
	const reading = "--tools Read,Glob,Grep,Skill,Agent"
	for _, tc := range []struct {
		grants, asked, ignored []string
		want                   string
	}{
		{want: reading + ",Write,Edit --allowedTools Skill,Edit(./**) "},
		{asked: []string{}, grants: []string{"Bash"}, want: reading + " --allowedTools Skill "},
		{asked: []string{"Read(//**)", "Bash"}, ignored: []string{"allowed_tools: Bash"}, want: reading + " --allowedTools Skill "},
		{asked: []string{"Write(//**)"}, want: reading + ",Write --allowedTools Skill,Edit(./**) "},
		{asked: []string{"Bash"}, grants: []string{"Bash(go *)"}, want: reading + ",Bash --allowedTools Skill,Bash(go *) "},
		{asked: []string{"Bash(git *)"}, grants: []string{"Bash"}, want: reading + ",Bash --allowedTools Skill,Bash(git *) "},
		{asked: []string{"Bash(a),Edit(//**)"}, grants: []string{"Bash"}, want: reading + ",Bash --allowedTools Skill,Bash "},
	} {
		task := newTask(t)
		task.AllowedTools = tc.asked
		got := claudeSees(t, agent.ClaudeConfig{AllowTools: tc.grants}, task)
		assert.Contains(t, got.Answer, tc.want)
		assert.Equal(t, tc.ignored, got.Ignored)
		assert.Equal(t, !strings.Contains(tc.want, "Bash"), strings.Contains(got.Answer, `"blockWritesOutsideWorkingDirectories":true`))
	}
}

func TestClaudeRefusals(t *testing.T) {
	program := script(t, `echo '{"type":"result","is_error":true,"result":"Please run /login"}'`)
	for want, cfg := range map[string]agent.ClaudeConfig{
		"no model":      {Program: program},
		"is not a tool": {Program: program, Model: "m", AllowTools: []string{"Bash(x"}},
		"not installed": {Program: "./absent", Model: "m"},
	} {
		_, err := agent.Claude(cfg)
		require.ErrorContains(t, err, want)
	}
	a, err := agent.Claude(agent.ClaudeConfig{Program: program, Model: "m", Env: []string{}})
	require.NoError(t, err)
	task := newTask(t)
	_, err = a.Run(t.Context(), task)
	require.ErrorContains(t, err, "set ANTHROPIC_API_KEY")

	writeFiles(t, task.Dir, map[string]string{".claude/settings.json": "{}"})
	_, err = a.Run(t.Context(), task)
	require.ErrorIs(t, err, agent.ErrUnsupported)
}

func TestClaudeIdentityHoldsNoKey(t *testing.T) {
	program := script(t, "")
	identity := func(grants string, env ...string) agent.Identity {
		a, err := agent.Claude(agent.ClaudeConfig{Program: program, Model: "m", Env: env, AllowTools: strings.Fields(grants)})
		require.NoError(t, err)
		return a.Identity()
	}
	base := identity("", "ANTHROPIC_API_KEY=one")
	assert.Equal(t, "claude-cli (m)", base.String())
	assert.Equal(t, base, identity("", "ANTHROPIC_API_KEY=two"))
	assert.NotEqual(t, base, identity("Bash", "ANTHROPIC_API_KEY=one"))
	assert.NotEqual(t, base, identity("", "ANTHROPIC_DEFAULT_SONNET_MODEL=x"))
	assert.Equal(t, "http://127.0.0.1/v", identity("", "ANTHROPIC_BASE_URL=http://u:p@127.0.0.1/v?key=k").Model.Endpoint)
}

func TestInstall(t *testing.T) {
	outside := t.TempDir()
	repo := filepath.Join(outside, "repo")
	writeFiles(t, outside, map[string]string{
		"private.txt": "x", "repo/.git/HEAD": "", "repo/shared.txt": "shared",
		"repo/s/SKILL.md": "old", "repo/s/run.sh": "", "repo/s/evals/evals.json": "{}", "repo/s/docs/evals/a.md": "kept",
		"repo/s/sub/SKILL.md": "nested", "repo/s/sub/Evals/answer.txt": "42",
	})
	require.NoError(t, os.Chmod(filepath.Join(repo, "s/run.sh"), 0o755))
	require.NoError(t, os.Symlink("../../private.txt", filepath.Join(repo, "s/leak.txt")))
	require.NoError(t, os.Symlink("../shared.txt", filepath.Join(repo, "s/shared.txt")))
	src, err := bto.Locate(filepath.Join(repo, "s"))
	require.NoError(t, err)
	skill, err := bto.Load(src)
	require.NoError(t, err)

	dir := t.TempDir()
	require.NoError(t, agent.Install(dir, skill.WithMain("edited"), bto.Parse(bto.Command, "ship.md", "command")))
	got := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			content, _ := os.ReadFile(name)
			got[strings.TrimPrefix(name, dir+"/.claude/")] = info.Mode().String()[:4] + string(content)
		}
		return err
	}))
	assert.Equal(t, map[string]string{
		"skills/s/SKILL.md": "-rw-edited", "skills/s/run.sh": "-rwx", "skills/s/shared.txt": "-rw-shared",
		"skills/s/docs/evals/a.md": "-rw-kept", "skills/s/sub/SKILL.md": "-rw-nested", "commands/ship.md": "-rw-command",
	}, got)

	require.ErrorContains(t, agent.Install(dir, skill), "another skill named s")
	require.ErrorContains(t, agent.Install(dir, bto.Parse(bto.Agent, "a.md", "---\nname: ../settings\n---\n")), "cannot be a file's name")
}

func TestLoopDoesNotFollowASymlinkOutOfItsFolder(t *testing.T) {
	outside, task := t.TempDir(), newTask(t)
	writeFiles(t, outside, map[string]string{"private.txt": "PRIVATE"})
	require.NoError(t, os.Symlink(outside, filepath.Join(task.Dir, "link")))
	got, _ := runLoop(t, agent.LoopConfig{}, task,
		"Read", `{"file_path":"link/private.txt"}`, "Write", `{"file_path":"link/new.txt","content":""}`,
		"Grep", `{"pattern":"PRIV","path":"link"}`, "Grep", `{"pattern":"PRIV","output_mode":"content"}`)
	assert.NotContains(t, got.Trace(), "PRIVATE")
	assert.NoFileExists(t, filepath.Join(outside, "new.txt"))
}
