package eval_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/internal/apimock"
)

// graderCases reach what the sample suite does not: the other graders, and
// the corners of the scoring rules.
var graderCases = tree{
	"evals/graders-all/prompt.md": "---\nallowed_tools: [Skill, Write]\n---\nSave this export exactly as it is in a.csv. Then clean it.\n```csv\nx\n1\n1\n```\n",
	"evals/graders-all/case.yaml": `schema_version: "1.1"
name: graders-all
graders:
  - {name: order, type: tool_order, before: Skill, after: {tool: Write, input_match: 'clean\.csv'}, weight: 3}
  - {name: wrong-order, type: tool_order, before: Write, after: Skill, weight: 5}
  - {name: created, type: file_exists, path: '**/*.clean.csv', weight: 7}
  - {name: not-created, type: file_exists, path: '*.csv', exists: false, weight: 11}
  - {name: never, type: tool_used, tool: Bash, max: 0, weight: 13}
  - {name: twice, type: tool_used, tool: Write, min: 2, max: 2, weight: 17}
  - {name: count, type: regex, pattern: rows, match: 'count:2', weight: 19}
  - {name: inline-flag, type: regex, pattern: '(?i)ROWS', weight: 23}
  - {name: missing, type: regex, pattern: x, match: not_contains, target: {source: file, path: none.md}, weight: 29}
  - {name: trace, type: regex, pattern: '"name":"Write"', target: trace, weight: 31}
  - {name: files, type: regex, pattern: '^a\.clean\.csv$', flags: m, target: files, weight: 37}
  - {name: with-only, type: regex, pattern: nowhere, arm: with-only, weight: 41}
  - {name: judged, type: llm, criteria: The counts are given., weight: 43}
  - {name: no-worse, type: baseline, baseline_file: before.jsonl, criteria: The counts are given., weight: 47}
`,
	"evals/graders-all/before.jsonl":          `{"type":"result","subtype":"success","result":"Done."}` + "\n",
	"evals/load-only/prompt.md":               "---\nallowed_tools: [Skill, Write]\n---\nSave this export exactly as it is in b.csv. Then clean it.\n```csv\nx\n1\n```\n",
	"evals/load-only/graders/loaded.md":       "---\ntype: tool_used\ntool: Skill\n---\n",
	"evals/out-of-turns/prompt.md":            "---\nallowed_tools: [Skill, Write]\nmax_turns: 2\n---\nSave this export exactly as it is in c.csv. Then clean it.\n```csv\nx\n1\n```\n",
	"evals/out-of-turns/graders/saved.md":     "---\ntype: file_exists\npath: c.csv\n---\n",
	"evals/out-of-turns/graders/cleaned.md":   "---\ntype: file_exists\npath: c.clean.csv\n---\n",
	"evals/scaffolded/prompt.md":              "Which RFC describes the CSV format?",
	"evals/scaffolded/case.yaml":              "schema_version: \"1.1\"\nname: scaffolded\ncontext: {scaffold_script: setup.sh}\n",
	"evals/scaffolded/setup.sh":               "echo seeded > seed.txt\n",
	"evals/scaffolded/graders/is-there.md":    "---\ntype: regex\ntarget: {source: file, path: seed.txt}\nweight: 2\n---\nseeded\n",
	"evals/scaffolded/graders/not-created.md": "---\ntype: file_exists\npath: seed.txt\n---\n",
}

var exportInPrompt = regexp.MustCompile("(?s)as it is in (\\w+)\\.csv.*?```csv\n(.*?)```")

// mockModel cleans well only when it is offered the skill, and even then does not trim.
func mockModel(r apimock.Request) apimock.Reply {
	verdict := map[bool]string{true: "pass", false: "fail"}[strings.Contains(r.Text, "rows out")]
	switch {
	case len(r.Tools) == 0:
		return apimock.Reply{Text: strings.ToUpper(verdict)}
	case r.Tools[0] == "StructuredOutput":
		return apimock.Use(r.Tools[0], fmt.Sprintf(`{"reason":"","verdict":%q}`, verdict))
	}
	export := exportInPrompt.FindStringSubmatch(r.Text)
	if export == nil {
		return apimock.Reply{Text: "RFC 4180."}
	}
	write := func(name, content string) apimock.Reply {
		return apimock.Use("Write", fmt.Sprintf(`{"file_path":%q,"content":%q}`, name, content))
	}
	save := write(export[1]+".csv", export[2])
	if !strings.Contains(r.Text, "tidy-csv") {
		return apimock.Script(save, apimock.Reply{Text: "Saved."})(r)
	}
	var clean string
	for line := range strings.Lines(export[2]) {
		if !strings.Contains(clean, line) {
			clean += line
		}
	}
	counts := fmt.Sprintf("%d rows in, %d rows out", strings.Count(export[2], "\n")-1, strings.Count(clean, "\n")-1)
	return apimock.Script(apimock.Use("Skill", `{"skill":"csv:tidy-csv"}`), save, write(export[1]+".clean.csv", clean), apimock.Reply{Text: counts})(r)
}

// TestRealClientScoresAsPluginEvalDoes needs BTO_CLAUDE, the path of a Claude
// Code client, and BTO_BINARY, that of bto. Run it with loopback as the only network.
func TestRealClientScoresAsPluginEvalDoes(t *testing.T) {
	client, binary := os.Getenv("BTO_CLAUDE"), os.Getenv("BTO_BINARY")
	if client == "" || binary == "" {
		t.Skip("set BTO_CLAUDE and BTO_BINARY")
	}
	plugin := graderCases.write(t)
	tree{".claude-plugin/plugin.json": `{"name": "csv"}`}.writeTo(t, plugin)
	require.NoError(t, os.CopyFS(filepath.Join(plugin, "evals"), os.DirFS(sampleSkill+"/evals")))
	require.NoError(t, os.CopyFS(filepath.Join(plugin, "skills/tidy-csv"), os.DirFS(sampleSkill)))
	require.NoError(t, os.RemoveAll(filepath.Join(plugin, "skills/tidy-csv/evals")))
	server := apimock.Start(t, mockModel)
	command := func(program string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
		cmd.Env = append(server.Env(), "HOME="+t.TempDir(), "PATH="+filepath.Dir(client)+":"+os.Getenv("PATH"))
		out, _ := cmd.Output() // both exit 1, as some cases fail by design
		return out
	}

	ours, err := eval.ParseResult(command(binary, "eval", plugin, "--agent", "claude-cli:claude-sonnet-5", "--judge", "claude-cli:claude-haiku-4-5",
		"--runs", "1", "--scaffold", "-j", "2", "--format", "json"))
	require.NoError(t, err)
	require.Equal(t, bto.Block, ours.Verdict, ours.Reason)
	var theirs struct {
		Cases []struct {
			Name       string
			Aggregates struct{ Score, ScoreWithout float64 }
		}
	}
	require.NoError(t, json.Unmarshal(command(client, "plugin", "eval", plugin, "--model", "claude-sonnet-5", "--judge-model", "claude-haiku-4-5",
		"--runs", "1", "--scaffold", "-j", "2", "--allow-tools", "Write", "--ablation", "with-without", "--trust-plugin", "--no-publish", "--json"), &theirs))

	require.Len(t, theirs.Cases, len(ours.Cases))
	for _, want := range theirs.Cases {
		got := caseNamed(t, ours, want.Name)
		t.Logf("%-26s with %.3f and %.3f, without %.3f and %.3f", want.Name, want.Aggregates.Score, *got.Score, want.Aggregates.ScoreWithout, *got.Arms[1].Score)
		assert.InDelta(t, want.Aggregates.Score, *got.Score, 1e-6, "%s: %v", want.Name, got.Failures())
		assert.InDelta(t, want.Aggregates.ScoreWithout, *got.Arms[1].Score, 1e-6, want.Name)
	}
}
