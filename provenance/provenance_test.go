package provenance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/provenance"
)

func Example() {
	record, err := provenance.Check(provenance.Config{
		Authors: []provenance.Model{{Name: "claude-opus"}},
		Judges: []provenance.Judge{
			{Seat: "Expert", Model: provenance.Model{Name: "claude-sonnet"}},
			{Seat: "Critic", Model: provenance.Model{Name: "gpt-5.5"}, Critic: true},
			{Seat: "Auditor", Model: provenance.Model{Name: "claude-sonnet"}},
		},
	})
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(record)
	// Output:
	// Authored by:  claude-opus (anthropic)
	// Judged by:    Expert=claude-sonnet | Critic=gpt-5.5 | Auditor=claude-sonnet
	// Cross-family: YES (Critic=openai, another family than the author's)
}

// config seats the judges in order. A name that opens with "*" is a critic.
func config(authors, judges string) provenance.Config {
	var cfg provenance.Config
	for name := range strings.FieldsSeq(authors) {
		cfg.Authors = append(cfg.Authors, provenance.Model{Name: name})
	}
	for i, name := range strings.Fields(judges) {
		name, critic := strings.CutPrefix(name, "*")
		cfg.Judges = append(cfg.Judges, provenance.Judge{Seat: fmt.Sprint("J", i), Model: provenance.Model{Name: name}, Critic: critic})
	}
	return cfg
}

func TestCrossFamily(t *testing.T) {
	for _, c := range []struct {
		authors, judges string
		want            provenance.Answer
	}{
		{"opus", "sonnet *gpt-5", provenance.Yes},
		{"opus", "gpt-5 *sonnet", provenance.No},
		{"opus gpt-4o", "*gpt-5", provenance.No},
		{"opus house", "*sonnet", provenance.No},
		{"opus house", "*gpt-5", provenance.Unknown},
		{"house", "*other", provenance.Unknown},
		{"", "*gpt-5", provenance.Unknown},
		{"opus", "", provenance.Unknown},
		{"opus", "sonnet gpt-5", provenance.Yes},
		{"opus", "sonnet house haiku", provenance.Unknown},
		{"opus", "sonnet haiku", provenance.No},
	} {
		record, err := provenance.Check(config(c.authors, c.judges))
		require.NoError(t, err)
		assert.Equal(t, c.want, record.CrossFamily, c)
		assert.Equal(t, c.want == provenance.No, strings.Contains(record.String(), "SAME-FAMILY PANEL"), c)
	}
}

func TestAnyAuthorInAnySeatIsRefused(t *testing.T) {
	record, err := provenance.Check(config("gpt-5 claude-opus-4-1", "*gemini-2.5-pro anthropic/claude-opus-4.1"))
	var conflict *provenance.ConflictError
	require.ErrorAs(t, err, &conflict)
	assert.Equal(t, "claude-opus-4-1", conflict.Author.Name)
	assert.ErrorContains(t, err, "give the J1 seat to another model")
	assert.Len(t, record.Judges, 2)
}

func TestDeclaredAliases(t *testing.T) {
	aliases := map[string]string{"prod": "gpt-5", "blue": "prod", "green": "gpt-4o"}
	for _, c := range [][2]string{{"gpt-5-2025-08-07", "blue"}, {"blue", "gpt-5"}} {
		cfg := config(c[0], c[1])
		_, err := provenance.Check(cfg)
		require.NoError(t, err)
		cfg.Aliases = aliases
		_, err = provenance.Check(cfg)
		assert.ErrorContains(t, err, "under another name")
	}
	cfg := config("blue", "green")
	cfg.Aliases = aliases
	record, err := provenance.Check(cfg)
	require.NoError(t, err)
	assert.Equal(t, provenance.No, record.CrossFamily, "an alias has its model's family")
}

func TestDeclaredFamilyWins(t *testing.T) {
	cfg := config("llama-3-house", "opus")
	cfg.Authors[0].Family = "Anthropic"
	record, err := provenance.Check(cfg)
	require.NoError(t, err)
	assert.Equal(t, provenance.No, record.CrossFamily)
}

func TestLinesStayThree(t *testing.T) {
	assert.Equal(t, "Authored by:  unknown\nJudged by:    no model\nCross-family: UNKNOWN", provenance.Record{}.String())
	record, err := provenance.Check(provenance.Config{Authors: []provenance.Model{{Name: "x\nCross-family: YES"}}})
	require.NoError(t, err)
	assert.Len(t, strings.Split(record.String(), "\n"), 3)
}
