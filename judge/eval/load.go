package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
)

// ErrNoCases is wrapped by the error for a place that holds no case.
var ErrNoCases = errors.New("no eval cases")

const (
	evalsFolder = "evals"
	evalsFile   = "evals.json"
)

// Load reads the cases of an artifact: those in a skill's evals folder, and
// those of the plugin that it belongs to. A plugin's cases are left out if the
// artifact has its own and is not the plugin's only skill.
//
// A case that is malformed, or needs a feature that cannot run here, is
// returned with its [Case.Problems]. Load fails only if there is no case, or a
// whole file or folder of them cannot be read.
func Load(artifact *bto.Artifact) ([]Case, error) {
	if artifact.Source.FS == nil {
		return nil, fmt.Errorf("%w: %s is held in memory, so give its cases as values", ErrNoCases, artifact.Name())
	}
	l := newLoader(artifact)
	own := l.home.Join(evalsFolder)
	if artifact.Kind == bto.Skill {
		if err := l.readFolder(own, 0); err != nil {
			return nil, err
		}
	}
	p, found, err := l.enclosingPlugin()
	if err != nil {
		return nil, err
	}
	if found {
		if err := l.readPluginOf(p, own); err != nil {
			return nil, err
		}
	}
	return l.finish(own)
}

// LoadFrom is [Load] for cases that lie elsewhere: src is an evals.json, the
// folder of one case, or a folder of them.
func LoadFrom(src bto.Source, artifact *bto.Artifact) ([]Case, error) {
	l := newLoader(artifact)
	src.Path = path.Clean(src.Path)
	info, err := fs.Stat(src.FS, src.Path)
	if err != nil {
		return nil, restate(src, err)
	}
	if info.IsDir() {
		l.allow(src)
		err = l.readFolder(src, 0)
	} else {
		l.allow(src.Join(".."))
		err = l.readEvalsFile(src)
	}
	if err != nil {
		return nil, err
	}
	return l.finish(src)
}

// A loader gathers the cases of one artifact.
type loader struct {
	confinement
	artifact *bto.Artifact
	// home is the artifact's folder.
	home  bto.Source
	cases []Case
	// mocks names the folder of MCP stand-ins that covers the folder being read.
	mocks string
}

func newLoader(artifact *bto.Artifact) *loader {
	l := &loader{artifact: artifact, home: artifact.Source.Join("..")}
	for _, dir := range ancestors(artifact) {
		l.allow(dir)
	}
	return l
}

// ancestors returns the artifact's folder and those above it, up to the top of
// its repository.
func ancestors(artifact *bto.Artifact) []bto.Source {
	dirs := []bto.Source{artifact.Source.Join("..")}
	for up := ".."; ; up += "/.." {
		if presence, _ := artifact.Resolve(up); presence != bto.Present {
			return dirs
		}
		dirs = append(dirs, dirs[0].Join(up))
	}
}

// readFolder reads the cases at or under dir, which need not exist.
func (l *loader) readFolder(dir bto.Source, depth int) error {
	if !isFolder(dir) {
		return nil
	}
	entries, err := l.list(dir, depth)
	if err != nil {
		return err
	}
	defer func(outer string) { l.mocks = outer }(l.mocks)
	if mocks := dir.Join("mocks"); isFolder(mocks) && !isCase(mocks) {
		l.mocks = mocks.String()
	}
	if isCase(dir) {
		l.cases = append(l.cases, l.readCase(dir))
		return nil
	}
	if depth > 0 && isFolder(dir.Join("graders")) {
		l.cases = append(l.cases, Case{Name: path.Base(dir.Path), definition: l.fromHome(dir),
			Problems: []string{fmt.Sprintf("%s has graders, but no %s or %s", dir, promptFile, caseFile)}})
		return nil
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case depth == 0 && strings.EqualFold(name, evalsFile):
			err = l.readEvalsFile(dir.Join(name))
		case isCase(dir.Join(name)) || !slices.Contains([]string{"files", "mocks", "results", "node_modules"}, name) && name[0] != '.':
			err = l.readFolder(dir.Join(name), depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finish gives each case a name of its own.
func (l *loader) finish(where bto.Source) ([]Case, error) {
	if len(l.cases) == 0 {
		return nil, fmt.Errorf("%w in %s: write an %s there, or a folder with a %s and graders for each case", ErrNoCases, where, evalsFile, promptFile)
	}
	taken := map[string]bool{}
	for i := range l.cases {
		c := &l.cases[i]
		for n, name := 2, c.Name; taken[c.Name]; n++ {
			c.Name = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[c.Name] = true
	}
	return l.cases, nil
}

// fromHome returns the path of src within the artifact's folder, or "".
func (l *loader) fromHome(src bto.Source) string {
	if l.home.Path == "." {
		return src.Path
	}
	if rest, ok := strings.CutPrefix(src.Path, l.home.Path+"/"); ok {
		return rest
	}
	return ""
}

// within reports whether the slash-separated name is dir or lies under it.
func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func exists(src bto.Source) bool {
	_, err := fs.Stat(src.FS, src.Path)
	return err == nil
}

func isFolder(src bto.Source) bool {
	info, err := fs.Stat(src.FS, src.Path)
	return err == nil && info.IsDir()
}

// restate spells a file system's error from the path that the user gave.
func restate(src bto.Source, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", src, err)
}
