package journal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATornLineLosesOnlyItself(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1/torn.jsonl")
	require.NoError(t, err)
	name := filepath.Join(t.TempDir(), "j.jsonl")
	require.NoError(t, os.WriteFile(name, sample, 0o600))

	j, err := Open(name, false)
	require.NoError(t, err)
	assert.False(t, j.Get("b", new(json.RawMessage)))
	require.NoError(t, j.Put("b", 7))
	require.NoError(t, j.Put("", 8))
	require.NoError(t, j.Close())

	j, err = Open(name, false)
	require.NoError(t, err)
	var a struct{ Run struct{ Score float64 } }
	var b int
	assert.True(t, j.Get("a", &a) && j.Get("b", &b))
	assert.Equal(t, 0.5, a.Run.Score)
	assert.Equal(t, 7, b)
	assert.False(t, j.Get("", &b))
	require.NoError(t, j.Remove())
	assert.NoFileExists(t, name)
}

func TestANewerVersionIsRefusedUnlessRestarting(t *testing.T) {
	name := filepath.Join(t.TempDir(), "j.jsonl")
	require.NoError(t, os.WriteFile(name, []byte(`{"schema":"btokit/eval-journal/v2","id":[1]}`), 0o600))
	_, err := Open(name, false)
	require.ErrorContains(t, err, "btokit/eval-journal/v2")

	j, err := Open(name, true)
	require.NoError(t, err)
	assert.NoError(t, j.Close())
}

func TestAPlaceThatCannotHoldAJournal(t *testing.T) {
	_, err := Open(t.TempDir(), false)
	assert.Error(t, err, "a folder")
	_, err = Open("testdata/v1/torn.jsonl/j.jsonl", false)
	assert.Error(t, err, "under a file")
}

func TestNilKeepsNothing(t *testing.T) {
	var j *Journal
	assert.NoError(t, j.Put("a", 1))
	assert.False(t, j.Get("a", new(int)))
	assert.NoError(t, j.Close())
	assert.NoError(t, j.Remove())
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"schema":"btokit/eval-journal/v1","key":"a","value":1}` + "\n{\"sch"))
	f.Fuzz(func(t *testing.T, content []byte) {
		stored, _ := parse(content)
		assert.NotContains(t, stored, "")
	})
}
