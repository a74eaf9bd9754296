//go:build unix

package command_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/judge/eval/internal/command"
)

func TestOnlyTheEndOfTheOutputIsKept(t *testing.T) {
	output, err := command.Run(t.Context(), t.TempDir(), nil, strings.Repeat("x", 1<<20)+"\nthe\nend", "cat")
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("x", 392)+" the end", output)
}

func TestAChildLeftBehindDoesNotHoldItUp(t *testing.T) {
	output, err := command.Run(t.Context(), t.TempDir(), nil, "", "sh", "-c", "sleep 600 & echo started")
	require.NoError(t, err)
	assert.Equal(t, "started", output)
}
