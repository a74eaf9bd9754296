package witness_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/btokit/btokit/witness"
)

func (f *folder) checkpoint() witness.Checkpoint {
	c, err := witness.Head(f.t.Context(), f.Config)
	require.NoError(f.t, err)
	f.Checkpoint = &c
	return c
}

func TestOnlyACheckpointCatchesACutOrRecomputedRecord(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*folder)
		want   string
	}{
		"cut tail":       {func(f *folder) { f.edit(witness.ChainFile, func(r records) records { return r[:2] }) }, "2 of the 3 records"},
		"chain gone":     {func(f *folder) { _ = os.Remove(f.path(witness.ChainFile)) }, "0 of the 3 records"},
		"attesting gone": {func(f *folder) { _ = os.Remove(f.path(witness.AttestationsFile)) }, "0 of the 1 records"},
		"recomputed": {func(f *folder) {
			_ = os.Remove(f.path(witness.ChainFile))
			f.write("b.md", "forged")
			f.add("a.md", "b.md", "c.md")
		}, "computed anew"},
		"seals stripped": {func(f *folder) {
			f.edit(witness.ChainFile, func(list records) records {
				for _, r := range list {
					delete(r, "seal")
				}
				return list
			})
		}, "computed anew"},
	} {
		t.Run(name, func(t *testing.T) {
			f := recorded(t)
			f.judge(evaluation("a.md", "hello\n"))
			f.checkpoint()
			c.change(f)
			result := f.verify()
			assert.Equal(t, witness.Block, result.Verdict)
			assert.Contains(t, result.Reason, c.want)
			assert.False(t, *result.MatchesCheckpoint)
			assert.True(t, result.SelfConsistent)
		})
	}
}

func TestAChainMayGrowPastItsCheckpoint(t *testing.T) {
	f := recorded(t)
	f.checkpoint()
	f.write("d.md", "new")
	f.add("d.md")
	assert.Equal(t, witness.Pass, f.verify().Verdict)

	f.write("a.md", "edited")
	f.add("a.md")
	result := f.verify()
	assert.True(t, *result.MatchesCheckpoint)
	assert.Equal(t, witness.Warn, result.Verdict)
	assert.Contains(t, result.Warnings[0], "a.md was recorded again after the checkpoint")
}

func TestSignedCheckpoint(t *testing.T) {
	c := recorded(t).checkpoint()
	secret, public, err := witness.GenerateKey("release")
	require.NoError(t, err)
	_, stranger, err := witness.GenerateKey("release")
	require.NoError(t, err)
	signed, err := c.Sign(secret + "\r\n")
	require.NoError(t, err)

	unchecked, err := witness.ParseCheckpoint(signed, "")
	require.NoError(t, err)
	assert.Equal(t, c, unchecked)

	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(signed, "\n", "\r\n"))
	for _, text := range []string{signed, strings.TrimSpace(signed), powerShell} {
		checked, err := witness.ParseCheckpoint(text, public)
		require.NoError(t, err)
		assert.Equal(t, "release", checked.SignedBy)
	}
	for _, bad := range [][3]string{
		{signed, stranger, "good signature"},
		{c.String(), public, "good signature"},
		{strings.Replace(signed, "chain 3", "chain 2", 1), public, "good signature"},
		{signed, secret, "not a public key"},
		{strings.Replace(signed, "/v1", "/v2", 1), "", "witness-checkpoint/v2"},
		{strings.Replace(signed, "chain 3", "chain -3", 1), "", "damaged"},
		{c.String() + "more\n", "", "damaged"},
		{secret, "", "not a checkpoint"},
	} {
		_, err := witness.ParseCheckpoint(bad[0], bad[1])
		require.ErrorContains(t, err, bad[2])
		assert.NotContains(t, err.Error(), secret[len(secret)-20:])
	}
	_, err = c.Sign(public)
	assert.ErrorContains(t, err, "not a secret key")
	_, _, err = witness.GenerateKey("two words")
	assert.ErrorContains(t, err, "cannot name a key")
}

func FuzzParseCheckpoint(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1/checkpoint.txt")
	require.NoError(f, err)
	f.Add(string(sample))
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := witness.ParseCheckpoint(text, ""); err == nil {
			again, err := witness.ParseCheckpoint(c.String(), "")
			require.NoError(t, err)
			assert.Equal(t, c, again)
		}
	})
}
