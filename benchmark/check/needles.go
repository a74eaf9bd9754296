package check

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"sync"
)

// A signature is a pattern that is tried only near one of its needles. Running
// the patterns over whole files would take longer than all else together.
type signature struct {
	label   string
	pattern func() *regexp.Regexp
}

type needle struct {
	text      string
	signature *signature
}

// A scanner finds many needles in one pass, without regard to ASCII case.
type scanner struct {
	filter  [1 << 16]bool
	needles map[uint16][]needle
}

const (
	needleWidth = 4
	// reach is how far from its needle a pattern may extend.
	reach = 160
)

// newScanner reads records of three lines: a label, needles separated by "|",
// and a pattern. Blank lines and lines that start with "#" are skipped.
func newScanner(records string) *scanner {
	var lines []string
	for line := range strings.Lines(records) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	s := &scanner{needles: map[uint16][]needle{}}
	for ; len(lines) >= 3; lines = lines[3:] {
		source := lines[2]
		sig := &signature{label: lines[0], pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
		for text := range strings.SplitSeq(lines[1], "|") {
			if len(text) < needleWidth {
				panic(fmt.Sprintf("check: the needle %q is too short", text))
			}
			key := needleKey(text)
			s.filter[key], s.needles[key] = true, append(s.needles[key], needle{text, sig})
		}
	}
	return s
}

func needleKey(text string) uint16 {
	_ = text[3]
	four := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return uint16((four | 0x20202020) * 0x9E3779B1 >> 16)
}

// A sighting is a match of a signature.
type sighting struct {
	label      string
	start, end int
}

// scan yields the matches in text that do not overlap.
func (s *scanner) scan(text string) iter.Seq[sighting] {
	return func(yield func(sighting) bool) {
		for i := s.nextCandidate(text, 0); i >= 0; i = s.nextCandidate(text, i+1) {
			if found, ok := s.matchAt(text, i); ok {
				if !yield(found) {
					return
				}
				i = found.end - 1
			}
		}
	}
}

func (s *scanner) nextCandidate(text string, from int) int {
	for i := from; i+needleWidth <= len(text); i++ {
		if s.filter[needleKey(text[i:i+needleWidth])] {
			return i
		}
	}
	return -1
}

func (s *scanner) matchAt(text string, i int) (sighting, bool) {
	for _, n := range s.needles[needleKey(text[i:])] {
		if end := i + len(n.text); end > len(text) || !strings.EqualFold(text[i:end], n.text) {
			continue
		}
		from := max(0, i-reach)
		from += strings.LastIndexByte(text[from:i], '\n') + 1
		for _, m := range n.signature.pattern().FindAllStringIndex(text[from:min(len(text), i+reach)], -1) {
			if from+m[0] <= i && i < from+m[1] {
				return sighting{n.signature.label, from + m[0], from + m[1]}, true
			}
		}
	}
	return sighting{}, false
}
