package bto_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/btokit/btokit/bto"
)

func document(raw string) *bto.Document { return bto.Parse(bto.Skill, "a/SKILL.md", raw).Main }

const outline = "---\nname: a\n---\nIntro\nline two\n\n# The `Title`\n\n1. First [link](a%20b.md#x)\n   - Nested\n\n> Quoted\n\n" +
	"Under\n-----\n\n| H | I |\n|---|---|\n| `c` | d |\n\n```sh\n## not a heading [no](link.md)\n```\n\n<div>x</div>\n\n# Next <!-- [no](link.md) -->\n\n~~~\nopen\n"

func TestElements(t *testing.T) {
	type seen struct {
		kind  bto.ElementKind
		text  string
		level int
	}
	doc := document(outline)
	var got []seen
	for _, e := range doc.Elements() {
		got = append(got, seen{e.Kind, strings.TrimSpace(doc.Text[e.Start:e.End]), e.Level})
	}
	assert.Equal(t, []seen{
		{bto.Paragraph, "Intro\nline two", 0}, {bto.Heading, "The `Title`", 1}, {bto.Item, "First [link](a%20b.md#x)", 1}, {bto.Item, "Nested", 2},
		{bto.Paragraph, "Quoted", 0}, {bto.Heading, "Under", 2}, {bto.Row, "H | I", 0}, {bto.Row, "`c` | d", 1},
		{bto.Code, "## not a heading [no](link.md)", 0}, {bto.HTML, "<div>x</div>", 0}, {bto.Heading, "Next <!-- [no](link.md) -->", 1}, {bto.Code, "open", 0},
	}, got)
	e := doc.Elements()
	assert.Equal(t, []bool{true, false, true, false, true}, []bool{e[2].Numbered, e[3].Numbered, e[4].Quoted, e[8].Unclosed, e[11].Unclosed})
	assert.Equal(t, "```sh", doc.Text[e[8].Fence.Start:e[8].Fence.End])
}

func TestSectionsAndLinks(t *testing.T) {
	doc := document(outline)
	var titles []string
	for _, s := range doc.Sections() {
		titles = append(titles, s.Title)
	}
	require.Equal(t, []string{"", "The Title", "Under", "Next"}, titles)
	title := doc.Sections()[1]
	assert.Equal(t, doc.Sections()[3].Start, title.End, "a section holds its subsections")
	assert.Len(t, title.Elements, 3)

	require.Len(t, doc.Links(), 1)
	link := doc.Links()[0]
	assert.Equal(t, "a%20b.md#x", link.Target)
	assert.Equal(t, bto.Position{File: "a/SKILL.md", Line: 9, Column: 10}, doc.Position(link.At))
	assert.Len(t, doc.CodeSpans(), 2)
}

func TestOtherSavingsGiveTheSameText(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(outline)
	require.NoError(t, err)
	for _, raw := range []string{"\uFEFF" + outline, strings.ReplaceAll(outline, "\n", "\r\n"), utf16} {
		assert.Equal(t, outline, document(raw).Text)
	}
	assert.Nil(t, document(utf16).Replace(bto.Span{}, "x", ""), "offsets mean nothing in UTF-16")
}

func TestReplaceAddressesTheBytesOnDisk(t *testing.T) {
	doc := document("\uFEFFодин\r\nдва три\r\n")
	start := strings.Index(doc.Text, "три")
	assert.Equal(t, bto.Position{File: "a/SKILL.md", Line: 2, Column: 5}, doc.Position(start))
	fix := doc.Replace(bto.Span{Start: start, End: start + len("три")}, "3\n4", "")
	assert.Equal(t, "\uFEFFодин\r\nдва 3\r\n4\r\n", doc.Raw[:fix.Start]+fix.Text+doc.Raw[fix.End:])
	assert.Equal(t, len("\uFEFF"), doc.Replace(bto.Span{}, "", "").Start, "the first line starts after the mark")
}

func TestEstimateTokens(t *testing.T) {
	assert.Equal(t, []int{0, 25, 40, 100}, []int{
		bto.EstimateTokens(""), bto.EstimateTokens(strings.Repeat("a", 100)),
		bto.EstimateTokens(strings.Repeat("я", 100)), bto.EstimateTokens(strings.Repeat("中", 100)),
	})
}

func TestVerdicts(t *testing.T) {
	order := []bto.Verdict{bto.Pass, bto.Warn, bto.Block, bto.Inconclusive, bto.Abort}
	for i, want := range []int{0, 0, 1, 3, 2} {
		assert.Equal(t, want, order[i].ExitCode())
		assert.Equal(t, order[i], bto.Worst(append([]bto.Verdict{order[i]}, order[:i]...)...))
	}
	assert.Equal(t, bto.Abort, bto.Worst(bto.Pass, ""), "an unset verdict never passes")
}

func TestHostileMarkdownStaysSmall(t *testing.T) {
	deep := document(strings.Repeat(">", 100_000) + " x").Elements()
	require.Len(t, deep, 1)
	assert.Greater(t, deep[0].End-deep[0].Start, 99_000, "past 64 levels the marks are text")

	wide := document(strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("|b\n", 1000))
	assert.Len(t, wide.Elements(), 2, "rows that cannot hold their cells are not padded to a million")
}
