package reading

import (
	"math/bits"
	"sync"

	"github.com/btokit/btokit/benchmark/internal/words"
	"github.com/btokit/btokit/bto"
)

const (
	// Text is repeated when a run of this many words recurs. Code repeats
	// itself honestly, so its runs are longer.
	proseRun = 8
	codeRun  = 24
	// Text said this often is padding even where it is first said.
	paddingCount = 4
)

// markRepeats marks the sentences that are mostly runs of words seen elsewhere.
func (r *Reading) markRepeats() {
	scratch, _ := scratchPool.Get().(*repeatScratch)
	defer scratchPool.Put(scratch)
	scratch.reset(len(r.Words))

	for _, code := range []bool{false, true} {
		scratch.stream = scratch.stream[:0]
		for _, s := range r.Sentences {
			for i := s.from; i < s.to && (s.Kind == bto.Code) == code; i++ {
				scratch.stream = append(scratch.stream, int32(i))
			}
		}
		run := proseRun
		if code {
			run = codeRun
		}
		scratch.markRuns(r.Words, run*words.PerWord)
	}
	r.markRefrains(scratch)
	for i := range r.Sentences {
		s := &r.Sentences[i]
		var count [padding | echo + 1]int
		for _, mark := range scratch.marks[s.from:s.to] {
			count[mark]++
		}
		mostly := func(words int) bool { return words*3 >= (s.to-s.from)*2 }
		if both := count[padding|echo]; mostly(both + count[padding] + count[echo]) {
			s.Waste, s.First, s.Often = Repeated, !mostly(both+count[echo]), mostly(both+count[padding])
		}
	}
}

// markRefrains marks the sentences that are too short for a run, and are said
// many times.
func (r *Reading) markRefrains(scratch *repeatScratch) {
	type refrain struct {
		sentence *Sentence
		slot     int32
		again    bool
	}
	var short []refrain
	for i := range r.Sentences {
		s := &r.Sentences[i]
		if s.Kind == bto.Code || s.Weight >= proseRun*words.PerWord || endsLikeLabel(r.Doc.Text[s.Start:s.End]) {
			continue
		}
		hash := uint64(hashBase)
		for _, w := range r.WordsOf(*s) {
			hash = hash*hashBase + uint64(w.Key)
		}
		slot := scratch.count(hash)
		short = append(short, refrain{s, slot, scratch.table[slot].count > 1})
	}
	for _, f := range short {
		for i := f.sentence.from; i < f.sentence.to && scratch.table[f.slot].count >= paddingCount; i++ {
			if scratch.marks[i] |= padding; f.again {
				scratch.marks[i] |= echo
			}
		}
	}
}

// The marks on a word.
const (
	padding = 1 << iota // in a run that is said many times
	echo                // in a run that was said before
)

type runCount struct {
	hash  uint32
	count int32
}

type run struct{ from, slot int32 }

// repeatScratch is reused between files: it is most of what a reading would allocate.
type repeatScratch struct {
	table  []runCount // open addressing
	marks  []uint8    // by word
	stream []int32    // indexes of words
	runs   []run      // by the place in stream where the run ends
	prefix []uint64
}

var scratchPool = sync.Pool{New: func() any { return new(repeatScratch) }}

func (s *repeatScratch) reset(wordCount int) {
	s.table = append(s.table[:0], make([]runCount, 1<<bits.Len(uint(wordCount*2+1)))...)
	s.marks = append(s.marks[:0], make([]uint8, wordCount)...)
}

const hashBase = 0x9E3779B97F4A7C15

var hashPowers = sync.OnceValue(func() (powers [codeRun * words.PerWord]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * hashBase
	}
	return powers
})

// markRuns slides a window of the given weight over the stream.
func (s *repeatScratch) markRuns(list []words.Word, window int) {
	powers := hashPowers()
	s.runs, s.prefix = s.runs[:0], append(s.prefix[:0], 0)
	from, weight, marked := 0, 0, 0
	for i, index := range s.stream {
		w := list[index]
		if w.Script == words.Digits {
			w.Key = 1 // numbering the copies does not make them new
		}
		s.prefix = append(s.prefix, s.prefix[i]*hashBase+uint64(w.Key))
		for weight += w.Weight(); weight-list[s.stream[from]].Weight() >= window; from++ {
			weight -= list[s.stream[from]].Weight()
		}
		slot := int32(-1)
		if weight >= window {
			slot = s.count(s.prefix[i+1] - s.prefix[from]*powers[i+1-from])
			if s.table[slot].count > 1 {
				marked = s.mark(max(from, marked), i, echo)
			}
		}
		s.runs = append(s.runs, run{int32(from), slot})
	}
	marked = 0
	for i, r := range s.runs {
		if r.slot >= 0 && s.table[r.slot].count >= paddingCount {
			marked = s.mark(max(int(r.from), marked), i, padding)
		}
	}
}

func (s *repeatScratch) mark(from, last int, mark uint8) (next int) {
	for _, index := range s.stream[from : last+1] {
		s.marks[index] |= mark
	}
	return last + 1
}

func (s *repeatScratch) count(hash uint64) int32 {
	hash = (hash ^ hash>>29) * hashBase
	mask := uint64(len(s.table) - 1)
	for slot := hash >> 40 & mask; ; slot = (slot + 1) & mask {
		if entry := &s.table[slot]; entry.count == 0 || entry.hash == uint32(hash) {
			entry.hash = uint32(hash)
			entry.count++
			return int32(slot)
		}
	}
}
