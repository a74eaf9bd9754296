package report

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// liveWord matches what GitHub turns into a mention, a link, a reference or an
// emoji after it has undone escapes. Only code is safe from that.
var liveWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)@|://|www\.|(#|gh-)\d|:[a-z_+][\w+-]*:|[0-9a-f]{7}`)
})

// markdownText returns s as one line of Markdown that shows just s.
func markdownText(s string) string {
	s = strings.TrimSpace(clip(oneLine(s)))
	out := escapeWords(s, escapeMarkdown, "`", "`")
	// These open a list, a rule or a CI command at the start of a line.
	rest := strings.TrimLeft(out, "0123456789")
	digits := out[:len(out)-len(rest)]
	opensList := digits != "" && (strings.HasPrefix(rest+" ", ". ") || strings.HasPrefix(rest+" ", ") "))
	if opensList || strings.IndexAny(out, "-+=:") == 0 {
		return digits + `\` + rest
	}
	return out
}

// summaryText is [markdownText] for the inside of an HTML tag.
func summaryText(s string) string {
	return escapeWords(clip(oneLine(s)), html.EscapeString, "<code>", "</code>")
}

// escapeWords escapes s, and sets its live words between before and after.
// Those hold nothing that needs an escape in Markdown or in HTML.
func escapeWords(s string, escape func(string) string, before, after string) string {
	var out strings.Builder
	done := 0
	for start := 0; start < len(s); {
		length := strings.IndexAny(s[start:], " <>&`|[]()\\\"'")
		if length < 0 {
			length = len(s) - start
		}
		if word := s[start : start+length]; liveWord().MatchString(word) {
			out.WriteString(escape(s[done:start]) + before + word + after)
			done = start + length
		}
		start += length + 1
	}
	return out.String() + escape(s[done:])
}

func escapeMarkdown(s string) string {
	var out strings.Builder
	for i, r := range s {
		switch {
		case r == '<', r == '>', r == '&':
			out.WriteString(html.EscapeString(string(r)))
		case strings.ContainsRune("\\`*[]|~#$", r), r == '_' && !insideWord(s, i):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// insideWord reports whether the byte at i stands between letters or digits,
// where an underscore is no emphasis.
func insideWord(s string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i+1:])
	return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
}

// clip keeps one text from taking the whole of a comment.
func clip(s string) string {
	const keep = 1000
	if len(s) <= keep {
		return s
	}
	runes := []rune(s)
	if len(runes) <= keep {
		return s
	}
	return string(runes[:keep]) + "… (" + strconv.Itoa(len(runes)-keep) + " more characters)"
}
