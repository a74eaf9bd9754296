package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/bto/model/anthropic"
	"github.com/btokit/btokit/bto/model/claudecli"
	"github.com/btokit/btokit/bto/model/openai"
)

// modelFlags are the flags of every command that calls models.
type modelFlags struct {
	MaxCostUSD    float64       `group:"Models" name:"max-cost-usd" placeholder:"USD" help:"Stop before spending more than this. Each model needs a --price; claude-cli: and exec: agents report their own cost."`
	MaxCalls      int           `group:"Models" placeholder:"N" help:"Stop after this many calls, retries included."`
	MaxTokens     int           `group:"Models" placeholder:"N" help:"Stop before using more tokens than this, over all calls."`
	Price         []string      `group:"Models" sep:"none" placeholder:"NAME=IN,OUT" help:"A model's price in dollars for a million input and output tokens. Without NAME=, that of all other models. Repeatable."`
	Cache         string        `group:"Models" placeholder:"DIR" help:"Keep replies in this folder, and reuse them for the same request."`
	Replay        bool          `group:"Models" help:"Answer from --cache alone, and call no model."`
	Timeout       time.Duration `group:"Models" default:"180s" help:"How long to wait for one reply."`
	Rate          float64       `group:"Models" placeholder:"N" help:"Calls a minute to each model, at most."`
	MaxInFlight   int           `group:"Models" placeholder:"N" help:"Calls at once to each model, at most."`
	KeyEnv        []string      `group:"Models" sep:"none" placeholder:"HOST=VARIABLE" help:"The environment variable with the key for a model given as NAME@URL. Repeatable."`
	MaxReplyBytes int64         `group:"Models" placeholder:"N" help:"Refuse a larger reply (default 4 MiB)."`
}

// models are those of one command. They share one budget.
type models struct {
	flags   modelFlags
	console *console
	budget  *model.Budget
	prices  map[string]*model.Price // by name; "" is for all others
	keyEnv  map[string]string       // by host

	mu     sync.Mutex
	opened map[spec]model.Model
}

// open checks the flags. It needs no key and calls no model.
func (f modelFlags) open(c *console) (*models, error) {
	m := &models{
		flags: f, console: c,
		budget: &model.Budget{Calls: f.MaxCalls, Tokens: f.MaxTokens, CostUSD: f.MaxCostUSD},
		prices: map[string]*model.Price{}, keyEnv: map[string]string{}, opened: map[spec]model.Model{},
	}
	for _, text := range f.Price {
		name, price, err := parsePrice(text)
		if err != nil {
			return nil, err
		}
		m.prices[name] = price
	}
	for _, text := range f.KeyEnv {
		host, variable, _ := strings.Cut(text, "=")
		if host == "" || strings.Contains(host, "/") || os.Getenv(variable) == "" {
			// The text is not shown: it may be a key, given by mistake.
			return nil, errors.New("--key-env takes a host and the name of a variable that is set, as in openrouter.ai=OPENROUTER_API_KEY")
		}
		m.keyEnv[strings.ToLower(host)] = variable
	}
	if f.Replay && f.Cache == "" {
		return nil, errors.New("--replay needs --cache DIR")
	}
	return m, nil
}

func parsePrice(text string) (name string, price *model.Price, err error) {
	cut := strings.LastIndex(text, "=")
	in, out, _ := strings.Cut(text[cut+1:], ",")
	input, inErr := strconv.ParseFloat(strings.TrimSpace(in), 64)
	output, outErr := strconv.ParseFloat(strings.TrimSpace(out), 64)
	if inErr != nil || outErr != nil {
		return "", nil, fmt.Errorf("--price %q: write NAME=IN,OUT in dollars for a million tokens, as in my-model=3,15", text)
	}
	name = text[:max(cut, 0)]
	if s, err := parseSpec(name); err == nil {
		name = s.name
	}
	return name, &model.Price{Input: input, Output: output}, nil
}

// get returns the model for a seat. Seats that name one model share its limits.
func (m *models) get(text string) (model.Model, error) {
	s, err := parseSpec(text)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if opened, ok := m.opened[s]; ok {
		return opened, nil
	}
	adapter, err := m.adapter(s)
	if err != nil {
		return nil, fmt.Errorf("%s:%s: %w", s.adapter, s.name, err)
	}
	price, ok := m.prices[s.name]
	if !ok {
		price = m.prices[""]
	}
	if price == nil && m.flags.MaxCostUSD > 0 && !m.flags.Replay {
		return nil, fmt.Errorf("the price of %s is unknown, so --max-cost-usd cannot hold; add --price %[1]s=IN,OUT (dollars for a million tokens), or use --max-calls", s.name)
	}
	wrapped, err := model.Wrap(adapter, model.Config{
		Timeout: m.flags.Timeout, RatePerMinute: m.flags.Rate, Concurrency: m.flags.MaxInFlight,
		Price: price, Budget: m.budget, CacheDir: m.flags.Cache, Replay: m.flags.Replay, Notify: m.notify,
	})
	if err != nil {
		return nil, err
	}
	m.opened[s] = wrapped
	return wrapped, nil
}

func (m *models) adapter(s spec) (model.Model, error) {
	if s.adapter == "claude-cli" {
		return claudecli.New(claudecli.Config{Name: s.name, MaxReplyBytes: m.flags.MaxReplyBytes})
	}
	base, key, err := m.access(s)
	if err != nil {
		return nil, err
	}
	cfg := openai.Config{Name: s.name, BaseURL: base, APIKey: key, MaxReplyBytes: m.flags.MaxReplyBytes, Notify: m.notify}
	if s.adapter == "anthropic" {
		return anthropic.New(anthropic.Config(cfg))
	}
	return openai.New(cfg)
}

// access returns a seat's base URL and key. The usual key goes to the usual
// endpoint only: a seat with a URL of its own gets the key that --key-env gives its host.
func (m *models) access(s spec) (base, key string, err error) {
	prefix := strings.ToUpper(s.adapter)
	if s.url == "" {
		base, key = os.Getenv(prefix+"_BASE_URL"), os.Getenv(prefix+"_API_KEY")
	} else if u, err := url.Parse(s.url); err == nil {
		base, key = s.url, os.Getenv(m.keyEnv[strings.ToLower(u.Host)])
	} else {
		return "", "", errors.New("the URL after @ is not valid")
	}
	switch {
	case m.flags.Replay:
		key = "never-sent-in-a-replay"
	case base == "" && key == "":
		return "", "", fmt.Errorf("%s_API_KEY is not set; set it, or set %[1]s_BASE_URL to a server that needs no key", prefix)
	}
	return base, key, nil
}

func (m *models) notify(note string) { m.console.notef("%s", note) }

// noteUsage writes the usage so far to standard error, if there is any.
func (m *models) noteUsage() {
	if u := m.budget.Used(); u.Calls+u.Cached > 0 {
		m.console.notef("models: %s", u)
	}
}

// A spec is ADAPTER:NAME, or ADAPTER:NAME@URL for a seat with its own endpoint.
type spec struct{ adapter, name, url string }

// A name may hold ':', '/' and '@', so only "@scheme://" ends it.
var specPattern = regexp.MustCompile(`^(openai|anthropic|claude-cli):(\S.*?)(?:@(\w+://.*))?$`)

func parseSpec(text string) (spec, error) {
	parts := specPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || strings.Contains(parts[2], "://") {
		shown, _, _ := strings.Cut(text, "://") // a URL may hold a password
		return spec{}, fmt.Errorf("%q is not a model; write openai:NAME, anthropic:NAME or claude-cli:NAME, with @URL after it for an endpoint of its own", shown)
	}
	s := spec{adapter: parts[1], name: parts[2], url: parts[3]}
	if s.adapter == "claude-cli" && s.url != "" {
		return spec{}, fmt.Errorf("claude-cli:%s takes no @URL; set ANTHROPIC_BASE_URL instead", s.name)
	}
	return s, nil
}

// identityOf names a model that is not called, such as an author. It needs no
// key, and takes a bare name too.
func identityOf(text string) model.Identity {
	if s, err := parseSpec(text); err == nil {
		return model.Identity{Name: s.name}
	}
	return model.Identity{Name: strings.TrimSpace(text)}
}
