package reading

import (
	"strings"

	"github.com/btokit/btokit/benchmark/internal/links"
	"github.com/btokit/btokit/benchmark/internal/words"
	"github.com/btokit/btokit/bto"
)

// markWording marks placeholders, vague orders and dead ends, and notes what
// backs each sentence.
func (r *Reading) markWording() {
	var language languageTally
	tallyCues(words.Split(r.Doc.Header().Text("description")), &language)
	spans, followed := r.Doc.CodeSpans(), r.Links
	for i := range r.Sentences {
		s := &r.Sentences[i]
		text := r.Doc.Text[s.Start:s.End]
		if s.Kind == bto.Code {
			if s.Weight <= shortSentence && isMarker(strings.Trim(text, " \t\n#/")) {
				s.Waste = Unfilled
			} else if s.Waste == None && r.Doc.Sections()[s.Section].Elements[s.Element].Unclosed {
				s.Waste = Swallowed
			}
			continue
		}
		for ; len(spans) > 0 && spans[0].Start < s.End; spans = spans[1:] {
			s.Backed = s.Backed || spans[0].Start >= s.Start
		}
		dead := false
		for ; len(followed) > 0 && followed[0].At < s.End; followed = followed[1:] {
			if link := followed[0]; link.At >= s.Start {
				dead = dead || link.Status.Broken()
				s.Backed = s.Backed || link.Status != links.Unchecked
			}
		}
		with := language // waste has no say in the language
		t := tallyCues(r.WordsOf(*s), &with)
		switch {
		case t.isLorem() || isPlaceholder(text, t):
			s.Waste = Unfilled
		case dead:
			s.Waste = DeadEnd
		case t.isVague() && !s.Backed && r.isOrder(*s, text):
			s.Waste = Vague
		case s.Section == 0 && s.Element == 0 && isFencelessHeader(r.Doc):
			s.Waste = Stray
		case s.Waste == None:
			r.Cues, language = r.Cues|t.cues, with
			s.Backed = s.Backed || t.cues&GivesExample != 0
		}
	}
	r.Known = language.known()
}

// isFencelessHeader reports a body that opens with what was meant as frontmatter.
func isFencelessHeader(doc *bto.Document) bool {
	body := strings.TrimSpace(doc.Body())
	return strings.HasPrefix(body, "name:") || strings.HasPrefix(body, "description:")
}

// isOrder leaves out what is quoted, asked, a label or listed as an example.
func (r *Reading) isOrder(s Sentence, text string) bool {
	quoted := r.Doc.Sections()[s.Section].Elements[s.Element].Quoted
	return !quoted && !endsLikeLabel(text) && s.Kind != bto.Row && s.Weight >= 2*words.PerWord && !strings.ContainsAny(text, "\"“”«「?？❌✅")
}

const shortSentence = 12 * words.PerWord

// isPlaceholder reports a sentence that a template left for its user to write.
func isPlaceholder(text string, t cueTally) bool {
	if t.cues&(placeholderPhrase|writingOrder|markerWord) == 0 && !hasOpener(text) {
		return false
	}
	text = strings.Trim(text, " \t\n*_.|`")
	if t.cues&placeholderPhrase != 0 && (t.weight <= shortSentence || strings.HasPrefix(text, "Replace")) {
		return true
	}
	if isMarker(text) || t.cues&writingOrder != 0 && t.weight <= shortSentence && strings.HasSuffix(text, " here") {
		return true
	}
	open := strings.IndexAny(text, "[<{")
	if open < 0 || strings.Contains(text, "`") {
		return false
	}
	// Otherwise the blanks must outweigh the words around them.
	blanks := 0
	for rest := text[open:]; rest != ""; {
		length := blankLength(rest)
		blanks += length
		next := strings.IndexAny(rest[max(length, 1):], "[<{")
		if next < 0 {
			break
		}
		rest = rest[max(length, 1)+next:]
	}
	return blanks*2 > len(text)
}

func hasOpener(text string) bool {
	return strings.IndexByte(text, '[') >= 0 || strings.IndexByte(text, '<') >= 0 || strings.IndexByte(text, '{') >= 0
}

// isMarker reports text that opens or ends with TODO or the like, or is one blank.
func isMarker(text string) bool {
	bare := strings.Trim(text, "[]<>{}()*_ ")
	for _, marker := range []string{"TODO", "TBD", "FIXME", "XXX", "PLACEHOLDER"} {
		if strings.HasPrefix(bare, marker) || strings.HasSuffix(bare, ": "+marker) || strings.EqualFold(bare, marker) {
			return true
		}
	}
	return text != "" && text[0] != '{' && blankLength(text) == len(text)
}

// blankLength returns the length of the "[describe this]", "<your text>" or
// "{{name}}" that opens text, or 0.
func blankLength(text string) int {
	const longest = 400
	text = text[:min(len(text), longest)]
	closer := ""
	switch {
	case text[0] == '[':
		closer = "]"
	case text[0] == '<':
		closer = ">"
	case strings.HasPrefix(text, "{{"):
		closer = "}}"
	case text[0] == '{':
		closer = "}"
	default:
		return 0
	}
	inner, rest, closed := strings.Cut(text[1:], closer)
	isLink := strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "[") || strings.Contains(inner, "://")
	if !closed || isLink || len(inner) < 3 || strings.ContainsAny(inner, `="`) {
		return 0
	}
	return 1 + len(inner) + len(closer)
}

// markStrays marks the few words that stand in a paragraph or a section that
// is otherwise waste, such as "See also:" above a broken link.
func (r *Reading) markStrays() {
	r.markStraysIn(1, func(a, b Sentence) bool { return a.Section == b.Section && a.Element == b.Element })
	r.markStraysIn(2, func(a, b Sentence) bool { return a.Section == b.Section })
}

func (r *Reading) markStraysIn(outweighedBy int, together func(a, b Sentence) bool) {
	const few = 12 * words.PerWord
	for rest := r.Sentences; len(rest) > 0; {
		n, content, waste := 0, 0, 0
		for ; n < len(rest) && together(rest[0], rest[n]); n++ {
			if rest[n].Waste == None {
				content += rest[n].Weight
			} else {
				waste += rest[n].Weight
			}
		}
		for i := range n {
			if rest[i].Waste == None && content <= few && content*outweighedBy <= waste {
				rest[i].Waste = Stray
			}
		}
		rest = rest[n:]
	}
}
