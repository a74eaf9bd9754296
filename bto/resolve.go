package bto

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Presence is what became of looking for a path.
type Presence int

// The outcomes of [Artifact.Resolve].
const (
	Unchecked Presence = iota // outside the repository, or in a folder that cannot be listed
	Present
	WrongCase // there, in another letter case: found on macOS and Windows, not on Linux
	Absent
)

// Resolve looks for a slash-separated path relative to the artifact's folder.
// It also returns the path as it is spelled on disk. Letter case is compared
// here and not by the file system, so the answer is the same everywhere.
func (a *Artifact) Resolve(relative string) (Presence, string) {
	relative = path.Clean(relative)
	if _, ok := a.File(relative); ok || relative == a.Main.Name {
		return Present, relative
	}
	dir := path.Dir(a.Source.Path)
	if a.Source.FS == nil || !within(a.Source.root, path.Join(dir, relative)) {
		return Unchecked, relative
	}
	presence, spelled := a.lookUp(dir, relative)
	if presence == Absent && strings.HasPrefix(relative, "..") {
		// From a symlinked folder, ".." is beside the folder that it leads to.
		target, ok := a.Source.realPath(dir)
		if root, _ := a.Source.realPath(a.Source.root); !ok || !within(root, path.Join(target, relative)) {
			return Unchecked, relative
		}
		return a.lookUp(target, relative)
	}
	return presence, spelled
}

func (a *Artifact) lookUp(dir, relative string) (Presence, string) {
	presence, parts := Present, strings.Split(relative, "/")
	for i, part := range parts {
		if part != ".." && part != "." {
			entries, ok := a.list(dir)
			if !ok {
				return Unchecked, relative
			}
			entry, exact := match(entries, part)
			if entry == nil || !a.leadsSomewhere(dir, entry, i < len(parts)-1) {
				return Absent, relative
			}
			if parts[i] = entry.Name(); !exact {
				presence = WrongCase
			}
		}
		dir = path.Join(dir, parts[i])
	}
	return presence, strings.Join(parts, "/")
}

func (a *Artifact) list(dir string) ([]fs.DirEntry, bool) {
	if cached, ok := a.listings.Load(dir); ok {
		entries, _ := cached.([]fs.DirEntry)
		return entries, true
	}
	entries, err := fs.ReadDir(a.Source.FS, dir)
	if err == nil {
		a.listings.Store(dir, entries)
	}
	return entries, err == nil
}

// match treats composed and decomposed letters as the same, since macOS may
// store either.
func match(entries []fs.DirEntry, name string) (found fs.DirEntry, exact bool) {
	name = norm.NFC.String(name)
	for _, e := range entries {
		switch composed := norm.NFC.String(e.Name()); {
		case composed == name:
			return e, true
		case strings.EqualFold(composed, name):
			found = e
		}
	}
	return found, false
}

func (a *Artifact) leadsSomewhere(dir string, e fs.DirEntry, needFolder bool) bool {
	if e.Type()&fs.ModeSymlink == 0 {
		return e.IsDir() || !needFolder
	}
	info, err := fs.Stat(a.Source.FS, path.Join(dir, e.Name()))
	return err == nil && (info.IsDir() || !needFolder)
}
