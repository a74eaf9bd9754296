package judge_test

import (
	"encoding/json"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/modeltest"
	"github.com/btokit/btokit/judge"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const skillText = `---
name: tidy-csv
description: Cleans a CSV file's header and rows. Use when the user asks to tidy or deduplicate a CSV file.
---

# Tidy a CSV file

Write a cleaned copy beside the original.

## Steps

1. Read the first 20 lines to find the delimiter.
2. Trim each cell, and drop rows that repeat an earlier row.
3. Write the result to NAME.tidy.csv and report both row counts.

## Example

The rows "a, 1" and "a,1" become the one row "a,1".

## Pitfalls

- A quoted cell may hold the delimiter, so use a CSV parser.
- Keep leading zeros, because they are part of postal codes.
- If the file is empty, say so and write nothing.
`

// skill loads a skill with the main text, and with files given as name and content.
func skill(tb testing.TB, text string, files ...string) *bto.Artifact {
	tb.Helper()
	fsys := fstest.MapFS{"tidy-csv/SKILL.md": {Data: []byte(text)}}
	for i := 0; i < len(files); i += 2 {
		fsys["tidy-csv/"+files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	a, err := bto.Load(bto.Source{FS: fsys, Path: "tidy-csv"})
	require.NoError(tb, err)
	return a
}

// A mark is what a scripted judge says of one dimension.
type mark struct {
	Reason string  `json:"reason"`
	Quote  string  `json:"quote"`
	Fix    string  `json:"fix"`
	Score  float64 `json:"score"`
}

type reply struct {
	Dimensions map[string]mark `json:"dimensions"`
	Blockers   []any           `json:"blockers,omitempty"`
	Cut        []any           `json:"cut,omitempty"`
	Rationale  string          `json:"rationale"`
}

func (r reply) String() string {
	text, _ := json.Marshal(r)
	return string(text)
}

// replyTo scores the dimensions that a schema asks for, in its order. The last
// score stands for the rest.
func replyTo(schema []byte, name string, scores ...float64) reply {
	var s struct {
		Properties struct{ Dimensions struct{ Required []string } }
	}
	_ = json.Unmarshal(schema, &s)
	r := reply{Dimensions: map[string]mark{}, Rationale: "the view of " + name}
	for i, d := range s.Properties.Dimensions.Required {
		r.Dimensions[d] = mark{Reason: "a reason about " + d, Fix: "mend " + d, Score: scores[min(i, len(scores)-1)]}
	}
	return r
}

func scoring(name string, scores ...float64) *modeltest.Fake {
	return editing(name, func(*reply) {}, scores...)
}

func editing(name string, edit func(*reply), scores ...float64) *modeltest.Fake {
	return &modeltest.Fake{Name: name, Respond: func(req model.Request) (model.Response, error) {
		r := replyTo(req.Schema, name, scores...)
		edit(&r)
		return model.Response{Text: r.String()}, nil
	}}
}

// A bench is a model for each seat.
type bench struct{ quick, expert, critic, auditor, meta *modeltest.Fake }

// agreeing returns judges that all give one score.
func agreeing(score float64) *bench {
	return &bench{
		scoring("haiku", score), scoring("claude-sonnet", score), scoring("gpt-5.5", score),
		scoring("gemini-3-pro", score), scoring("grok-4", score),
	}
}

func (b *bench) config() judge.Config {
	return judge.Config{Quick: b.quick, Panel: judge.DefaultPanel(b.expert, b.critic, b.auditor), Meta: b.meta}
}

// calls counts each seat's requests: quick, expert, critic, auditor, meta.
func (b *bench) calls() (n [5]int) {
	for i, m := range []*modeltest.Fake{b.quick, b.expert, b.critic, b.auditor, b.meta} {
		n[i] = len(m.Requests())
	}
	return n
}

func panel(t *testing.T, cfg judge.Config) *judge.Assessment {
	t.Helper()
	a, err := judge.Panel(t.Context(), cfg, skill(t, skillText))
	require.NoError(t, err)
	return a
}

// shown returns the material in the first request to m.
func shown(m *modeltest.Fake) string { return m.Requests()[0].Messages[0].Text }
