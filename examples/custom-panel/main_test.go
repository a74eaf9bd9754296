package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	verdict, err := run(t.Context(), &out, "../skills/tidy-csv")
	require.NoError(t, err)
	assert.Equal(t, bto.Pass, verdict)
	assert.Contains(t, out.String(), "newcomer=lenient | on-call=strict")

	_, err = run(t.Context(), &out, "absent")
	assert.ErrorContains(t, err, "absent")
}
