package provenance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Line is one of the three that every report prints.
type Line struct{ Label, Value string }

// Lines returns "Authored by", "Judged by" and "Cross-family".
func (r Record) Lines() []Line {
	var authors, judges []string
	for _, a := range r.Authors {
		authors = append(authors, fmt.Sprintf("%s (%s)", a.Name, a.Family))
	}
	for _, j := range r.Judges {
		judges = append(judges, j.labelled(j.Name))
	}
	cross := string(cmp.Or(r.CrossFamily, Unknown))
	if r.Basis != "" {
		cross += " (" + r.Basis + ")"
	}
	return []Line{
		{"Authored by", oneLine(cmp.Or(strings.Join(authors, ", "), "unknown"))},
		{"Judged by", oneLine(cmp.Or(strings.Join(judges, " | "), "no model"))},
		{"Cross-family", oneLine(cross)},
	}
}

// Banner returns the warning for a critic of the author's family, or "".
func (r Record) Banner() string {
	if r.CrossFamily != No {
		return ""
	}
	if !slices.ContainsFunc(r.Judges, func(j Judge) bool { return j.Critic }) {
		return "SAME-FAMILY PANEL: every judge is of the author's family, so correctness and robustness were self-assessed."
	}
	return "SAME-FAMILY PANEL: the critic is of the author's family, so correctness and robustness were self-assessed. " +
		"Seat a critic from another maker for an outside view."
}

// String returns the three lines, and the banner if there is one.
func (r Record) String() string {
	var lines []string
	for _, line := range r.Lines() {
		lines = append(lines, fmt.Sprintf("%-13s %s", line.Label+":", line.Value))
	}
	return strings.TrimSpace(strings.Join(append(lines, r.Banner()), "\n"))
}

// oneLine keeps a name from forging a line of its own.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
