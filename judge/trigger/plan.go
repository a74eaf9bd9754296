package trigger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A prompt is one text with all its labels. Skills of a catalog often share a
// text, one's query being another's near miss, and it is run once for them all.
type prompt struct {
	text             string
	wanted, unwanted []string
	// wantsNone marks a text for which no skill at all should load.
	wantsNone bool
	runs      []outcome
}

// rejects reports whether the labels say that skill should not load. A near
// miss for one skill says nothing about the others.
func (p *prompt) rejects(skill string) bool {
	return !slices.Contains(p.wanted, skill) && (p.wantsNone || len(p.wanted) > 0 || slices.Contains(p.unwanted, skill))
}

// satisfied reports whether a run did what every label asks.
func (p *prompt) satisfied(run outcome, offered []string) bool {
	for _, skill := range offered {
		loaded := slices.Contains(run.Loaded, skill)
		if !loaded && slices.Contains(p.wanted, skill) || loaded && (p.wantsNone || slices.Contains(p.unwanted, skill)) {
			return false
		}
	}
	return true
}

// A label is a query and the prompt that answers it.
type label struct {
	Query
	prompt *prompt
}

// plan checks the queries against the names of the skills, and groups them by text.
func plan(queries []Query, names []string, runs int) ([]label, []*prompt, error) {
	if len(queries) == 0 {
		return nil, nil, errors.New("there are no queries: give some that should trigger, and near misses that should not")
	}
	var labels []label
	var prompts []*prompt
	byText := map[string]*prompt{}
	for i, q := range queries {
		if len(names) == 1 && q.Skill == "" {
			q.Skill = names[0]
		}
		p := byText[q.Text]
		if p == nil {
			p = &prompt{text: q.Text, runs: make([]outcome, runs)}
			byText[q.Text], prompts = p, append(prompts, p)
		}
		if err := p.add(q, names); err != nil {
			return nil, nil, fmt.Errorf("query %d (%q) %w", i+1, shorten(q.Text), err)
		}
		labels = append(labels, label{q, p})
	}
	return labels, prompts, nil
}

func (p *prompt) add(q Query, names []string) error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return errors.New("has no text")
	case q.Skill == "" && q.ShouldTrigger:
		return fmt.Errorf(`should trigger, but there are %d skills; say which with "skill"`, len(names))
	case q.Skill == "":
		p.wantsNone = true
	case !slices.Contains(names, q.Skill):
		return fmt.Errorf("is about the skill %q, which is not among those given; add its path, or mend the name", q.Skill)
	case q.ShouldTrigger && !slices.Contains(p.wanted, q.Skill):
		p.wanted = append(p.wanted, q.Skill)
	case !q.ShouldTrigger:
		p.unwanted = append(p.unwanted, q.Skill)
	}
	if slices.ContainsFunc(p.wanted, func(skill string) bool { return p.wantsNone || slices.Contains(p.unwanted, skill) }) {
		return errors.New("both should and should not trigger; remove one of the two")
	}
	return nil
}

// shorten makes a query fit in a message or a table.
func shorten(text string) string {
	const limit = 80
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > limit {
		return string(letters[:limit-1]) + "…"
	}
	return string(letters)
}
