package report_test

import (
	"log"
	"os"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
)

func Example() {
	doc := report.Document{
		Title:   "House rules",
		Verdict: bto.Warn,
		Blocks: []report.Block{report.Bars{Max: 1, Bars: []report.Bar{
			{Label: "tone", Value: new(0.6)},
			{Label: "spelling", Note: "no dictionary"},
		}}},
	}
	if err := report.Write(os.Stdout, doc, report.Options{Format: report.Text}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// House rules
	// tone      ████████████░░░░░░░░  0.60
	// spelling  not measured                no dictionary
	//
	// Verdict: WARN
}
