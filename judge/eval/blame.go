package eval

import (
	"slices"

	"github.com/btokit/btokit/judge/eval/grade"
)

// Blame is the first layer at which a case went wrong with the artifact.
type Blame string

// The layers to blame, in the order in which they are looked at.
const (
	NotLoaded        Blame = "not-loaded"
	LoadedNeedlessly Blame = "loaded-needlessly"
	NotFollowed      Blame = "not-followed"
	ToolFailed       Blame = "tool-failed"
	NoGain           Blame = "no-gain"
	FallsShort       Blame = "falls-short"
)

var blames = []Blame{NotLoaded, LoadedNeedlessly, NotFollowed, ToolFailed, NoGain, FallsShort}

// Advice says what to do about it.
func (b Blame) Advice() string {
	return map[Blame]string{
		NotLoaded:        "the skill did not load: rewrite its description",
		LoadedNeedlessly: "the skill loaded where it should not: narrow its description",
		NotFollowed:      "the agent did not take the steps that were checked: reword that rule",
		ToolFailed:       "a tool failed: mend the tool",
		NoGain:           "no better than the baseline: the idea does not help on this model, or the case is too easy to show it",
		FallsShort:       "the result fails some checks: see what they ask for",
	}[b]
}

// blame returns the most frequent cause among the runs that fell short, or
// else why a case that passed gained nothing.
func (c *CaseResult) blame(negative bool) Blame {
	gainless := c.Delta != nil && *c.Delta <= 0 && !negative
	runs := graded(c.Arms[skillArm].Runs)
	if short := slices.DeleteFunc(slices.Clone(runs), func(run RunResult) bool { return *run.Score == 1 }); len(short) > 0 {
		runs = short
	} else if !gainless {
		return ""
	}
	counts := map[Blame]int{}
	for _, run := range runs {
		counts[run.blame(negative, gainless)]++
	}
	return slices.MaxFunc(blames, func(a, b Blame) int { return counts[a] - counts[b] })
}

func (r RunResult) blame(negative, gainless bool) Blame {
	fails := func(layer grade.Layer) bool {
		return slices.ContainsFunc(r.Checks, func(c CheckResult) bool { return c.Layer == layer && c.failed() })
	}
	switch {
	case !negative && (r.Loaded != nil && !*r.Loaded || r.Loaded == nil && fails(grade.Load)):
		return NotLoaded
	case negative && r.Loaded != nil && *r.Loaded:
		return LoadedNeedlessly
	case fails(grade.Follow):
		return NotFollowed
	case *r.Score < 1 && r.ToolError != "":
		return ToolFailed
	case gainless:
		return NoGain
	}
	return FallsShort
}
