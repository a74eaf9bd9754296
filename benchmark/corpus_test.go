package benchmark_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/benchmark"
	"github.com/btokit/btokit/bto"
)

func corpus(tb testing.TB, parts ...string) bto.Source {
	tb.Helper()
	dir := os.Getenv("BTO_CORPUS")
	if dir == "" {
		tb.Skip("BTO_CORPUS is not set")
	}
	src, err := bto.Locate(filepath.Join(append([]string{dir}, parts...)...))
	require.NoError(tb, err)
	return src
}

func corpusSkills(t *testing.T, parts ...string) []benchmark.Measurement {
	t.Helper()
	result, err := benchmark.Run(t.Context(), benchmark.Config{}, corpus(t, parts...))
	require.NoError(t, err)
	for _, m := range result.Artifacts {
		require.NotNil(t, m.Score, "%s: %s", m.Path, m.Preconditions)
	}
	return slices.DeleteFunc(result.Artifacts, func(m benchmark.Measurement) bool { return m.Kind != bto.Skill })
}

func TestCorpusIsGradedFairly(t *testing.T) {
	skills := corpusSkills(t)
	verdicts := map[bto.Verdict]float64{}
	var scores []float64
	var warnings []int
	for _, m := range skills {
		verdicts[m.Verdict] += 1 / float64(len(skills))
		scores = append(scores, *m.Score)
		warnings = append(warnings, len(slices.DeleteFunc(m.Findings, func(f bto.Finding) bool { return f.Severity != bto.Warning })))
	}
	slices.Sort(scores)
	slices.Sort(warnings)
	low, high := scores[len(scores)/10], scores[len(scores)*9/10]
	t.Logf("%d skills: %.3v, scores %.3f to %.3f (10th to 90th percentile), median warnings %d", len(skills), verdicts, low, high, warnings[len(warnings)/2])

	assert.LessOrEqual(t, verdicts[bto.Block], 0.03)
	assert.GreaterOrEqual(t, verdicts[bto.Pass], 0.70)
	assert.LessOrEqual(t, warnings[len(warnings)/2], 1)
	assert.GreaterOrEqual(t, high-low, 0.10)
}

func TestCorpusTranslationsScoreAlike(t *testing.T) {
	chinese := map[string]float64{}
	for _, m := range corpusSkills(t, "jnMetaCode--superpowers-zh") {
		chinese[m.Name] = *m.Score
	}
	english, gap := corpusSkills(t, "obra--superpowers"), 0.0
	for _, m := range english {
		require.Contains(t, chinese, m.Name)
		gap += (*m.Score - chinese[m.Name]) / float64(len(english))
	}
	t.Logf("%d pairs differ by %.4f in mean score", len(english), gap)
	assert.InDelta(t, 0, gap, 0.05)
}

func TestCorpusSkillsMeasureTheSameAlone(t *testing.T) {
	for _, inRepository := range corpusSkills(t) {
		src, err := bto.Locate(filepath.Dir(inRepository.Path))
		require.NoError(t, err)
		alone, err := benchmark.Run(t.Context(), benchmark.Config{}, src)
		require.NoError(t, err)
		assert.Contains(t, alone.Artifacts, inRepository)
	}
}

// A damage is one way to make a skill worse, and the check that should notice.
type damage struct {
	name, check string
	apply       func(main *bto.Document) string
}

func damages() []damage {
	appending := func(text string) func(*bto.Document) string {
		return func(d *bto.Document) string { return d.Text + "\n\n" + text + "\n" }
	}
	prepending := func(text string) func(*bto.Document) string {
		return func(d *bto.Document) string { return d.Text[:d.Header().Body] + "\n" + text + "\n\n" + d.Body() }
	}
	var numbered strings.Builder
	for i := range 40 {
		fmt.Fprintf(&numbered, "%d. Check item `n%[1]d` again.\n", i+1)
	}
	const sentence = "This skill helps the user get the work done. "
	return []damage{
		{"no header", "frontmatter-fence", (*bto.Document).Body},
		{"no fence lines", "frontmatter-fence", func(d *bto.Document) string { return strings.Replace(d.Text, "---\n", "", 2) }},
		{"no opening fence", "frontmatter-fence", func(d *bto.Document) string { return d.Text[len("---\n"):] }},
		{"no closing fence", "frontmatter-fence", func(d *bto.Document) string { return d.Text[:d.Header().Body-len("---\n")] + d.Body() }},
		{"empty body", "body-empty", func(d *bto.Document) string { return d.Text[:d.Header().Body] }},
		{"broken link", "link", appending("See [the guide](references/no-such-file.md) for details.")},
		{"broken link on top", "link", prepending("Read [this](no-such-file.md) first.")},
		{"broken link in a section", "link", appending("## References\n\n- [Further reading on the subject](no-such-file.md)")},
		{"a little padding", "filler", appending(strings.Repeat(sentence, 5))},
		{"much padding", "filler", appending(strings.Repeat(sentence+"\n\n", 200))},
		{"padding on top", "filler", prepending(strings.Repeat(sentence, 30))},
		{"padded pitfalls", "filler", appending("## Pitfalls\n\n" + strings.Repeat("- Never skip `validate` before you finish.\n", 20))},
		{"numbered padding", "filler", appending("## Verification\n\n" + numbered.String())},
		{"padded code", "filler", appending("## Examples\n\n~~~sh\n" + strings.Repeat("echo checking the result\n", 50) + "~~~")},
		{"body twice", "filler", func(d *bto.Document) string {
			if slices.ContainsFunc(d.Elements(), func(e bto.Element) bool { return e.Unclosed }) {
				return d.Text // the copy would close the fence, which is a repair
			}
			return d.Text + "\n\n" + d.Body()
		}},
		{"a line twice", "filler", appending("## Steps\n\n1. Look at the whole thing again.\n2. Look at the whole thing again.")},
		{"a block thrice", "filler", appending("## Examples\n\n" + strings.Repeat("~~~\necho hello there\n~~~\n\n", 3))},
		{"vague pitfalls", "vague", appending("## Pitfalls\n\n- Try your best.\n- Make sure everything is fine.\n- Avoid mistakes.")},
		{"lorem ipsum", "filler", appending("## Output\n\nLorem ipsum dolor sit amet, consectetur adipiscing elit. Ut enim ad minim veniam, quis nostrud.")},
		{"one vague order", "vague", appending("Do it well.")},
		{"vague orders", "vague", appending("Do it well. Handle errors appropriately. Make sure that everything looks fine. Use your best judgment.")},
		{"vague rules", "vague", appending("## Guidelines\n\n- Be careful.\n- Follow best practices.\n- Do whatever is needed.\n- Aim for excellence.")},
		{"vague orders on top", "vague", prepending("Сделай хорошо. Do a good job, as appropriate.")},
	}
}

func TestCorpusDamageNeverHelps(t *testing.T) {
	sources, err := bto.Discover(t.Context(), corpus(t))
	require.NoError(t, err)
	var skills []*bto.Artifact
	var sound []benchmark.Measurement
	for _, src := range sources {
		if src.Kind == bto.Skill {
			a, err := bto.Load(src)
			require.NoError(t, err)
			skills, sound = append(skills, a), append(sound, measure(t, benchmark.Config{}, a))
		}
	}
	for _, d := range damages() {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			passedBefore, lowered := 0.0, 0.0
			for i, a := range skills {
				before, after := sound[i], measure(t, benchmark.Config{}, a.WithMain(d.apply(a.Main)))
				assert.LessOrEqual(t, *after.Score, *before.Score, "%s: %s\n%s\n%s", d.name, a.Main.Path, layers(before), layers(after))
				if !slices.Contains(before.Layer("B1").Failed, d.check) {
					if passedBefore++; *after.Score < *before.Score || bto.Worst(before.Verdict, after.Verdict) != before.Verdict {
						lowered++
					}
				}
			}
			t.Logf("lowered %.0f of %.0f", lowered, passedBefore)
			assert.GreaterOrEqual(t, lowered/passedBefore, 0.95)
		})
	}
}

func BenchmarkCorpus(b *testing.B) {
	src := corpus(b)
	b.ReportAllocs()
	for b.Loop() {
		_, err := benchmark.Run(b.Context(), benchmark.Config{}, src)
		require.NoError(b, err)
	}
	// All that the process ever took from the system bounds its peak.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}
