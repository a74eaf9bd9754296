package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
)

// A Host is a program that loads artifacts. Hosts differ only over skills;
// the other kinds are always judged as Claude Code loads them.
type Host string

// The hosts. ClaudeCode's profile rests on the observed behaviour of its
// loader, and the others on a specification, source code or documentation.
const (
	ClaudeCode Host = "claude-code"
	Spec       Host = "spec" // the Agent Skills specification and its validator
	Codex      Host = "codex"
	Gemini     Host = "gemini"
	Copilot    Host = "copilot"
)

// A quirk is something that a host does not put up with.
type quirk uint

const (
	needsName quirk = 1 << iota
	limitsNameLength
	limitsNameForm
	needsNameOfFolder
	limitsDescription
	needsValidYAML
	dropsHopelessYAML
	endsHeaderMidLine
	rejectsBOM
	rejectsOtherKeys
	needsExactFileName
	searchesOneLevel
	substitutesInBody
)

type profile struct {
	host   Host
	label  string
	quirks quirk
}

var profiles = []*profile{
	{ClaudeCode, "Claude Code", dropsHopelessYAML | endsHeaderMidLine | needsExactFileName | searchesOneLevel | substitutesInBody},
	{Spec, "the specification", needsName | limitsNameLength | limitsNameForm | needsNameOfFolder | limitsDescription |
		needsValidYAML | dropsHopelessYAML | endsHeaderMidLine | rejectsBOM | rejectsOtherKeys},
	{Codex, "Codex (by its source)", limitsNameLength | dropsHopelessYAML | needsExactFileName},
	{Gemini, "Gemini CLI (by its source)", needsName | rejectsBOM | needsExactFileName | searchesOneLevel},
	{Copilot, "Copilot (by its docs)", needsName | limitsNameLength | limitsNameForm | needsNameOfFolder | limitsDescription |
		dropsHopelessYAML | needsExactFileName},
}

func profilesOf(hosts []Host) ([]*profile, error) {
	var chosen []*profile
	for _, host := range hosts {
		i := slices.IndexFunc(profiles, func(p *profile) bool { return p.host == host })
		if i < 0 {
			var names []string
			for _, p := range profiles {
				names = append(names, string(p.host))
			}
			return nil, fmt.Errorf("there is no host %q%s", host, suggestion(string(host), names))
		}
		chosen = append(chosen, profiles[i])
	}
	return chosen, nil
}

// chosenWith names the chosen hosts that have a quirk, or returns "".
func (p *Pass) chosenWith(q quirk) string {
	if p.Artifact.Kind != bto.Skill {
		return labels(profiles[:1], q)
	}
	return labels(p.hosts, q)
}

// breaks grades a fault that hosts with a quirk do not put up with: an error
// on a chosen host, a warning if only others mind. It names those hosts.
func (p *Pass) breaks(q quirk) (bto.Severity, string) {
	if hosts := p.chosenWith(q); hosts != "" {
		return bto.Error, hosts
	}
	return bto.Warning, labels(profiles, q)
}

func labels(among []*profile, q quirk) string {
	var names []string
	for _, p := range among {
		if p.quirks&q != 0 {
			names = append(names, p.label)
		}
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
