package journal_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/judge"
	"github.com/btokit/btokit/optimize/journal"
)

func question(text string) model.Request {
	return model.Request{Messages: []model.Message{{Role: model.User, Text: text}}}
}

func TestStoredJournal(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	folder := journal.For(dir, "sample")
	m := folder.Model(&modeltest.Fake{Replies: []string{"new", "new"}})
	answer := func(ctx context.Context, text string) string {
		reply, err := m.Complete(ctx, question(text))
		require.NoError(t, err)
		return reply.Text
	}
	entries, _ := filepath.Glob(filepath.Join(string(folder), "*.json"))
	require.Len(t, entries, 1)
	assert.Equal(t, "kept", answer(t.Context(), "asked before"))
	assert.Equal(t, "new", answer(t.Context(), "something else"))
	assert.Equal(t, "new", answer(model.Fresh(t.Context()), "asked before"))

	stored, err := os.ReadFile(entries[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(entries[0], []byte(strings.Replace(string(stored), "/v1", "/v2", 1)), 0o600))
	_, err = m.Complete(t.Context(), question("asked before"))
	assert.ErrorContains(t, err, "/v2")
}

func TestJudgesAndRemove(t *testing.T) {
	dir := t.TempDir()
	folder, member := journal.For(filepath.Join(dir, ".bto", "journal"), "job"), &modeltest.Fake{Replies: []string{"once"}}
	plain := judge.Config{Quick: member, Panel: judge.DefaultPanel(member, member, member)}
	kept := folder.Judges(plain)
	assert.Nil(t, kept.Meta)
	assert.Same(t, member, plain.Panel[0].Model)
	assert.NoDirExists(t, filepath.Join(dir, ".bto"))
	for _, m := range []model.Model{kept.Quick, kept.Panel[2].Model} {
		_, err := m.Complete(t.Context(), question("well?"))
		require.NoError(t, err)
	}
	require.NoError(t, folder.Remove())
	assert.NoDirExists(t, filepath.Join(dir, ".bto"))

	assert.Same(t, member, journal.For("", "job").Model(member))
}

func Example() {
	dir, err := os.MkdirTemp("", "journal")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	m := &modeltest.Fake{Replies: []string{"paid for once"}}
	for range 2 {
		reply, _ := journal.For(dir, "my job").Model(m).Complete(context.Background(), question("Hello?"))
		fmt.Println(reply.Text, reply.Usage.Calls)
	}
	// Output:
	// paid for once 1
	// paid for once 0
}
