package metrics_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/btokit/btokit/benchmark/metrics"
	"github.com/btokit/btokit/bto"
)

func of(body string) *metrics.Result {
	result, _ := metrics.Run(context.Background(), metrics.Config{}, bto.Parse(bto.Rule, "r.md", body))
	return result
}

func ExampleRun() {
	rule := bto.Parse(bto.Rule, "go.md", "Run `gofmt` on each file that you change.\n\nDo it well.\n")
	result, _ := metrics.Run(context.Background(), metrics.Config{}, rule)
	fmt.Printf("density %.2f, evidence %.2f\n", result.Density, result.Evidence)
	// Output: density 0.73, evidence 1.00
}

// sentences returns n different sentences of five words.
func sentences(tag string, n int, between string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "Keep %s%d in the row%[2]d.%s", tag, i, between)
	}
	return text.String()
}

func TestDensity(t *testing.T) {
	plain := sentences("a", 50, "\n\n")
	assert.InDelta(t, 1, of(plain).Density, 1e-9)
	assert.InDelta(t, 0.5, of(plain+"## Again\n"+plain).Density, 1e-9, "said twice")
	assert.InDelta(t, 0.5, of(plain+strings.Repeat("This line only adds bulk.\n\n", 50)).Density, 1e-9, "padded")
	assert.InDelta(t, 0.5, of(sentences("a", 50, " ")).Density, 1e-9, "a wall")
	assert.Equal(t, &metrics.Result{}, of("# Only a title"))

	for _, text := range []string{"Прочитай файл целиком и проверь в нём каждую строку перед записью.\n\n", "写入之前请先完整阅读文件并检查每一行。\n\n"} {
		assert.InDelta(t, 0.5, of(text+"## 2\n"+text).Density, 1e-9, text)
	}
}

func TestBalance(t *testing.T) {
	split := func(a, b int) float64 {
		return *of("## A\n" + sentences("a", a, "\n\n") + "## B\n" + sentences("b", b, "\n\n")).Balance
	}
	assert.InDelta(t, 1, split(25, 25), 1e-9)
	assert.InDelta(t, 0.692, split(45, 5), 1e-3)
	assert.Zero(t, split(50, 0))
	assert.Nil(t, of(sentences("a", 10, "\n\n")).Balance, "a short text needs no sections")
}

func TestConfigMovesTheEdges(t *testing.T) {
	result, err := metrics.Run(t.Context(), metrics.Config{WallWords: 40, ShortWords: 50}, bto.Parse(bto.Rule, "r.md", sentences("a", 10, " ")))
	assert.NoError(t, err)
	assert.Equal(t, &metrics.Result{Score: 0.5 / 3, Density: 0.5, Balance: new(0.0)}, result)
}

func TestEvidence(t *testing.T) {
	claims := sentences("a", 9, "\n\n")
	assert.Zero(t, of(claims).Evidence)
	assert.InDelta(t, 0.2, of(claims+"See [the guide](https://example.com).").Evidence, 1e-9)
	assert.InDelta(t, 0.5, of(claims+"```\nsort -u\n```").Evidence, 1e-9)
	assert.InDelta(t, 0.1, of(claims+"## Other\n```\nsort -u\n```").Evidence, 1e-9, "an example backs its own section")
	assert.Zero(t, of(claims+"See [the guide](#missing).").Evidence, "a broken link backs nothing")
}
