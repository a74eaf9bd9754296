package report

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/btokit/btokit/bto"
)

func writeAnnotations(out io.StringWriter, doc Document) {
	// GitHub shows the first ten annotations of each level, so the verdict goes first.
	if headlines := doc.headlines(); len(headlines) > 0 {
		annotate(out, "notice", []string{property("title", doc.whole().Title)}, strings.Join(headlines, "\n"))
	}
	alerts := doc.alerts()
	slices.SortStableFunc(alerts, func(a, b bto.Finding) int { return cmp.Compare(urgency(b.Severity), urgency(a.Severity)) })
	for _, f := range alerts {
		var properties []string
		if f.File != "" {
			properties = append(properties, property("file", repositoryPath(f.File)))
			if f.Line > 0 {
				properties = append(properties, "line="+strconv.Itoa(f.Line))
			}
			if f.Line > 0 && f.Column > 0 {
				properties = append(properties, "col="+strconv.Itoa(f.Column))
			}
		}
		properties = append(properties, property("title", cmp.Or(f.Check, toolName)))
		annotate(out, [...]string{"notice", "warning", "error"}[urgency(f.Severity)], properties, advice(f))
	}
}

// urgency is 2 for an error, 1 for a warning and 0 for the rest.
func urgency(s bto.Severity) int {
	return slices.Index([]bto.Severity{bto.Warning, bto.Error}, s) + 1
}

func annotate(out io.StringWriter, level string, properties []string, message string) {
	_, _ = out.WriteString("::" + level + " " + strings.Join(properties, ",") + "::" + escapeData(message) + "\n")
}

func property(name, value string) string {
	value = escapeData(visible(value))
	return name + "=" + strings.ReplaceAll(strings.ReplaceAll(value, ":", "%3A"), ",", "%2C")
}

// escapeData takes [visible] text, which holds no carriage return.
func escapeData(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "%", "%25"), "\n", "%0A")
}
