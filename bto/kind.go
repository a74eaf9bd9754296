package bto

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Kind is what an artifact is.
type Kind string

// The four kinds of artifact.
const (
	Skill   Kind = "skill"
	Command Kind = "command"
	Rule    Kind = "rule"
	Agent   Kind = "agent"
)

const (
	skillFile    = "SKILL.md"
	skillsFolder = "skills"
	evalsFolder  = "evals"
)

func (k Kind) validate() error {
	if !slices.Contains([]Kind{Skill, Command, Rule, Agent}, k) {
		return fmt.Errorf("unknown kind %q: use skill, command, rule or agent", k)
	}
	return nil
}

func kindOfFolder(name string) Kind {
	switch name {
	case "commands":
		return Command
	case "agents":
		return Agent
	case "rules":
		return Rule
	}
	return ""
}

// kindOfFile tells a file's kind from its name and the folders above it.
func kindOfFile(name string) Kind {
	if base := path.Base(name); base == skillFile || isSkillFile(base) && kindOfFolder(path.Base(path.Dir(name))) == "" {
		return Skill
	}
	if !isMarkdown(name) {
		return ""
	}
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if path.Base(dir) == skillsFolder {
			if dir == path.Dir(name) {
				return Skill // a flat file, which no host loads
			}
			return "" // one of a skill's own files
		}
		if kind := kindOfFolder(path.Base(dir)); kind != "" {
			return kind
		}
	}
	return ""
}

// isSkillFile also accepts the spellings that hosts pass over, so that they
// are reported and not silently missed.
func isSkillFile(name string) bool {
	const saved = len(skillFile)
	if len(name) < saved || !strings.EqualFold(name[:saved], skillFile) {
		return false
	}
	return name[saved:] == "" || strings.EqualFold(name[saved:], ".txt") || strings.EqualFold(name[saved:], ".md")
}

func isMarkdown(name string) bool {
	ext := path.Ext(name)
	return strings.EqualFold(ext, ".md") || strings.EqualFold(ext, ".markdown") || strings.EqualFold(ext, ".mdc")
}

// isClutter reports files and folders that tools leave behind.
func isClutter(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", "venv", ".DS_Store", "Thumbs.db", "__MACOSX", ".bto":
		return true
	}
	// The records about an artifact are not part of it.
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".witness-") || strings.HasPrefix(name, ".judge-attestations")
}
