package witness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// expand returns the files that paths stand for, as the chain spells them.
func expand(ctx context.Context, cfg Config, paths []string) ([]string, error) {
	root, err := os.OpenRoot(cfg.dir())
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // holds no data
	var names []string
	seen := map[string]bool{}
	for _, given := range paths {
		files, err := filesAt(ctx, root, relative(cfg.dir(), given))
		if err != nil {
			return nil, fmt.Errorf("cannot record %s: %w", given, withoutPath(err))
		}
		for _, name := range files {
			if !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
	}
	if len(names) == 0 {
		return nil, errors.New("there is no file to record")
	}
	return names, nil
}

func filesAt(ctx context.Context, root *os.Root, start string) ([]string, error) {
	switch {
	case !utf8.ValidString(start):
		return nil, errors.New("its name is not UTF-8")
	case !filepath.IsLocal(start):
		return nil, fmt.Errorf("%w; keep the chain in a folder that holds it", errOutside)
	case strings.EqualFold(start, ChainFile):
		return nil, errors.New("a chain cannot hold itself; take a checkpoint of it")
	}
	var names []string
	err := fs.WalkDir(root.FS(), start, func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !utf8.ValidString(name):
			return fmt.Errorf("the name %q is not UTF-8", name)
		case name != start && isWorkingState(d.Name()) && d.IsDir():
			return fs.SkipDir
		case !d.IsDir() && (name == start || !isWorkingState(d.Name())):
			names = append(names, name)
		}
		return ctx.Err()
	})
	return names, err
}

// isWorkingState tells the files that change without anybody's edit.
func isWorkingState(name string) bool {
	name = strings.TrimPrefix(name, ".tmp-") // left by a killed write
	return name == ".git" || name == stateFolder || strings.HasPrefix(name, ChainFile) || strings.HasPrefix(name, AttestationsFile)
}

// relative spells name from dir, with slashes. The result may leave dir.
func relative(dir, name string) string {
	if !filepath.IsAbs(name) {
		return path.Clean(filepath.ToSlash(name))
	}
	dir, _ = filepath.Abs(dir) // Rel fails in its turn
	rel, err := filepath.Rel(dir, name)
	if err != nil {
		return filepath.ToSlash(name)
	}
	if !filepath.IsLocal(rel) {
		// The two may reach one folder by different symlinks, as /tmp does on macOS.
		return physical(dir, filepath.ToSlash(rel))
	}
	return filepath.ToSlash(rel)
}

// physical respells a path from dir so that it passes through no symlinked folder.
func physical(dir, name string) string {
	dir, _ = filepath.Abs(dir) // Rel fails in its turn
	realDir, dirErr := filepath.EvalSymlinks(dir)
	parent, parentErr := filepath.EvalSymlinks(filepath.Dir(filepath.Join(dir, name)))
	rel, err := filepath.Rel(realDir, filepath.Join(parent, filepath.Base(filepath.Join(dir, name))))
	if errors.Join(dirErr, parentErr, err) != nil {
		return name
	}
	return filepath.ToSlash(rel)
}
