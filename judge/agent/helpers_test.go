package agent_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
)

func changelog() *bto.Artifact {
	return bto.Parse(bto.Skill, "changelog/SKILL.md", "---\nname: changelog\ndescription: Writes release notes.\n---\nList only visible changes since $ARGUMENTS.\n")
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func newTask(t *testing.T, skills ...*bto.Artifact) agent.Task {
	t.Helper()
	task := agent.Task{Prompt: "Write the changelog.", Dir: t.TempDir(), Skills: skills}
	require.NoError(t, agent.Install(task.Dir, skills...))
	return task
}
