package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/btokit/btokit/benchmark/internal/words"
	"github.com/btokit/btokit/bto"
)

// A cue is a set of the lists in cues.txt.
type cue uint32

const (
	common cue = 1 << iota
	never
	must
	credentials
	personalData
	destruction

	anyTopic = credentials | personalData | destruction
)

var cueNames = map[cue]string{common: "common", never: "never", must: "must", credentials: "credentials", personalData: "personal data", destruction: "risky actions"}

//go:embed cues.txt
var cueLists string

var lexicon = sync.OnceValue(func() *words.Lexicon[cue] {
	groups := map[string]cue{}
	for group, name := range cueNames {
		groups[name] = group
	}
	return words.Parse(cueLists, groups)
})

func topicsIn(text string) cue {
	var found cue
	list := words.Split(text)
	for i := range list {
		groups, _ := lexicon().Match(list[i:])
		found |= groups
	}
	return found & anyTopic
}

// An order is the first rule on one topic in a skill. Its text is not
// kept: it may stand beside the very secret that it is about.
type order struct {
	topic cue
	at    bto.Position
}

func ordersIn(doc *bto.Document) []order {
	var (
		orders []order
		seen   cue
		list   []words.Word
	)
	cues := lexicon()
	for _, e := range doc.Elements() {
		if e.Kind == bto.Code || e.Kind == bto.HTML {
			continue
		}
		list = words.Append(list[:0], doc.Text, e.Start, e.End)
		for i, word := range list {
			groups, length := cues.Match(list[i:])
			if groups&(never|must) == 0 {
				continue
			}
			topic := topicAfter(doc.Text, list[i+length-1:])
			if groups&never == 0 {
				topic &= personalData
			}
			if topic&^seen != 0 {
				seen, orders = seen|topic, append(orders, order{topic, doc.Position(int(word.Start))})
			}
		}
	}
	return orders
}

// topicAfter returns the topic that closely follows list[0] in its sentence.
func topicAfter(text string, list []words.Word) cue {
	const reach = 5 * words.PerWord
	for i, distance := 1, 0; i < len(list) && distance < reach; i++ {
		if strings.ContainsAny(text[list[i-1].End:list[i].Start], ".;:!?|—。；，：") {
			break
		}
		if groups, _ := lexicon().Match(list[i:]); groups&anyTopic != 0 {
			return groups & anyTopic
		}
		distance += list[i].Weight()
	}
	return 0
}

func (s *set) onDemandRules() []bto.Finding {
	var covered cue
	for _, memory := range s.memories {
		covered |= memory.topics
	}
	for _, m := range s.members {
		covered |= m.topics
	}
	var findings []bto.Finding
	for _, m := range s.members {
		for _, o := range m.orders {
			if o.topic&covered == 0 {
				findings = append(findings, bto.Finding{
					Severity: bto.Info, Position: o.at,
					Message: fmt.Sprintf("this rule on %s holds only while %q is loaded, and no rule file speaks of the matter", cueNames[o.topic], m.Name),
					Remedy:  "If it must always hold, put it in a rule or in CLAUDE.md, or enforce it with a hook.",
				})
			}
		}
	}
	return findings
}
