package pack

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/frontmatter"
)

const restore = "Mend the file, or run bto update --force to restore the pack's."

func (p *project) diagnose(context.Context) error {
	r := p.result
	if !r.Installed {
		r.Files = []File{}
		r.flag(bto.Error, "pack-missing", startOf(manifestPath), "there is no manifest", "Run bto init.")
		return nil
	}
	for _, f := range r.Files {
		_, shipped := p.shipped[f.Path]
		switch at := startOf(f.Path); {
		case f.State == Missing && p.owns(f.Path) && shipped:
			r.flag(bto.Error, "pack-missing", at, "this file is missing", "Run bto update.")
		case f.State == Missing, f.State == Outdated:
			r.flag(bto.Warning, "pack-outdated", at, "this version of the pack differs from the installed one here", "Run bto update.")
		case f.State == Foreign:
			r.flag(bto.Warning, "pack-kept", at, "a file of your own stands in the place of the pack's", "Rename it and run bto update.")
		case f.State == Edited:
			r.flag(bto.Info, "pack-kept", at, "this file was edited, so updates leave it alone", "")
		}
		if f.State != Missing && f.State != Foreign {
			p.parse(f.Path)
		}
	}
	return nil
}

// parse reports what would keep Claude Code from loading or following a file.
func (p *project) parse(name string) {
	broken := func(at bto.Position, format string, args ...any) {
		p.result.flag(bto.Error, "pack-broken", at, fmt.Sprintf(format, args...), restore)
	}
	content, err := p.read(name)
	if err != nil {
		broken(startOf(name), "%v", err)
		return
	}
	kind := kindOf(name)
	doc := bto.Parse(kind, name, content).Main
	if kind != "" {
		if line, fault := headerFault(kind, doc); fault != "" {
			broken(bto.Position{File: name, Line: line, Column: 1}, "%s", fault)
		}
	}
	if strings.TrimSpace(doc.Body()) == "" {
		broken(startOf(name), "the file holds no instructions")
	}
	for _, e := range doc.Elements() {
		if e.Unclosed {
			broken(doc.Position(e.Fence.Start), "this code fence is never closed")
		}
	}
	for _, link := range doc.Links() {
		target, err := url.Parse(link.Target)
		if err != nil || target.Scheme != "" || target.Path == "" || path.IsAbs(target.Path) {
			continue
		}
		if _, err := p.root.Stat(path.Join(path.Dir(name), target.Path)); err != nil {
			broken(doc.Position(link.Start), "the link to %q does not resolve inside the project", link.Target)
		}
	}
}

func headerFault(kind bto.Kind, doc *bto.Document) (line int, fault string) {
	header := doc.Header()
	var required []string
	switch {
	case strings.HasPrefix(doc.Raw, "\xff\xfe"), strings.HasPrefix(doc.Raw, "\xfe\xff"):
		return 1, "the file is UTF-16, and Claude Code reads UTF-8"
	case header.Fence == frontmatter.Late:
		return header.Line, "the frontmatter does not start on the first line"
	case header.Fence == frontmatter.Unclosed:
		return header.Line, "the frontmatter is never closed"
	case kind == bto.Skill:
		required = []string{"description"}
	case kind == bto.Agent:
		required = []string{"name", "description"}
	}
	for _, problem := range header.Problems {
		if !problem.Repairable {
			return problem.Line, "Claude Code drops this frontmatter: " + problem.Cause
		}
	}
	for _, key := range required {
		if header.Text(key) == "" {
			return 1, "the frontmatter has no " + key
		}
	}
	return 0, ""
}
