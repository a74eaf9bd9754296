package optimize

import (
	"context"
	"embed"
	"encoding/json"
	"strings"
	"sync"
	"text/template"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/optimize/internal/authors"
)

// An Operator proposes a variant. It must be safe for concurrent use.
type Operator interface {
	// Profile is known before any call.
	Profile() Profile
	// Propose returns a few edits of the brief's text, or none if it has nothing
	// to offer. The usage counts even with an error.
	Propose(ctx context.Context, brief Brief) (Proposal, error)
}

// A Profile describes an [Operator].
type Profile struct {
	Name string
	// Mends names the weaknesses that it is for, such as "clarity".
	Mends []string
	// Author is the model that writes its edits, if any. It may not judge them.
	Author model.Identity
}

// A Brief is all that an operator is shown. It holds no bundled file, and so
// nothing of a skill's evals.
type Brief struct {
	Kind bto.Kind
	// Text is the main file, with LF line ends.
	Text string
	// Aim is the weakness to mend, and Weaknesses are all that are known.
	Aim        Weakness
	Weaknesses []Weakness
	// Tried are the earlier variants that were not accepted.
	Tried []Variant
	// Room is how many tokens the text may grow by. Zero states no limit.
	Room int
}

// A Proposal is an operator's answer. [Apply] makes a variant of it.
type Proposal struct {
	// Summary says in a sentence what the edits do.
	Summary string      `json:"summary"`
	Edits   []Edit      `json:"edits"`
	Usage   model.Usage `json:"-"`
	// Served is the name under which the model's service answered, if any. That
	// model may not judge either.
	Served string `json:"-"`
}

// OperatorFunc returns an Operator that calls propose.
func OperatorFunc(profile Profile, propose func(context.Context, Brief) (Proposal, error)) Operator {
	return operatorFunc{profile, propose}
}

type operatorFunc struct {
	profile Profile
	propose func(context.Context, Brief) (Proposal, error)
}

func (o operatorFunc) Profile() Profile { return o.profile }

func (o operatorFunc) Propose(ctx context.Context, b Brief) (Proposal, error) {
	return o.propose(ctx, b)
}

// Operators returns the five built-in operators, written by mutator.
func Operators(mutator model.Model) []Operator {
	return []Operator{Rephrase(mutator), Restructure(mutator), AddConstraints(mutator), Simplify(mutator), Specialize(mutator)}
}

// Rephrase rewords what can be read in two ways. It is for weak clarity.
func Rephrase(mutator model.Model) Operator {
	return prompted{"rephrase", []string{"clarity", "correctness"}, mutator}
}

// Restructure puts things in the order of their use. It is for weak usability.
func Restructure(mutator model.Model) Operator {
	return prompted{"restructure", []string{"usability", "methodology", "actionability"}, mutator}
}

// AddConstraints adds missing rules. It is for weak robustness and edge cases.
func AddConstraints(mutator model.Model) Operator {
	return prompted{"add-constraints", []string{"robustness", "anti-patterns", "blocker"}, mutator}
}

// Simplify cuts what does no work. It is for an overbuilt artifact.
func Simplify(mutator model.Model) Operator {
	return prompted{"simplify", []string{"overbuilt"}, mutator}
}

// Specialize replaces general advice by the domain's own. It is for weak depth.
func Specialize(mutator model.Model) Operator {
	return prompted{"specialize", []string{"depth", "completeness", "quality"}, mutator}
}

// A prompted operator asks a model, with the template of its name.
type prompted struct {
	name    string
	mends   []string
	mutator model.Model
}

func (p prompted) Profile() Profile {
	return Profile{Name: p.name, Mends: p.mends, Author: p.mutator.Identity()}
}

func (p prompted) Propose(ctx context.Context, b Brief) (Proposal, error) {
	req := request(render("editor", render(p.name, nil)), render("brief", b), "edits.json")
	var served string
	proposal, usage, err := model.Ask(ctx, authors.Watch(p.mutator, &served), req, func(proposal Proposal) error {
		if proposal.Edits != nil && len(proposal.Edits) == 0 {
			return nil
		}
		_, err := locate(b.Text, proposal.Edits)
		return err
	})
	proposal.Usage, proposal.Served = usage, served
	return proposal, err
}

//go:embed prompts
var data embed.FS

var prompts = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"quote": model.Quote, "clip": clip}).ParseFS(data, "prompts/*.tmpl"))
})

func render(name string, fields any) string {
	var text strings.Builder
	if err := prompts().ExecuteTemplate(&text, name, fields); err != nil {
		panic("optimize: " + err.Error())
	}
	return strings.TrimSpace(text.String())
}

func request(system, prompt, schemaFile string) model.Request {
	schema, _ := data.ReadFile("prompts/" + schemaFile)
	return model.Request{System: system, Messages: []model.Message{{Role: model.User, Text: prompt}}, Schema: json.RawMessage(schema)}
}

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}
