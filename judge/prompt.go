package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"github.com/btokit/btokit/bto"
)

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(data, "prompts/prompts.tmpl"))
})

// A brief fills in a system prompt. It never holds the artifact's text.
type brief struct {
	Kind        bto.Kind
	Seat, Focus string
	Dimensions  []Dimension
	// Full asks for blockers and cuts as well as scores.
	Full bool
}

func (b brief) render(name string) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name, b); err != nil {
		panic("judge: prompts/prompts.tmpl: " + err.Error())
	}
	return text.String()
}

// A property is a field of a JSON Schema. Schemas are written in order, since
// a model that must follow one should give its reason before its score.
type property struct{ name, schema string }

const (
	// Without a bound, a small model can go on in one string until it is cut off.
	textSchema  = `{"type":"string","maxLength":500}`
	scoreSchema = `{"type":"integer","minimum":1,"maximum":10}`
	maxRemarks  = 3
)

// object returns the strict schema that services enforce: every field required, and no other.
func object(properties ...property) string {
	var fields, names []string
	for _, p := range properties {
		name, _ := json.Marshal(p.name) // a string
		fields, names = append(fields, string(name)+":"+p.schema), append(names, string(name))
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(fields, ","), strings.Join(names, ","))
}

func (b brief) schema() json.RawMessage {
	reason, quote := property{"reason", textSchema}, property{"quote", textSchema}
	var marks []property
	for _, d := range b.Dimensions {
		marks = append(marks, property{d.Name, object(reason, quote, property{"fix", textSchema}, property{"score", scoreSchema})})
	}
	properties := []property{{"dimensions", object(marks...)}}
	if b.Full {
		remarks := fmt.Sprintf(`{"type":"array","items":%s,"maxItems":%d}`, object(reason, quote), maxRemarks)
		properties = append(properties, property{"blockers", remarks}, property{"cut", remarks})
	}
	if b.Seat != metaID {
		properties = append(properties, property{"rationale", textSchema})
	}
	return json.RawMessage(object(properties...))
}

// A reply is a judge's answer as it arrives.
type reply struct {
	Dimensions map[string]mark `json:"dimensions"`
	Blockers   []mark          `json:"blockers,omitempty"`
	Cut        []mark          `json:"cut,omitempty"`
	Rationale  string          `json:"rationale,omitempty"`
}

type mark struct {
	Reason string   `json:"reason"`
	Quote  string   `json:"quote,omitempty"`
	Fix    string   `json:"fix,omitempty"`
	Score  *float64 `json:"score,omitempty"`
}

// UnmarshalJSON also takes a bare reason or a bare score, which small models give.
func (m *mark) UnmarshalJSON(text []byte) error {
	type fields mark
	switch text[0] {
	case '{':
		return json.Unmarshal(text, (*fields)(m))
	case '"':
		return json.Unmarshal(text, &m.Reason)
	}
	return json.Unmarshal(text, &m.Score)
}

// mark returns what the reply says of a dimension, in whatever letter case.
func (r reply) mark(dimension string) (found mark) {
	matches := 0
	for name, m := range r.Dimensions {
		if strings.EqualFold(name, dimension) {
			found, matches = m, matches+1
		}
	}
	if matches > 1 {
		return mark{}
	}
	return found
}

// check rejects a reply that does not score every dimension on the scale.
func (b brief) check(r reply) error {
	if len(r.Dimensions) == 0 {
		return errors.New(`it has no "dimensions" with scores`)
	}
	for _, d := range b.Dimensions {
		m := r.mark(d.Name)
		if err := checkScore(d.Name, m.Score); err != nil {
			return err
		}
		if b.Seat == metaID && strings.TrimSpace(m.Reason) == "" {
			return fmt.Errorf("the ruling on %s has no reason", d.Name)
		}
	}
	return nil
}

func checkScore(of string, score *float64) error {
	switch {
	case score == nil:
		return fmt.Errorf("it has no score for %s", of)
	case !onScale(*score):
		return fmt.Errorf("the score for %s is %v, and must be from 1 to 10", of, *score)
	}
	return nil
}
