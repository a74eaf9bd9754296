package benchmark_test

import (
	"encoding/json"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/bto"
)

const header = "---\nname: tidy\ndescription: Tidies CSV files. Use when asked to clean a CSV.\n---\n"

func measure(tb testing.TB, cfg benchmark.Config, a *bto.Artifact) benchmark.Measurement {
	tb.Helper()
	m, err := benchmark.Measure(tb.Context(), cfg, a)
	require.NoError(tb, err)
	return m
}

func sample(tb testing.TB) *bto.Artifact {
	tb.Helper()
	src, err := bto.Locate("../examples/skills/tidy-csv")
	require.NoError(tb, err)
	a, err := bto.Load(src)
	require.NoError(tb, err)
	return a
}

func skill(body string) *bto.Artifact { return bto.Parse(bto.Skill, "tidy/SKILL.md", header+body) }

func tree(files map[string]string) bto.Source {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return bto.Source{FS: fsys}
}

func layers(m benchmark.Measurement) []byte {
	encoded, _ := json.Marshal(m.Layers)
	return encoded
}
