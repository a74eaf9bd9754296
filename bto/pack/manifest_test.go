package pack

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStoredManifestStillOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1/bto-manifest.json")
	require.NoError(t, err)
	dir := t.TempDir()
	put(t, dir, manifestPath, "\ufeff"+string(stored))
	put(t, dir, command, "hello\n")
	do(t, Remove, Config{}, dir)
	assert.NoDirExists(t, filepath.Join(dir, home))
}

func naming(file, folder string) string {
	return `{"schema": "btokit/pack-manifest/v1", "files": {` + strconv.Quote(file) + `: "` + hash("mine") + `"}, "folders": [` + strconv.Quote(folder) + `]}`
}

func TestABadManifestIsRefusedAndNothingIsLost(t *testing.T) {
	manifests := map[string]string{
		`{"schema": "btokit/pack-manifest/v2", "files": []}`: `version "btokit/pack-manifest/v2"`,
		`{"schema": "btokit/pack-manifest/v1"}`:              "not a manifest",
		`{"schema": `:                                        "unexpected end",
		`null`:                                               "not a manifest",
		naming(command, "src"):                               "not one of the pack's folders",
		naming(command, ".claude/commands/.."):               "not one of the pack's folders",
	}
	for _, name := range []string{
		"../README.md", "/README.md", "README.md", ".claude/CLAUDE.md", ".claude/commands/mine.md",
		".claude/skills/btokit/../../../README.md", `.claude/skills/btokit/..\..\..\README.md`,
	} {
		manifests[naming(name, home)] = "not a place for the pack's files"
	}
	for content, want := range manifests {
		dir := t.TempDir()
		put(t, dir, "README.md", "mine")
		put(t, dir, manifestPath, content)
		before := tree(t, dir)
		for _, change := range []change{Init, Update, Remove} {
			_, err := change(t.Context(), Config{Force: true}, dir)
			require.ErrorContains(t, err, want)
		}
		assert.Equal(t, before, tree(t, dir))
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add(naming(skill, skillFolder))
	f.Add(naming("../x.md", ".."))
	f.Fuzz(func(t *testing.T, raw string) {
		m, err := parseManifest(raw)
		if err != nil {
			return
		}
		names := m.Folders
		for name := range m.Files {
			names = append(names, name)
		}
		for _, name := range names {
			require.True(t, strings.HasPrefix(filepath.ToSlash(filepath.Clean(name))+"/", home+"/"), name)
		}
		encoded, err := m.encode()
		require.NoError(t, err)
		again, err := parseManifest(encoded)
		require.NoError(t, err)
		require.Equal(t, m.Files, again.Files)
	})
}
