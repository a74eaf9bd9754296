package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/btokit/btokit/bto/model"
	"github.com/btokit/btokit/judge/agent"
)

// agentFlags are the flags of every command that runs an agent.
type agentFlags struct {
	Agent      string   `group:"Agent" placeholder:"A" help:"The agent: claude-cli:NAME, exec:PROGRAM, or a model (openai:NAME, anthropic:NAME) run by the built-in loop."`
	AllowTools []string `group:"Agent" placeholder:"TOOL" help:"Tools that claude-cli may use beyond the files of its folder, such as Bash or 'Bash(go test *)'. They are not sandboxed."`
}

// isProgram reports whether the agent calls its model itself.
func (f agentFlags) isProgram() bool {
	kind, _, _ := strings.Cut(strings.TrimSpace(f.Agent), ":")
	return kind == "exec" || kind == "claude-cli"
}

// runTimeout returns how long a run may take. A program's one reply is its whole
// run, so --timeout stands in for --run-timeout.
func (f agentFlags) runTimeout(line *kong.Context, ofRun, ofReply time.Duration) time.Duration {
	if f.isProgram() && given(line, "timeout") {
		return cmp.Or(ofRun, ofReply)
	}
	return ofRun
}

func given(line *kong.Context, flag string) bool {
	return slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag })
}

// openAgent returns the agent that --agent names. It starts no run.
func (f agentFlags) openAgent(m *models) (agent.Agent, error) {
	kind, name, _ := strings.Cut(strings.TrimSpace(f.Agent), ":")
	switch {
	case strings.TrimSpace(name) == "" || !f.isProgram() && kind != "openai" && kind != "anthropic":
		return nil, errors.New("--agent takes claude-cli:NAME, exec:PROGRAM, openai:NAME or anthropic:NAME")
	case len(f.AllowTools) > 0 && kind != "claude-cli":
		return nil, errors.New("--allow-tools is for claude-cli only: an exec: program has its own tools, and the built-in loop has no shell")
	case !f.isProgram():
		seat, err := m.get(f.Agent)
		if err != nil {
			return nil, err
		}
		return agent.Loop(agent.LoopConfig{Model: seat})
	case m.flags.Replay:
		return nil, fmt.Errorf("--replay cannot answer for a %s: agent, which calls its model itself; drop one of them", kind)
	}
	a, err := f.program(kind, name)
	if err != nil {
		return nil, fmt.Errorf("--agent: %w", err)
	}
	return &cappedAgent{Agent: a, budget: m.budget}, nil
}

func (f agentFlags) program(kind, name string) (agent.Agent, error) {
	if kind == "claude-cli" {
		s, err := parseSpec(f.Agent)
		if err != nil {
			return nil, err
		}
		return agent.Claude(agent.ClaudeConfig{Model: s.name, AllowTools: f.AllowTools})
	}
	words := []string{name}
	if _, err := os.Stat(name); err != nil {
		words = strings.Fields(name) // "exec:python3 agent.py"
	}
	return agent.Exec(agent.ExecConfig{Program: words[0], Args: words[1:]})
}

// A cappedAgent holds a program to the budget that it shares with the models.
// It calls its model itself, so the caps can only keep another run from starting.
type cappedAgent struct {
	agent.Agent
	budget *model.Budget

	mu             sync.Mutex
	running, ended int
	spentUSD       float64
}

func (a *cappedAgent) Run(ctx context.Context, task agent.Task) (agent.Transcript, error) {
	if err := a.admit(); err != nil {
		return agent.Transcript{}, err
	}
	t, err := a.Agent.Run(ctx, task)
	usage := t.Usage
	usage.Calls = max(usage.Calls, 1)

	a.mu.Lock()
	defer a.mu.Unlock()
	a.budget.Spend(usage)
	a.running, a.ended, a.spentUSD = a.running-1, a.ended+1, a.spentUSD+*cmp.Or(usage.CostUSD, new(0.0))
	return t, err
}

func (a *cappedAgent) admit() error {
	const rounding = 1e-9
	a.mu.Lock()
	defer a.mu.Unlock()
	caps, used := a.budget, a.budget.Used()
	expectedUSD := float64(a.running+1) * a.spentUSD / float64(max(a.ended, 1))
	switch {
	case caps.Calls > 0 && used.Calls+a.running >= caps.Calls:
		return fmt.Errorf("%w: the cap of %d calls is used up; raise it to go on", model.ErrBudget, caps.Calls)
	case caps.Tokens > 0 && used.InputTokens+used.OutputTokens >= caps.Tokens:
		return fmt.Errorf("%w: the cap of %d tokens is used up; raise it to go on", model.ErrBudget, caps.Tokens)
	case caps.CostUSD > 0 && used.CostUSD != nil && *used.CostUSD+expectedUSD > caps.CostUSD+rounding:
		return fmt.Errorf("%w: $%.4g of $%g is spent, and another run would pass the cap; raise it to go on", model.ErrBudget, *used.CostUSD, caps.CostUSD)
	}
	a.running++
	return nil
}
