package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/btokit/btokit/bto"
)

// A suppression is a comment that switches findings off:
//
//	<!-- bto-ignore link: the build writes this file -->
//	<!-- bto-ignore-file size, vague: quoted from the vendor's guide -->
//
// In frontmatter it is a YAML comment.
type suppression struct {
	at        bto.Position
	lastLine  int
	checks    []string
	reason    string
	wholeFile bool
}

type suppressions []suppression

const suppressionMark = "bto-ignore"

var suppressionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(<!--|#)[ \t]*` + suppressionMark + `(-file)?\b([^:\n]*?)(?::(.*?))?(?:-->|$)`)
})

func suppressionsIn(docs []*bto.Document) suppressions {
	var all suppressions
	for _, doc := range docs {
		if !strings.Contains(doc.Text, suppressionMark) {
			continue
		}
		for _, m := range suppressionPattern().FindAllStringSubmatchIndex(doc.Text, 1000) {
			if inHeader := m[0] < doc.Header().Body; inHeader != (doc.Text[m[0]] == '#') || isInCode(doc, m[0]) {
				continue
			}
			s := suppression{at: doc.Position(m[0]), wholeFile: m[4] >= 0}
			s.checks = strings.Fields(strings.ReplaceAll(doc.Text[m[6]:m[7]], ",", " "))
			if m[8] >= 0 {
				s.reason = strings.TrimSpace(doc.Text[m[8]:m[9]])
			}
			// A comment on a line of its own is about the next line that has text.
			s.lastLine = s.at.Line
			if lineStart := strings.LastIndexByte(doc.Text[:m[0]], '\n') + 1; strings.TrimSpace(doc.Text[lineStart:m[0]]) == "" {
				s.lastLine = doc.Position(len(doc.Text) - len(strings.TrimLeft(doc.Text[m[1]:], " \t\n"))).Line
			}
			all = append(all, s)
		}
	}
	return all
}

func isInCode(doc *bto.Document, offset int) bool {
	holds := func(s bto.Span) bool { return s.Start <= offset && offset < s.End }
	return slices.ContainsFunc(doc.CodeSpans(), holds) ||
		slices.ContainsFunc(doc.Elements(), func(e bto.Element) bool { return e.Kind == bto.Code && holds(e.Span) })
}

func (all suppressions) covers(f bto.Finding) bool {
	return slices.ContainsFunc(all, func(s suppression) bool {
		return s.reason != "" && s.at.File == f.File && slices.Contains(s.checks, f.Check) &&
			(s.wholeFile || s.at.Line <= f.Line && f.Line <= s.lastLine)
	})
}

// checkSuppressions only ever fails: a sound comment earns no score.
func checkSuppressions(p *Pass) error {
	for _, s := range p.suppressions {
		if p.full() {
			break
		}
		if s.reason == "" || len(s.checks) == 0 {
			p.report(bto.Warning, s.at, "this suppression lacks a check or a reason, so it has no effect", "Write it as: bto-ignore CHECK: why.")
			continue
		}
		var names []string
		for _, check := range p.cfg.Checks {
			names = append(names, check.Name)
		}
		for _, name := range s.checks {
			// Any other name may be a check of a program that is not this one.
			if meant := nearest(name, names); meant != "" && meant != name {
				p.report(bto.Warning, s.at, fmt.Sprintf("there is no check %s to suppress", excerpt(name)), "Write "+meant+" instead.")
			}
		}
	}
	return ErrNotApplicable
}
