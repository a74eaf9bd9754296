package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/btokit/btokit/bto"
)

// Install puts artifacts where Claude Code looks for them in the folder dir: a
// skill in .claude/skills/NAME, and the other kinds in .claude/commands, rules
// and agents. Packages eval and trigger do this for each run.
//
// An artifact edited in memory is installed as edited. A skill's evals folder
// is left out, and so is any file that is a symlink out of the repository.
func Install(dir string, artifacts ...*bto.Artifact) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, a := range artifacts {
		if err := install(root, a); err != nil {
			return fmt.Errorf("cannot install %s: %w", a.Main.Path, err)
		}
	}
	return nil
}

// installedPath returns where the main file of a lies in a working folder.
func installedPath(a *bto.Artifact) string {
	if a.Kind == bto.Skill {
		return path.Join(".claude/skills", a.Name(), "SKILL.md")
	}
	return path.Join(".claude", string(a.Kind)+"s", a.Name()+".md")
}

func install(root *os.Root, a *bto.Artifact) error {
	if name := a.Name(); name == "." || !fs.ValidPath(name) || strings.ContainsAny(name, `/\`) {
		return fmt.Errorf("its name %q cannot be a file's name", name)
	}
	main := installedPath(a)
	if err := installFile(root, main, a, a.Main.Name); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("there is another %s named %s; rename one of them", a.Kind, a.Name())
	} else if err != nil {
		return err
	}
	for _, f := range a.Files {
		if f.Outside || inEvals(a, f.Name) {
			continue
		}
		if err := installFile(root, path.Join(path.Dir(main), f.Name), a, f.Name); err != nil {
			return err
		}
	}
	return nil
}

// inEvals reports whether a bundled file is in the evals folder of the skill,
// or of a skill nested in it.
func inEvals(a *bto.Artifact, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if !strings.EqualFold(path.Base(dir), "evals") {
			continue
		}
		if _, nested := a.File(path.Join(path.Dir(dir), "SKILL.md")); nested || path.Dir(dir) == "." {
			return true
		}
	}
	return false
}

func installFile(root *os.Root, target string, a *bto.Artifact, name string) error {
	from, err := a.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	mode := fs.FileMode(0o644)
	if f, ok := from.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode()&0o111 != 0 {
			mode = 0o755
		}
	}
	if err := root.MkdirAll(path.Dir(target), 0o755); err != nil {
		return err
	}
	to, err := root.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
