package witness_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/witness"
)

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func evaluation(path, content string) witness.Evaluation {
	hash := hashOf(content)
	return witness.Evaluation{
		ArtifactPath: path, ArtifactHash: hash, PanelSize: 2, FinalScore: new(7.6),
		Attestations: []witness.Attestation{witness.Attest("critic", hash, 8, "ok"), witness.Attest("expert", hash, 7.24, "<a> & 好")},
	}
}

func (f *folder) judge(e witness.Evaluation) {
	require.NoError(f.t, witness.AddEvaluation(f.t.Context(), f.Config, e))
}

func TestAttest(t *testing.T) {
	const vector = "sha256:188bfe13700119c7119546e6e815ab4f662e466ea9c6849846102b3ae4c09e00"
	assert.Equal(t, vector, witness.Attest("critic", hashOf("hello\n"), 8, "ok").Hash)
	assert.Equal(t, vector, witness.Attest("critic", "sha256:"+hashOf("hello\n"), 8.04, " ok\n").Hash)

	long := witness.Attest("critic", "", 7.26, strings.Repeat("я", 499)+" tail")
	assert.Equal(t, strings.Repeat("я", 499), long.Rationale, "500 characters, not bytes, and then trimmed")
	assert.Equal(t, 7.3, long.Score)
}

func TestChangedEvaluations(t *testing.T) {
	attestation := func(r records, i int) map[string]any { return r[0]["attestations"].([]any)[i].(map[string]any) }
	for want, change := range map[string]func(records){
		"critic does not match": func(r records) { attestation(r, 0)["score"] = 9 },
		"expert does not match": func(r records) { attestation(r, 1)["rationale_summary"] = "fine" },
		"the artifact's hash":   func(r records) { r[0]["artifact_hash"] = "sha256:" + hashOf("other") },
		"does not rest on":      func(r records) { r[0]["attestations"] = []any{attestation(r, 1)} },
		"no attestation":        func(r records) { r[0]["attestations"] = nil },
		"its seal":              func(r records) { r[0]["final_score"] = 9.9 },
		"seal does not match":   func(r records) { r[0]["attestations"] = []any{attestation(r, 0)} },
		"moved or dropped":      func(r records) { r[0], r[1] = r[1], r[0] },
	} {
		f := recorded(t)
		f.judge(evaluation("a.md", "hello\n"))
		f.judge(evaluation(f.path("b.md"), "world"))
		require.Equal(t, "verified verified", statuses(f.verify().Evaluations))
		f.edit(witness.AttestationsFile, func(r records) records { change(r); return r })
		result := f.verify()
		assert.Equal(t, "failed unproven", statuses(result.Evaluations))
		assert.Contains(t, result.Reason, want)
		assert.ErrorContains(t, witness.AddEvaluation(t.Context(), f.Config, evaluation("a.md", "")), "is broken")
	}
}

func TestAnEvaluationIsHeldAgainstItsArtifact(t *testing.T) {
	f := newFolder(t)
	f.write("a.md", "one")
	f.judge(evaluation("a.md", "one"))
	f.write("a.md", "two")
	assert.Contains(t, f.verify().Reason, "has changed since it was judged")

	f.add("a.md")
	result := f.verify()
	assert.Equal(t, witness.Warn, result.Verdict)
	assert.Contains(t, result.Warnings[0], "scores are those of an earlier version")

	f.judge(evaluation("a.md", "two"))
	result = f.verify()
	assert.Equal(t, witness.Pass, result.Verdict)
	assert.Equal(t, "superseded verified", statuses(result.Evaluations))

	require.NoError(t, os.Remove(f.path("a.md")))
	assert.Equal(t, "superseded failed", statuses(f.verify().Evaluations))
}

func TestAnArtifactThatCannotBeComparedIsNotVerified(t *testing.T) {
	f := newFolder(t)
	f.write("s/SKILL.md", "main")
	skill := evaluation("s/SKILL.md", "the folder")
	skill.WholeFolder = true
	f.judge(skill)
	f.judge(evaluation("../elsewhere.md", ""))
	result := f.verify()
	assert.Equal(t, witness.Warn, result.Verdict)
	assert.Equal(t, "unchecked unchecked", statuses(result.Evaluations))

	f.HashFolder = func(mainFile string) (string, error) {
		assert.Equal(t, f.path("s/SKILL.md"), mainFile)
		return hashOf("the folder"), nil
	}
	assert.Equal(t, "verified unchecked", statuses(f.verify().Evaluations))
}

func TestAttestationsNameOneArtifact(t *testing.T) {
	e := evaluation("a.md", "one")
	e.Attestations[1] = witness.Attest("expert", hashOf("two"), 7, "ok")
	assert.ErrorContains(t, witness.AddEvaluation(t.Context(), newFolder(t).Config, e), "expert does not match")
}

func TestAnArtifactInASymlinkedFolder(t *testing.T) {
	f, elsewhere := newFolder(t), newFolder(t)
	f.write("real/a.md", "one")
	elsewhere.write("a.md", "one")
	if err := os.Symlink(f.path("real"), f.path("inside")); err != nil {
		t.Skip(err)
	}
	require.NoError(t, os.Symlink(elsewhere.Dir, f.path("outside")))
	f.judge(evaluation("inside/a.md", "one"))
	f.judge(evaluation("outside/a.md", "one"))
	assert.Equal(t, "verified unchecked", statuses(f.verify().Evaluations))
}

func TestRecordingOneFileDoesNotExcuseAnEditOfAnother(t *testing.T) {
	f := newFolder(t)
	f.write("s/SKILL.md", "main")
	f.write("s/run.sh", "edited")
	skill := evaluation("s/SKILL.md", "the folder as judged")
	skill.WholeFolder = true
	f.judge(skill)
	f.HashFolder = func(string) (string, error) { return hashOf("the folder now"), nil }

	f.add("s/SKILL.md")
	assert.Equal(t, "failed", statuses(f.verify().Evaluations))
	f.add("s")
	assert.Equal(t, "superseded", statuses(f.verify().Evaluations))
}
