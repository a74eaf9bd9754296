package eval

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/btokit/btokit/bto"
)

// A confinement reads the files of cases. They end up in prompts and working
// folders, so it follows no path out of the folders that it was allowed.
type confinement struct{ allowed []bto.Source }

func (c *confinement) allow(dir bto.Source) { c.allowed = append(c.allowed, dir) }

var errOutside = errors.New("it leads out of the repository; put the file itself there")

func (c *confinement) check(src bto.Source) error {
	if _, err := fs.Stat(src.FS, src.Path); err != nil {
		return restate(src, err)
	}
	if !slices.ContainsFunc(c.allowed, func(dir bto.Source) bool { return contains(dir, src) }) {
		return restate(src, errOutside)
	}
	return nil
}

func contains(dir, src bto.Source) bool {
	if src.DiskPath() != "" {
		return dir.DiskPath() != "" && within(realPath(dir.DiskPath()), realPath(src.DiskPath()))
	}
	// Where a link of another FS leads cannot be told.
	for name := src.Path; name != dir.Path; name = path.Dir(name) {
		if info, err := fs.Lstat(src.FS, name); err != nil || name == "." || info.Mode()&fs.ModeSymlink != 0 {
			return false
		}
	}
	return true
}

// realPath returns a path on disk as absolute, with slashes and without
// symlinks. Its last parts need not exist.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	resolved, err := filepath.EvalSymlinks(name)
	if parent := filepath.Dir(name); err != nil && parent != name {
		return path.Join(realPath(parent), filepath.Base(name))
	}
	return filepath.ToSlash(resolved)
}

// read returns the text of a file.
func (c *confinement) read(src bto.Source) (string, error) {
	if err := c.check(src); err != nil {
		return "", err
	}
	raw, err := src.Limits.ReadFile(src.FS, src.Path)
	if err != nil {
		return "", restate(src, err)
	}
	return bto.Decode(raw), nil
}

// list returns the entries of a folder that lies depth folders down. It
// returns none for a link back to a folder above, so that a loop ends.
func (c *confinement) list(dir bto.Source, depth int) ([]fs.DirEntry, error) {
	if err := c.check(dir); err != nil {
		return nil, err
	}
	if most := cmp.Or(dir.Limits.Depth, 64); depth > most {
		return nil, restate(dir, &bto.LimitError{Limit: "depth", Max: int64(most)})
	}
	for above, n := dir, 0; n < depth && dir.DiskPath() != ""; n++ {
		if above = above.Join(".."); contains(dir, above) {
			return nil, nil
		}
	}
	entries, err := fs.ReadDir(dir.FS, dir.Path)
	if err != nil {
		return nil, restate(dir, err)
	}
	return entries, nil
}

// collect appends the regular files at or under src, named from name.
func (c *confinement) collect(files []File, src bto.Source, name string, depth int) ([]File, error) {
	if most := cmp.Or(src.Limits.Files, 10_000); len(files) >= most {
		return nil, restate(src, &bto.LimitError{Limit: "files", Max: int64(most)})
	}
	if !isFolder(src) {
		if err := c.check(src); err != nil {
			return nil, err
		}
		if info, err := fs.Stat(src.FS, src.Path); err != nil || !info.Mode().IsRegular() {
			return nil, restate(src, errors.New("not a regular file"))
		}
		return append(files, File{Name: name, From: src}), nil
	}
	entries, err := c.list(src, depth)
	for _, e := range entries {
		if files, err = c.collect(files, src.Join(e.Name()), path.Join(name, e.Name()), depth+1); err != nil {
			break
		}
	}
	return files, err
}
