package trigger_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/trigger"
)

const set = `[
{"query": "сверь счёт", "should_trigger": true, "note": 1},
{"query": "b", "should_trigger": false, "skill": "other"}]`

func load(content string) ([]trigger.Query, error) {
	return trigger.LoadFrom(bto.Source{FS: fstest.MapFS{"q.json": {Data: []byte(content)}}, Path: "q.json"})
}

func TestLoad(t *testing.T) {
	for _, content := range []string{set, "\uFEFF" + strings.ReplaceAll(set, "\n", "\r\n")} {
		got, err := load(content)
		require.NoError(t, err)
		assert.Equal(t, []trigger.Query{yes("сверь счёт"), about("other", no("b"))}, got)
	}
	for content, want := range map[string]string{
		"[\n{},\n]":       "q.json: line 3",
		`{"evals": []}`:   "no queries",
		`[]`:              "no queries",
		`[{"query":"a"}]`: "entry 1 needs",
		`[{"query":"a","should_trigger":"false"}]`: "entry 1 needs",
		`[{"query":" ","should_trigger":true}]`:    "entry 1 needs",
		set + strings.Repeat(" ", 2<<20):           "over the limit",
	} {
		_, err := load(content)
		require.ErrorContains(t, err, want)
	}
}

func TestFindGoesByShape(t *testing.T) {
	find := func(files map[string]string) ([]trigger.Query, error) {
		fsys := fstest.MapFS{"a/SKILL.md": {}}
		for name, content := range files {
			fsys["a/"+name] = &fstest.MapFile{Data: []byte(content)}
		}
		a, err := bto.Load(bto.Source{FS: fsys, Path: "a"})
		require.NoError(t, err)
		return trigger.Load(a)
	}
	others := map[string]string{"evals/evals.json": `{"evals":[]}`, "evals/data.json": "[1" + strings.Repeat(" ", 3<<20), "evals/files/input.json": set, "assets/sample.json": set}
	_, err := find(others)
	require.ErrorIs(t, err, trigger.ErrNoQueries)

	others["Evals/Anything.JSON"] = "\uFEFF" + set
	got, err := find(others)
	require.NoError(t, err)
	assert.Equal(t, []trigger.Query{about("a", yes("сверь счёт")), about("other", no("b"))}, got)

	_, err = find(map[string]string{"eval_queries.json": set[:60]})
	require.ErrorContains(t, err, "a/eval_queries.json: line 2")
}

func TestEveryTriggerSetOfTheCorpusLoads(t *testing.T) {
	dir := os.Getenv("BTO_CORPUS")
	if dir == "" {
		t.Skip("set BTO_CORPUS to a folder of real skills")
	}
	root, err := bto.Locate(dir)
	require.NoError(t, err)
	sources, err := bto.Discover(t.Context(), root)
	require.NoError(t, err)
	sets, total := 0, 0
	for _, src := range sources {
		a, err := bto.Load(src)
		require.NoError(t, err)
		queries, err := trigger.Load(a)
		if err != nil {
			require.ErrorIs(t, err, trigger.ErrNoQueries)
			continue
		}
		sets, total = sets+1, total+len(queries)
	}
	t.Logf("%d queries in %d skills", total, sets)
	assert.Positive(t, sets)
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{set, "[null]", "[", "\xff\xfe[\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		queries, err := load(content)
		if err != nil {
			return
		}
		written, err := json.Marshal(queries)
		require.NoError(t, err)
		again, err := load(string(written))
		require.NoError(t, err)
		require.Equal(t, queries, again)
	})
}
