// Command custom-harness is a whole eval harness: an agent, cases and a grader
// of its own. The agent is a stand-in, so it runs offline.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/report"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/eval"
	"github.com/btokit/btokit/judge/eval/grade"
)

// standIn obeys the skill if it finds one. Call your real agent here.
func standIn(_ context.Context, task agent.Task) (agent.Transcript, error) {
	skill, _ := os.ReadFile(filepath.Join(task.Dir, ".claude/skills/shout/SKILL.md"))
	if strings.Contains(string(skill), "capitals") {
		return agent.Transcript{Answer: strings.ToUpper(task.Prompt), Skills: []string{"shout"}}, nil
	}
	return agent.Transcript{Answer: task.Prompt}, nil
}

func inCapitals(_ context.Context, run grade.Run) (grade.Outcome, error) {
	return grade.Outcome{Passed: run.Answer == strings.ToUpper(run.Answer), Evidence: run.Answer}, nil
}

func main() {
	skill := bto.Parse(bto.Skill, "shout/SKILL.md", "---\ndescription: Use when asked to say a word.\n---\nAnswer in capitals.\n")
	cfg := eval.Config{Agent: agent.Func(agent.Identity{Name: "stand-in"}, standIn), LengthControl: true}
	for _, word := range []string{"north", "south", "east", "west", "up", "down"} {
		cfg.Cases = append(cfg.Cases, eval.Case{Name: word, Prompt: "Say " + word, Checks: []eval.Check{
			{Name: "in capitals", Grader: grade.Func(inCapitals)},
			{Name: "says the word", Grader: grade.Regex{Pattern: word, Flags: "i"}},
		}})
	}
	result, err := eval.Run(context.Background(), cfg, skill)
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Write(os.Stdout, result.Document(), report.Options{}); err != nil {
		log.Fatal(err)
	}
}
