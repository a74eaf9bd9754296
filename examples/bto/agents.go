package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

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
	return capped(a, m.budget), nil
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

// capped holds a program to --max-calls and --max-tokens. It calls its model
// itself, so the caps can only keep another run from starting.
func capped(a agent.Agent, budget *model.Budget) agent.Agent {
	var calls, tokens atomic.Int64
	return agent.Func(a.Identity(), func(ctx context.Context, task agent.Task) (agent.Transcript, error) {
		others := budget.Used()
		switch {
		case budget.Calls > 0 && int(calls.Add(1))+others.Calls > budget.Calls:
			return agent.Transcript{}, fmt.Errorf("%w: the cap of %d calls is used up; raise it to go on", model.ErrBudget, budget.Calls)
		case budget.Tokens > 0 && int(tokens.Load())+others.InputTokens+others.OutputTokens >= budget.Tokens:
			return agent.Transcript{}, fmt.Errorf("%w: the cap of %d tokens is used up; raise it to go on", model.ErrBudget, budget.Tokens)
		}
		t, err := a.Run(ctx, task)
		calls.Add(int64(max(t.Usage.Calls-1, 0)))
		tokens.Add(int64(t.Usage.InputTokens + t.Usage.OutputTokens))
		return t, err
	})
}
