package words

import "strings"

// A Lexicon finds phrases among words. Each phrase belongs to groups, which
// are the bits of a G.
type Lexicon[G ~uint32] struct {
	// starts is a filter over first words, which spares most words the map.
	starts  [1 << 16 / 64]uint64
	phrases map[uint32][]phrase[G]
}

type phrase[G ~uint32] struct {
	rest   []uint32
	groups G
}

// Parse reads lists of phrases. A line "[name]" opens the group that groups
// gives for name, and phrases follow, separated by commas or lines. Lines that
// start with "#" are comments.
func Parse[G ~uint32](lists string, groups map[string]G) *Lexicon[G] {
	l := &Lexicon[G]{phrases: make(map[uint32][]phrase[G], len(lists)/24)}
	var group G
	for line := range strings.Lines(lists) {
		switch line[0] {
		case '#':
		case '[':
			group = groups[strings.Trim(line, "[]\r\n")]
		default:
			for text := range strings.SplitSeq(line, ",") {
				l.Add(text, group)
			}
		}
	}
	return l
}

// Add adds one phrase.
func (l *Lexicon[G]) Add(text string, groups G) {
	var buffer [16]Word
	parts := Append(buffer[:0], text, 0, len(text))
	if len(parts) == 0 {
		return
	}
	p := phrase[G]{groups: groups}
	for _, w := range parts[1:] {
		p.rest = append(p.rest, w.Key)
	}
	first := parts[0].Key
	l.starts[first>>22] |= 1 << (first >> 16 & 63)
	l.phrases[first] = append(l.phrases[first], p)
}

// Match returns the groups of all phrases that list starts with, and the
// number of words in the longest.
func (l *Lexicon[G]) Match(list []Word) (groups G, length int) {
	first := list[0].Key
	if l.starts[first>>22]&(1<<(first>>16&63)) == 0 {
		return 0, 0
	}
	for _, p := range l.phrases[first] {
		if p.continues(list[1:]) {
			groups, length = groups|p.groups, max(length, len(p.rest)+1)
		}
	}
	return groups, length
}

// Exact returns the groups of the phrases that are list and nothing shorter.
func (l *Lexicon[G]) Exact(list []Word) G {
	var groups G
	for _, p := range l.phrases[list[0].Key] {
		if p.continues(list[1:]) && len(p.rest) == len(list)-1 {
			groups |= p.groups
		}
	}
	return groups
}

func (p phrase[G]) continues(list []Word) bool {
	if len(p.rest) > len(list) {
		return false
	}
	for i, key := range p.rest {
		if list[i].Key != key {
			return false
		}
	}
	return true
}
