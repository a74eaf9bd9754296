package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A folder is where one run works. The agent sees its path, so no part of it
// tells of a test. It lies one level down, so that ".." holds no other run.
type folder struct{ parent, dir string }

func newFolder() (folder, error) {
	parent, err := os.MkdirTemp("", "work-")
	if err != nil {
		return folder{}, err
	}
	// Agents report real paths, and the temporary folder may be behind a symlink.
	f := folder{parent: parent}
	if parent, err = filepath.EvalSymlinks(parent); err == nil {
		f.dir, err = filepath.Abs(filepath.Join(parent, "project"))
	}
	if err == nil {
		err = os.Mkdir(f.dir, 0o755)
	}
	if err != nil {
		f.remove()
	}
	return f, err
}

// files returns the regular files that are not in the sorted list known.
func (f folder) files(known []string) []string {
	var names []string
	_ = fs.WalkDir(os.DirFS(f.dir), ".", func(name string, e fs.DirEntry, err error) error {
		if _, old := slices.BinarySearch(known, name); err == nil && e.Type().IsRegular() && !old {
			names = append(names, name)
		}
		return nil
	})
	slices.Sort(names)
	return names
}

func (f folder) remove() {
	if os.RemoveAll(f.parent) == nil {
		return
	}
	// Some tools, Go's module cache among them, leave read-only folders.
	_ = filepath.WalkDir(f.parent, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(f.parent)
}
