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
	verdict, err := run(t.Context(), &out, "testdata/hedged")
	require.NoError(t, err)
	assert.Equal(t, bto.Pass, verdict)
	assert.Contains(t, out.String(), "+0.8, from 0.2 to 1")
	assert.Contains(t, out.String(), "+5. Drop the old column one release later.")

	_, err = run(t.Context(), &out, "absent")
	assert.ErrorContains(t, err, "absent")
}
