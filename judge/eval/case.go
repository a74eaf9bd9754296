package eval

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/agent"
	"github.com/btokit/btokit/judge/eval/grade"
)

// A Case is a prompt, and the checks that its runs are held to.
type Case struct {
	Name   string
	Prompt string
	Checks []Check
	Tags   []string
	// Runs is the number of runs in each arm. Default 3.
	Runs int

	// Files are put in the working folder of each run.
	Files []File
	// ExtraDirs are files in folders beside the working folder that the agent
	// may read. The first part of each name is such a folder.
	ExtraDirs []File
	// Scaffold is a Bash script that furnishes the working folder. A case that
	// has one runs only under [Config.Scaffold].
	Scaffold File

	// Task holds the agent's settings for this case, such as MaxTurns. Its
	// Skills, if any, are installed wherever the skill under test is; its
	// Prompt, Dir and Repeat are replaced.
	Task agent.Task

	// Problems say why the case cannot run. It is then reported by name, and
	// makes the result inconclusive.
	Problems []string
	// Warnings are passed on to the result.
	Warnings []string

	// definition is the case's own file or folder, from the skill's folder.
	definition string
	// resources is a hash of what the scaffold might read beside itself.
	resources string
}

// A Check is a grader in a case. A run's score is the weight of the scored
// checks that passed, over the weight of them all.
type Check struct {
	Name   string
	Grader grade.Grader
	// Weight defaults to 1.
	Weight float64
	// Arms says where the check is scored when there is a baseline. By default
	// that is everywhere, but nowhere for a check on the loading of skills.
	Arms Arms
	// Layer is what a failure is blamed on. The grader's own is the default.
	Layer grade.Layer
	// Version stands for the code of a grader of your own: change it when that
	// changes. Without one, no run of the case is taken from a journal.
	Version string
}

// Arms is where a [Check] is scored.
type Arms string

// The choices besides the default.
const (
	WithOnly Arms = "with-only" // shown for the skill's arm, and in no score
	BothArms Arms = "both"      // scored everywhere, even if it is about loading
)

// A File is an input of a case.
type File struct {
	// Name is its slash-separated path in the working folder.
	Name    string
	Content string
	// From, if it has an FS, is a file to copy in place of Content.
	From bto.Source
}

func (f File) isSet() bool { return f.Content != "" || f.From.FS != nil }

func (f File) open() (io.ReadCloser, error) {
	if f.From.FS == nil {
		return io.NopCloser(strings.NewReader(f.Content)), nil
	}
	return f.From.FS.Open(f.From.Path)
}

func (f File) mode() fs.FileMode {
	if f.From.FS != nil {
		if info, err := fs.Stat(f.From.FS, f.From.Path); err == nil && info.Mode()&0o111 != 0 {
			return 0o755
		}
	}
	return 0o644
}

// writeFiles copies files into dir, and never out of it.
func writeFiles(dir string, files []File) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, f := range files {
		if err := f.write(root); err != nil {
			return fmt.Errorf("cannot write %s: %w", f.Name, err)
		}
	}
	return nil
}

func (f File) write(root *os.Root) error {
	from, err := f.open()
	if err != nil {
		return err
	}
	defer from.Close()
	if err := root.MkdirAll(path.Dir(f.Name), 0o755); err != nil {
		return err
	}
	to, err := root.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, f.mode())
	if err != nil {
		return err
	}
	if _, err := io.Copy(to, from); err != nil {
		_ = to.Close()
		return err
	}
	return to.Close()
}

// Select returns the cases whose name or one of whose tags matches a glob, in
// their own order. A glob that matches nothing is an error.
func Select(cases []Case, globs ...string) ([]Case, error) {
	if len(globs) == 0 {
		return cases, nil
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(cases, func(c Case) bool { return c.matches(glob) }) {
			names := make([]string, len(cases))
			for i, c := range cases {
				names[i] = c.Name
			}
			return nil, fmt.Errorf("no case matches %q; the cases are %s", glob, clip(strings.Join(names, ", "), 500))
		}
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !slices.ContainsFunc(globs, c.matches) }), nil
}

func (c Case) matches(glob string) bool {
	return slices.ContainsFunc(append([]string{c.Name, path.Base(c.Name)}, c.Tags...), func(name string) bool {
		matched, _ := path.Match(glob, name)
		return matched || name == glob
	})
}

func (c *Case) problemf(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

func (c *Case) warnf(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// clip cuts text to about maxBytes. The result shares no memory with text, so
// that keeping it does not keep a transcript.
func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
