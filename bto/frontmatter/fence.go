package frontmatter

import (
	"regexp"
	"strings"
)

// maxPreamble is how many lines may stand above a misplaced header before its
// fence is taken for a horizontal rule.
const maxPreamble = 10

var identityKey = regexp.MustCompile(`(?m)^[ \t]*(name|description):`)

// locate finds the fence, and the range of the YAML inside it.
func locate(text string) (h Header, start, end int) {
	offset := len(text) - len(strings.TrimPrefix(text, bom))
	h.Body = offset
	number, onlyBlanks := 0, true
	for line := range strings.Lines(text[offset:]) {
		number++
		offset += len(line)
		content := strings.TrimSpace(line)
		if content == fence {
			return enclose(text, h, offset, number, number == 1 && isFence(line), onlyBlanks)
		}
		onlyBlanks = onlyBlanks && content == ""
		if strings.HasPrefix(content, "```") || !onlyBlanks && number >= maxPreamble {
			break
		}
	}
	return h, 0, 0
}

// enclose finds the end of a header whose YAML would begin at start.
func enclose(text string, none Header, start, line int, first, onlyBlanks bool) (Header, int, int) {
	h := Header{Fence: Closed, Line: line}
	end, body, closed := closingFence(text, start)
	if !closed || runsIntoBody(text[start:end]) {
		h.Fence = Unclosed
		end = start + leadingEntries(text[start:])
		body = end
	}
	h.Body = body
	if first {
		return h, start, end
	}
	h.Fence = Late
	inner := text[start:end]
	if keyOf(strings.TrimSpace(inner)) == "" || !onlyBlanks && !identityKey.MatchString(inner) {
		return none, 0, 0
	}
	return h, start, end
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\r\n") == fence }

func closingFence(text string, start int) (end, body int, ok bool) {
	end = start
	for line := range strings.Lines(text[start:]) {
		if isFence(line) {
			return end, end + len(line), true
		}
		end += len(line)
	}
	return end, end, false
}

// runsIntoBody reports whether the supposed header holds a Markdown heading
// and then prose: its "closing fence" is a horizontal rule in the body.
func runsIntoBody(inner string) bool {
	afterBlank, afterHeading := false, false
	for line := range strings.Lines(inner) {
		blank := strings.TrimSpace(line) == ""
		switch {
		case afterBlank && line[0] == '#':
			afterHeading = true
		case afterHeading && !blank && !continues(line) && keyOf(line) == "":
			return true
		}
		afterBlank = blank
	}
	return false
}

// leadingEntries returns the length of the run of YAML entries that opens text.
func leadingEntries(text string) int {
	length := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" || line[0] == '#' || keyOf(line) == "" && !continues(line) {
			break
		}
		length += len(line)
	}
	return length
}

// continues reports whether line can belong to the entry above it.
func continues(line string) bool { return strings.IndexByte(" \t-#", line[0]) >= 0 }
