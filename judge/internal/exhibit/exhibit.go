// Package exhibit lays an artifact out for a judge, and finds the judge's
// quotes in it again.
package exhibit

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
)

// An Exhibit is what a judge is shown of an artifact.
type Exhibit struct {
	// Omitted is what the judge is not shown.
	Omitted []Omission
	// Partial means that some of the instructions are among it.
	Partial bool

	shown []part
	room  int
}

// An Omission is a file, or the end of one, that was left out.
type Omission struct{ File, Reason string }

type part struct {
	doc  *bto.Document
	name string
	text string // a prefix of doc.Text
}

const (
	// maxOtherBytes bounds what is read of a file that is not instructions.
	maxOtherBytes = 64 << 10
	// maxListed bounds the list of omissions in a prompt.
	maxListed = 100
	// boundaryTokens is about what the tags around a file cost.
	boundaryTokens = 30
	noRoom         = "it does not fit in the limit on the artifact's tokens"
)

// New shows as much of a as fits in maxTokens: the main file, the bundled
// Markdown, and then other text such as scripts.
func New(a *bto.Artifact, maxTokens int) (*Exhibit, error) {
	docs, err := a.Documents()
	if err != nil {
		return nil, err
	}
	e := &Exhibit{room: maxTokens}
	e.showMain(docs[0])
	for _, doc := range docs[1:] {
		if !e.show(doc, doc.Name) {
			e.Partial = true
		}
	}
	for _, f := range a.Files {
		if f.Doc != nil {
			continue
		}
		if text, reason := readOther(a, f); reason != "" {
			e.Omitted = append(e.Omitted, Omission{f.Name, reason})
		} else {
			e.show(bto.Parse(a.Kind, a.Source.Join("../"+f.Name).String(), text).Main, f.Name)
		}
	}
	return e, nil
}

func (e *Exhibit) showMain(doc *bto.Document) {
	if bto.EstimateTokens(doc.Text) <= e.room {
		e.room -= bto.EstimateTokens(doc.Text)
		e.shown = append(e.shown, part{doc, doc.Name, doc.Text})
		return
	}
	end := 0
	for line := range strings.Lines(doc.Text) {
		if e.room -= bto.EstimateTokens(line); e.room < 0 {
			break
		}
		end += len(line)
	}
	e.shown, e.Partial = append(e.shown, part{doc, doc.Name, doc.Text[:end]}), true
	e.Omitted = append(e.Omitted, Omission{doc.Name, fmt.Sprintf("from line %d on, %s", doc.Position(end).Line, noRoom)})
}

func (e *Exhibit) show(doc *bto.Document, name string) bool {
	cost := bto.EstimateTokens(doc.Text) + bto.EstimateTokens(name) + boundaryTokens
	if cost > e.room {
		e.Omitted = append(e.Omitted, Omission{name, noRoom})
		return false
	}
	e.room -= cost
	e.shown = append(e.shown, part{doc, name, doc.Text})
	return true
}

var (
	private = regexp.MustCompile(`(^|/)\.|\.(env|pem|key|p12|pfx)$|(^|/)(id_(rsa|dsa|ecdsa|ed25519)|(credentials?|secrets?)(\.(json|ya?ml|toml|ini|txt))?)$`)
	licence = regexp.MustCompile(`^(licen[cs]e|copying|notice)(\.txt)?$`)
)

// readOther returns the text of a file that is not instructions, or the reason
// not to show it.
func readOther(a *bto.Artifact, f bto.File) (text, reason string) {
	switch name := strings.ToLower(f.Name); {
	case f.Outside:
		return "", "it is a symlink that leaves the repository"
	case strings.HasPrefix(name, "evals/") || path.Ext(name) == ".md":
		return "", "it belongs to the evals or to another skill"
	case private.MatchString(name):
		return "", "it is hidden, or named like a file of secrets"
	case licence.MatchString(path.Base(name)):
		return "", "it is a licence"
	}
	file, err := a.Open(f.Name)
	if err != nil {
		return "", "it cannot be read"
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxOtherBytes+1))
	switch text = bto.Decode(string(raw)); {
	case err != nil:
		return "", "it cannot be read"
	case len(raw) > maxOtherBytes:
		return "", "it is over 64 KiB and is not Markdown"
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", "it is not text"
	}
	return string(raw), ""
}

// Empty reports whether not one line of the main file fits.
func (e *Exhibit) Empty() bool { return e.Partial && e.shown[0].text == "" }

// Prompt returns the files as data, each in a boundary that it cannot close.
// They go by their names within the artifact, so its place on disk tells the
// judge nothing.
func (e *Exhibit) Prompt() string {
	var blocks []string
	for _, p := range e.shown {
		blocks = append(blocks, model.Quote(p.name, p.text))
	}
	if len(e.Omitted) > 0 {
		var lines []string
		for _, o := range e.Omitted[:min(len(e.Omitted), maxListed)] {
			lines = append(lines, o.File+": "+o.Reason)
		}
		if more := len(e.Omitted) - maxListed; more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		blocks = append(blocks, model.Quote("files that exist but are not shown", strings.Join(lines, "\n")))
	}
	return strings.Join(blocks, "\n\n")
}

// A shorter quote would be found by chance, and a longer one is no pointer.
const (
	minQuoteBytes = 6
	maxQuoteBytes = 2000
)

// Find returns where a quote stands in what was shown. Spacing, line breaks
// and the marks that a model puts around a quote play no part.
func (e *Exhibit) Find(quote string) (bto.Position, bool) {
	quote = strings.Trim(quote, " \t\r\n\"'“”‘’«».…")
	if len(quote) < minQuoteBytes || len(quote) > maxQuoteBytes {
		return bto.Position{}, false
	}
	words := strings.Fields(quote)
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	pattern, err := regexp.Compile(strings.Join(words, `[\s\pZ]+`))
	if err != nil || len(words) == 0 {
		return bto.Position{}, false
	}
	i := slices.IndexFunc(e.shown, func(p part) bool { return pattern.MatchString(p.text) })
	if i < 0 {
		return bto.Position{}, false
	}
	return e.shown[i].doc.Position(pattern.FindStringIndex(e.shown[i].text)[0]), true
}
