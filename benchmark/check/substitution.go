package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/btokit/btokit/bto"
)

func checkSubstitution(p *Pass) error {
	if _, err := p.body(); err != nil {
		return err
	}
	if p.chosenWith(substitutesInBody) == "" {
		return ErrNotApplicable
	}
	main := p.Artifact.Main
	takesArguments := p.takesArguments()
	for _, e := range main.Elements() {
		text := main.Text[e.Start:e.End]
		if takesArguments && strings.Contains(text, "$") {
			p.reportPositionals(e)
		}
		if strings.Contains(text, "!`") {
			p.reportShellCommands(e)
		}
	}
	return nil
}

func (p *Pass) takesArguments() bool {
	main := p.Artifact.Main
	_, hinted := main.Header().Field("argument-hint")
	_, declared := main.Header().Field("arguments")
	return hinted || declared || strings.Contains(main.Body(), "$ARGUMENTS")
}

var (
	// A script's own $1: in awk, a replacement or SQL, or in a shell function.
	ownPositional = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bawk\b|\{\s*print\b|\b(?:sed|perl)\b[^'"]*['"]s\W[^'"]*$|\b(?:WHERE|VALUES|SET)\b|\blocal\s+\w+="?$|\(\)\s*\{`)
	})
	price = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\$\d(?:[.,]\d|[kKMB]\b|/(?:mo|year|day|hour|user)|-\$?\d)`)
	})
)

func (p *Pass) reportPositionals(e bto.Element) {
	main := p.Artifact.Main
	language := strings.ToLower(strings.Trim(main.Text[e.Fence.Start:e.Fence.End], "`~ "))
	inProgram := slices.Contains([]string{"sql", "awk", "perl", "php", "nginx", "js", "javascript", "ts", "typescript", "go", "python", "rust", "ruby"}, language)
	offset := e.Start
	for line := range strings.Lines(main.Text[e.Start:e.End]) {
		i := firstPositional(line)
		if i >= 0 && !p.full() && (inProgram || price().MatchString(line[i:]) || ownPositional().MatchString(codeBefore(line, i, e.Kind))) {
			p.report(bto.Warning, p.at(offset+i), fmt.Sprintf("Claude Code replaces this %s with an argument: %s", line[i:i+2], excerpt(strings.TrimSpace(line[wordStart(line, i):]))),
				fmt.Sprintf(`Escape it as \%s.`, line[i:i+2]))
		}
		offset += len(line)
	}
}

// wordStart returns the start of a word a little before line[i].
func wordStart(line string, i int) int {
	const context = 24
	return strings.LastIndexByte(line[:max(i-context, 0)], ' ') + 1
}

// codeBefore returns the code that leads up to line[i], or "" if that is prose.
func codeBefore(line string, i int, kind bto.ElementKind) string {
	switch before := line[:i]; {
	case kind == bto.Code:
		return before
	case strings.Count(before, "`")%2 == 1:
		return before[strings.LastIndexByte(before, '`'):]
	}
	return ""
}

// firstPositional returns the index of an unescaped $0 to $9, or -1.
func firstPositional(line string) int {
	isDigit := func(i int) bool { return i < len(line) && line[i]-'0' < 10 }
	for i := range len(line) {
		if line[i] == '$' && isDigit(i+1) && !isDigit(i+2) && (i == 0 || line[i-1] != '\\') {
			return i
		}
	}
	return -1
}

// reportShellCommands finds !`command` where it stands inside code, as an
// illustration or by chance. The host runs it all the same.
func (p *Pass) reportShellCommands(e bto.Element) {
	main := p.Artifact.Main
	offset := e.Start
	for line := range strings.Lines(main.Text[e.Start:e.End]) {
		before, after, found := strings.Cut(line, "!`")
		command, _, closed := strings.Cut(after, "`")
		runs := found && closed && command != "" && (before == "" || strings.HasSuffix(before, " ") || strings.HasSuffix(before, "\t"))
		inSpan := strings.Count(before, "`")%2 == 1 || strings.Count(before, "``")%2 == 1
		deliberate := !inSpan && (e.Kind != bto.Code || p.allowsBash())
		if runs && !deliberate && !p.full() {
			p.report(bto.Warning, p.at(offset+len(before)), "Claude Code runs this as a shell command on loading, even inside code: "+excerpt(command),
				"Put a character other than a space before the !, or move the example to a bundled file.")
		}
		offset += len(line)
	}
}

func (p *Pass) allowsBash() bool {
	allowed, _ := p.Artifact.Main.Header().Field("allowed-tools")
	return slices.ContainsFunc(allowed.Value.Strings(), func(tool string) bool { return strings.HasPrefix(tool, "Bash") })
}
