package optimize

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/moby/sys/atomicwriter"

	"github.com/btokit/btokit/bto"
)

var (
	// ErrUnconfirmed is the refusal to write a change that was not confirmed.
	ErrUnconfirmed = errors.New("there is no confirmed change to write")
	// ErrChanged is wrapped by the refusal to replace a file that has changed
	// since it was read.
	ErrChanged = errors.New("it has changed since it was read, so it is left as it is; apply the diff by hand, or run again")
)

// A Change is a new version of an artifact's main file.
type Change struct {
	// Confirmed says that it held up against the original on fresh measurements.
	Confirmed bool `json:"confirmed"`
	// Diff is a unified diff of the file's bytes, and Best is the edited
	// artifact. They are empty if there is nothing to offer.
	Diff string        `json:"diff"`
	Best *bto.Artifact `json:"-"`
	// Written and Backup, the path of the original's copy, are set by [Change.Write].
	Written bool   `json:"written"`
	Backup  string `json:"backup,omitempty"`

	original *bto.Artifact
}

func newChange(original, best *bto.Artifact, confirmed bool) Change {
	path := original.Main.Path
	return Change{Confirmed: confirmed, Diff: udiff.Unified(path, path, original.Main.Raw, best.Main.Raw), Best: best, original: original}
}

// Write replaces the main file with a confirmed change, atomically, and keeps
// its mode. A symlink is followed. First it puts a copy of the original in the
// folder backups, by default .bto/originals, under a name that no host loads.
func (c *Change) Write(backups string) error {
	if !c.Confirmed || c.original == nil {
		return ErrUnconfirmed
	}
	a := c.original
	if a.Source.DiskPath() == "" {
		return fmt.Errorf("%s was not read from disk; write Best.Main.Raw where you want it", a.Main.Path)
	}
	backups = cmp.Or(backups, filepath.Join(".bto", "originals"))
	if err := outsideSkill(backups, a); err != nil {
		return err
	}
	target, mode, err := unchanged(a)
	if err != nil {
		return err
	}
	backup, err := keep(a, backups, mode)
	if err != nil {
		return fmt.Errorf("%s is left as it is, since no copy of it can be kept: %w", a.Main.Path, err)
	}
	if err := atomicwriter.WriteFile(target, []byte(c.Best.Main.Raw), mode); err != nil {
		return fmt.Errorf("%s is left as it is: %w", a.Main.Path, err)
	}
	c.Written, c.Backup = true, backup
	return nil
}

// unchanged returns the real path and the mode of a's main file, if that still
// holds the bytes that were read.
func unchanged(a *bto.Artifact) (string, os.FileMode, error) {
	if now, err := a.Source.Limits.ReadFile(a.Source.FS, a.Source.Path); err != nil || now != a.Main.Raw {
		return "", 0, errors.Join(fmt.Errorf("%s: %w", a.Main.Path, ErrChanged), err)
	}
	target, err := filepath.EvalSymlinks(a.Source.DiskPath())
	if err != nil {
		return "", 0, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", 0, err
	}
	return target, info.Mode().Perm(), nil
}

// keep names the copy by its content, so that it never replaces another.
func keep(a *bto.Artifact, dir string, mode os.FileMode) (string, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(a.Main.Raw))
	name := fmt.Sprintf("%s-%x-%s.orig", filepath.Base(filepath.Dir(a.Source.DiskPath())), sum[:6], a.Main.Name)
	return filepath.Join(dir, name), atomicwriter.WriteFile(filepath.Join(resolved(dir), name), []byte(a.Main.Raw), mode)
}

// outsideSkill refuses a working folder that would become part of a skill.
func outsideSkill(dir string, a *bto.Artifact) error {
	if dir == "" || a.Kind != bto.Skill || a.Source.DiskPath() == "" {
		return nil
	}
	inside, err := filepath.Rel(resolved(filepath.Dir(a.Source.DiskPath())), resolved(dir))
	if err == nil && filepath.IsLocal(inside) && !slices.Contains(strings.Split(filepath.ToSlash(inside), "/"), ".bto") {
		return fmt.Errorf("%s lies in the skill, and would be bundled with it; name a folder beside the skill", dir)
	}
	return nil
}

// resolved returns name as an absolute path, without the symlinks of the part that exists.
func resolved(name string) string {
	name, _ = filepath.Abs(name)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolved(parent), filepath.Base(name))
	}
	return name
}
