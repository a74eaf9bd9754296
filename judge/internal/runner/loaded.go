package runner

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
)

// loadedSkills returns the skills that a run loaded, each once. Those of the
// task go by [bto.Artifact.Name], however the agent spelled them.
func loadedSkills(t agent.Transcript, task agent.Task) []string {
	loaded := []string{}
	add := func(name string) {
		if name != "" && !slices.Contains(loaded, name) {
			loaded = append(loaded, name)
		}
	}
	for _, name := range t.Skills {
		add(canonicalName(name, task))
	}
	for _, step := range t.Steps {
		var input struct {
			Skill    string `json:"skill"`
			FilePath string `json:"file_path"`
		}
		if step.IsError || json.Unmarshal(step.Input, &input) != nil {
			continue
		}
		switch step.Tool {
		case "Skill":
			add(canonicalName(input.Skill, task))
		case "Read":
			add(skillAt(input.FilePath, task.Skills))
		}
	}
	return loaded
}

// canonicalName undoes the spellings that Claude Code accepts: a leading
// slash, a plugin's prefix, and the header's name in place of the folder's.
func canonicalName(spelled string, task agent.Task) string {
	spelled = strings.TrimPrefix(strings.TrimSpace(spelled), "/")
	bare := spelled[strings.LastIndex(spelled, ":")+1:]
	if task.Plugin != "" && spelled != bare && !strings.HasPrefix(spelled, task.Plugin+":") {
		return spelled // another plugin's
	}
	for _, matches := range []func(*bto.Artifact) bool{
		func(a *bto.Artifact) bool { return a.Name() == spelled },
		func(a *bto.Artifact) bool { return a.Name() == bare },
		func(a *bto.Artifact) bool { return bare != "" && a.Main.Header().Text("name") == bare },
	} {
		if i := slices.IndexFunc(task.Skills, matches); i >= 0 {
			return task.Skills[i].Name()
		}
	}
	return spelled
}

// skillAt returns the offered skill whose main file is at name. Reading that
// file puts the same text before the model as the Skill tool does.
func skillAt(name string, offered []*bto.Artifact) string {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))
	for _, a := range offered {
		if a.Kind == bto.Skill && strings.HasSuffix(name, "/skills/"+a.Name()+"/SKILL.md") {
			return a.Name()
		}
	}
	return ""
}
