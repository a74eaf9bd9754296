//go:build unix

package claudecli_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/claudecli"
)

// standIn returns a model whose client is a shell script, and the folder $OUT.
func standIn(t *testing.T, script string, env ...string) (model.Model, string) {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "claude")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	m, err := claudecli.New(claudecli.Config{
		Name: "sonnet", Program: program, MaxReplyBytes: 1000,
		Env: append(env, "PATH=/usr/bin:/bin", "OUT="+dir, "ANTHROPIC_API_KEY=dummy-key"),
	})
	require.NoError(t, err)
	return m, dir
}

func TestPromptsStayOutOfTheArguments(t *testing.T) {
	m, dir := standIn(t, `printf '[%s]' "$@" >$OUT/args; cat >$OUT/stdin; cat system.txt >$OUT/system; env >$OUT/env; pwd >$OUT/pwd
		echo '{"type":"result","result":"ok"}'`, "ANTHROPIC_BASE_URL=http://me:password@127.0.0.1:1/")
	assert.Equal(t, "claude-cli+http://127.0.0.1:1", m.Identity().Endpoint)
	_, err := m.Complete(t.Context(), model.Request{System: "the rubric", MaxTokens: 50, Schema: json.RawMessage(scoreSchema), Messages: []model.Message{
		{Role: model.User, Text: "the skill"}, {Role: model.Assistant, Text: "eleven"}, {Role: model.User, Text: "again"},
	}})
	require.NoError(t, err)
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(data)
	}
	assert.NotRegexp(t, "rubric|the skill|dummy-key", read("args"))
	assert.Contains(t, read("args"), "[--tools][][--setting-sources][][--strict-mcp-config]")
	assert.Contains(t, read("args"), "[--json-schema]")
	assert.Contains(t, read("system"), "the rubric")
	assert.Regexp(t, `(?s)the skill.*<assistant>\neleven.*again`, read("stdin"))
	assert.Contains(t, read("env"), "CLAUDE_CODE_DISABLE_ATTACHMENTS=1")
	assert.Contains(t, read("env"), "CLAUDE_CODE_MAX_OUTPUT_TOKENS=50")
	assert.NoDirExists(t, strings.TrimSpace(read("pwd")))
}

func TestFailuresNameTheirCause(t *testing.T) {
	for script, want := range map[string]string{
		`echo "dummy-key is wrong" >&2; exit 3`: "without a result (exit status 3): [key] is wrong",
		`echo '{"type":"result","resu'`:         "without a result (exit status 0)",
		`yes`:                                   "over the limit of 1000 bytes",
		`printf '{"type":"result","result":"%01001d"}' 0`: "over the limit of 1000 bytes",
	} {
		m, _ := standIn(t, script)
		_, err := m.Complete(t.Context(), say("hi"))
		assert.ErrorContains(t, err, want)
	}
	m, _ := standIn(t, "")
	_, err := m.Complete(t.Context(), model.Request{Tools: []model.Tool{{Name: "ls"}}})
	require.ErrorContains(t, err, "use the anthropic adapter")

	_, err = claudecli.New(claudecli.Config{Name: "sonnet", Program: filepath.Join(t.TempDir(), "absent")})
	assert.ErrorContains(t, err, "install Claude Code")
}

func TestCancellingEndsTheClientsChildren(t *testing.T) {
	m, dir := standIn(t, `sleep 600 >$OUT/pipe & wait`)
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := m.Complete(ctx, say("hi"))
		done <- err
	}()

	pipe, err := os.Open(filepath.Join(dir, "pipe")) // returns once the child holds it
	require.NoError(t, err)
	defer pipe.Close() //nolint:errcheck // only read
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	_, err = io.ReadAll(pipe) // returns once the child is gone
	assert.NoError(t, err)
}
