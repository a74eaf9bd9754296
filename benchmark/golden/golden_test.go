package golden_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark/golden"
	"github.com/btokit/btokit/bto"
)

func ExampleRun() {
	skill := bto.Parse(bto.Skill, "tidy/SKILL.md", "Make a clean copy of a CSV file.\n\n1. Trim each field.\n2. Drop repeated rows.\n")
	fit, _ := golden.Run(context.Background(), golden.Config{}, skill)
	fmt.Printf("%s, lacking %q\n", fit.Sample, fit.Missing)
	// Output: directive, lacking ["limits or output"]
}

type part struct {
	heading string
	words   int
}

// outline makes a skill whose sections hold that many words, all different.
func outline(parts ...part) *bto.Artifact {
	var text strings.Builder
	for _, p := range parts {
		fmt.Fprintf(&text, "\n%s\n\n", p.heading)
		for i := range p.words {
			fmt.Fprintf(&text, "%s ", []string{"the", fmt.Sprintf("w%dx", text.Len())}[i%2])
		}
		text.WriteString("\n")
	}
	return bto.Parse(bto.Skill, "a/SKILL.md", text.String())
}

func fit(t *testing.T, samples []golden.Sample, a *bto.Artifact) *golden.Result {
	t.Helper()
	result, err := golden.Run(t.Context(), golden.Config{Samples: samples}, a)
	require.NoError(t, err)
	return result
}

func classic(t *testing.T) []golden.Sample {
	t.Helper()
	samples, err := golden.Resolve(t.Context(), []string{golden.Classic}, nil)
	require.NoError(t, err)
	return samples
}

func house(headings ...string) []part {
	parts := []part{{"# Tidy", 12}}
	for i, words := range []int{28, 14, 112, 26, 8} {
		parts = append(parts, part{"## " + headings[i], words})
	}
	return parts
}

func TestClassicInThreeLanguages(t *testing.T) {
	for _, parts := range [][]part{
		house("Overview", "Quick Start", "Protocol", "Anti-Patterns", "Dependencies"),
		house("Обзор", "Быстрый старт", "Порядок работы", "Типичные ошибки", "Зависимости"),
		house("概述", "快速开始", "工作流程", "反模式", "依赖"),
	} {
		assert.Equal(t, &golden.Result{Sample: "classic", Score: 1, Coverage: 1, Order: 1, Proportion: 1}, fit(t, classic(t), outline(parts...)), parts)
	}
}

func TestEachPartOfTheScore(t *testing.T) {
	edited := func(edit func([]part)) *golden.Result {
		parts := house("Overview", "Quick Start", "Protocol", "Anti-Patterns", "Dependencies")
		edit(parts)
		return fit(t, classic(t), outline(parts...))
	}
	swapped := edited(func(p []part) { p[1], p[2] = p[2], p[1] })
	assert.InDelta(t, 1-1.0/15, swapped.Order, 1e-9)
	assert.InDelta(t, (2+swapped.Order)/3, swapped.Score, 1e-9)

	hollow := edited(func(p []part) { p[5].words = 0 })
	assert.InDelta(t, 6.0/7, hollow.Coverage, 1e-9)
	assert.Equal(t, []string{"Dependencies"}, hollow.Missing)

	bloated := edited(func(p []part) { p[1].words = 172 })
	assert.Less(t, bloated.Proportion, 0.8, "one section at half the file must cost")
	assert.Equal(t, []string{"title"}, edited(func(p []part) { p[0].heading = "" }).Missing)
	assert.Zero(t, fit(t, nil, outline()).Score)
}

func TestOneSectionAtHalfTheFileCosts(t *testing.T) {
	anyShare := []golden.Sample{{Kind: bto.Skill, Sections: []golden.Section{{Roles: []string{"procedure"}, Max: 1}}}}
	assert.InDelta(t, 1, fit(t, anyShare, outline(part{"## Step 1", 20}, part{"## Step 2", 20}, part{"## Step 3", 20})).Proportion, 1e-9)
	assert.InDelta(t, 0.95, fit(t, anyShare, outline(part{"## Step 1", 40}, part{"## Step 2", 20}, part{"## Step 3", 20})).Proportion, 1e-9)
}

func TestFormGivesRolesInAnyLanguage(t *testing.T) {
	german := bto.Parse(bto.Skill, "a/SKILL.md", "Räumt eine Tabelle auf, wenn sie nicht sauber ist.\n\n## Ablauf\n\n"+
		"1. Lies die Datei mit der Kopfzeile.\n2. Entferne das Doppelte und speichere sie.\n\n## Aufruf\n\n```\nsort -u daten.csv\n```\n")
	samples, err := golden.Resolve(t.Context(), []string{"workflow"}, nil)
	require.NoError(t, err)
	assert.Empty(t, fit(t, samples, german).Missing)
}

func TestAnArtifactAsTheSample(t *testing.T) {
	exemplar := outline(part{"# A", 10}, part{"## Blast radius", 30}, part{"## Steps", 90}, part{"## Who to page", 20})
	load := func(name string) (*bto.Artifact, error) {
		if a, ok := map[string]*bto.Artifact{"exemplar": exemplar, "blank": outline()}[name]; ok {
			return a, nil
		}
		return nil, fs.ErrNotExist
	}
	samples, err := golden.Resolve(t.Context(), []string{"exemplar", "default"}, load)
	require.NoError(t, err)
	assert.InDelta(t, 1, fit(t, samples, exemplar).Score, 1e-9)
	assert.Equal(t, []string{"Who to page"}, fit(t, samples, outline(part{"# B", 10}, part{"## BLAST RADIUS", 30}, part{"## Workflow", 90})).Missing)
	assert.Equal(t, "directive", fit(t, samples, bto.Parse(bto.Rule, "r.md", "Run gofmt first.")).Sample, "the default serves the other kinds")

	_, err = golden.Run(t.Context(), golden.Config{Samples: samples[:1]}, bto.Parse(bto.Rule, "r.md", "x"))
	require.ErrorIs(t, err, golden.ErrNoSample)
	_, err = golden.Resolve(t.Context(), []string{"blank"}, load)
	require.ErrorContains(t, err, "no content")
	_, err = golden.Resolve(t.Context(), []string{"baroque"}, load)
	require.ErrorContains(t, err, "use classic, default")
}
