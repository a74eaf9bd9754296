package pack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/btokit/btokit/bto"
)

// A project is a folder under one command. Its root keeps every path and every
// symlink from leading out of it.
type project struct {
	cfg      Config
	root     *os.Root
	shipped  map[string]string // the pack's content, by path
	manifest manifest
	// stored is the hash of the manifest on disk.
	stored string
	result *Result
}

// survey reads all that a command will touch, so that it refuses before it
// has changed anything.
func (p *project) survey(ctx context.Context) error {
	if err := errors.Join(p.readPack(), p.readManifest()); err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.shipped)), maps.Keys(p.manifest.Files))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := ctx.Err(); err != nil {
			return err
		}
		state, err := p.stateOf(name)
		if err != nil {
			return err
		}
		p.result.Files = append(p.result.Files, File{Path: name, State: state})
	}
	return nil
}

func (p *project) readPack() error {
	files := p.cfg.files
	if files == nil {
		files = embedded
	}
	p.shipped = map[string]string{}
	return fs.WalkDir(files, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		p.shipped[home+name[len("files"):]] = string(content)
		return err
	})
}

func (p *project) readManifest() error {
	info, err := p.lstat(manifestPath)
	if info == nil {
		p.manifest.Files = map[string]string{}
		return err
	}
	if !info.Mode().IsRegular() {
		return damaged("it is not a regular file")
	}
	raw, err := p.read(manifestPath)
	if err != nil {
		return damaged("%w", err)
	}
	p.result.Installed, p.stored = true, hash(raw)
	p.manifest, err = parseManifest(raw)
	return err
}

func (p *project) stateOf(name string) (State, error) {
	info, err := p.lstat(name)
	if info == nil {
		return Missing, err
	}
	found := ""
	if info.Mode().IsRegular() {
		content, err := p.read(name)
		if err == nil {
			found = hash(content)
		} else if _, tooLarge := errors.AsType[*bto.LimitError](err); !tooLarge {
			return "", err
		}
	}
	recorded, owned := p.manifest.Files[name]
	content, shipped := p.shipped[name]
	switch {
	case shipped && found == hash(content):
		return Current, nil
	case !owned:
		return Foreign, nil
	case found != "" && found == recorded:
		return Outdated, nil
	default:
		return Edited, nil
	}
}

// lstat returns nil for a file that is not there and that could be made.
func (p *project) lstat(name string) (fs.FileInfo, error) {
	for _, folder := range parents(name) {
		if _, err := p.root.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		info, err := p.root.Stat(folder)
		if err != nil {
			return nil, fmt.Errorf("%w; make %s a folder, or a relative symlink to one inside the project", err, folder)
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("%s is a file, where the pack needs a folder; move it away", folder)
		}
	}
	info, err := p.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

func (p *project) read(name string) (string, error) {
	return bto.Limits{}.ReadFile(p.root.FS(), name)
}

// parents returns the folders above name, the outermost first.
func parents(name string) []string {
	dir := path.Dir(name)
	if dir == "." {
		return nil
	}
	return append(parents(dir), dir)
}
