package pack

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/btokit/btokit/bto"
)

const (
	command = ".claude/commands/bto.md"
	skill   = ".claude/skills/btokit/SKILL.md"
	agent   = ".claude/agents/bto-reviewer.md"
)

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}

func link(t *testing.T, target, name string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
	if err := os.Symlink(target, name); err != nil {
		t.Skip("no symlinks here:", err)
	}
}

// tree returns all that is under dir: each file's content, and the type of the rest.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if all[name] = entry.Type().String(); err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(content)
		return err
	}))
	return all
}

type change func(context.Context, Config, string) (*Result, error)

func do(t *testing.T, change change, cfg Config, dir string) *Result {
	t.Helper()
	before := tree(t, dir)
	dry := cfg
	dry.DryRun = true
	planned, err := change(t.Context(), dry, dir)
	require.NoError(t, err)
	require.Equal(t, before, tree(t, dir), "a dry run changes nothing")

	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // what cannot be read compares as empty
		return string(content)
	}
	for _, f := range planned.Files {
		before[f.Path] = read(f.Path)
	}
	result, err := change(t.Context(), cfg, dir)
	require.NoError(t, err)
	require.Equal(t, planned.Files, result.Files, "a dry run tells what the real one does")
	for _, f := range result.Files {
		changes := f.Action != "" && f.Action != Keep
		require.Equal(t, changes, before[f.Path] != read(f.Path), f)
	}
	return result
}

func installed(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	do(t, Init, Config{}, dir)
	return dir
}

func version(files map[string]string) Config {
	fsys := fstest.MapFS{}
	for name, content := range files {
		fsys["files/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Config{files: fsys}
}

func TestInitThenRemoveLeavesAProjectAsItWas(t *testing.T) {
	shipped := tree(t, installed(t))
	for name, prepare := range map[string]func(dir string){
		"empty":         func(string) {},
		"empty folders": func(dir string) { require.NoError(t, os.MkdirAll(filepath.Join(dir, ".claude/rules"), 0o750)) },
		"own files": func(dir string) {
			put(t, dir, ".claude/settings.json", "{}")
			put(t, dir, ".claude/skills/mine/SKILL.md", "mine")
		},
		"own file in the pack's place": func(dir string) { put(t, dir, command, "mine") },
		"own copy of the pack's file":  func(dir string) { put(t, dir, command, shipped[command]) },
		"folder in the pack's place":   func(dir string) { put(t, dir, command+"/x", "mine") },
		"symlink within the project": func(dir string) {
			put(t, dir, ".agents/skills/mine/SKILL.md", "mine")
			link(t, "../.agents/skills", filepath.Join(dir, ".claude/skills"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			prepare(dir)
			before := tree(t, dir)
			do(t, Init, Config{}, dir)
			assert.FileExists(t, filepath.Join(dir, skill))
			for _, f := range do(t, Init, Config{}, dir).Files {
				assert.Contains(t, []Action{"", Keep}, f.Action, "a second init changes nothing")
			}
			do(t, Remove, Config{Force: true}, dir)
			assert.Equal(t, before, tree(t, dir))
			assert.Empty(t, do(t, Remove, Config{}, dir).Files)
		})
	}
}

func TestTheUsersWorkGoesOnlyByForce(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, command, "written")
	assert.Equal(t, bto.Warn, do(t, Init, Config{}, dir).Verdict)
	put(t, dir, skill, "edited")
	put(t, dir, agent, strings.Repeat("x", 3<<20))
	for _, change := range []change{Init, Update, Remove} {
		assert.Equal(t, bto.Warn, do(t, change, Config{}, dir).Verdict)
		after := tree(t, dir)
		assert.Equal(t, "written", after[command])
		assert.Equal(t, "edited", after[skill])
		assert.Len(t, after[agent], 3<<20)
	}
	assert.Equal(t, bto.Pass, do(t, Update, Config{Force: true}, dir).Verdict)
	assert.Equal(t, tree(t, installed(t))[command], tree(t, dir)[command])

	put(t, dir, skill, "edited again")
	put(t, dir, ".claude/skills/btokit/notes.md", "added")
	do(t, Remove, Config{Force: true}, dir)
	assert.NoFileExists(t, filepath.Join(dir, skill))
	assert.FileExists(t, filepath.Join(dir, ".claude/skills/btokit/notes.md"))
}

func TestACRLFCheckoutIsNotAnEdit(t *testing.T) {
	dir := installed(t)
	for name, content := range tree(t, dir) {
		if strings.Contains(content, "\n") {
			put(t, dir, name, strings.ReplaceAll(content, "\n", "\r\n"))
		}
	}
	checkout := tree(t, dir)
	result, err := Doctor(t.Context(), dir)
	require.NoError(t, err)
	assert.Empty(t, result.Findings)
	do(t, Update, Config{}, dir)
	assert.Equal(t, checkout, tree(t, dir))
	do(t, Remove, Config{}, dir)
	assert.NoDirExists(t, filepath.Join(dir, home))
}

var (
	older = map[string]string{"commands/bto.md": "one", "commands/bto-same.md": "same", "rules/bto-old.md": "old"}
	newer = map[string]string{"commands/bto.md": "two", "commands/bto-same.md": "same", "agents/bto-new.md": "new"}
)

func TestUpdate(t *testing.T) {
	dir := t.TempDir()
	_, err := Update(t.Context(), Config{}, dir)
	require.ErrorIs(t, err, ErrNotInstalled)

	do(t, Init, version(older), dir)
	assert.Equal(t, []File{
		{".claude/agents/bto-new.md", Missing, Create},
		{".claude/commands/bto-same.md", Current, ""},
		{command, Outdated, Replace},
		{".claude/rules/bto-old.md", Outdated, Delete},
		{manifestPath, Outdated, Replace},
	}, do(t, Update, version(newer), dir).Files)
	assert.NoDirExists(t, filepath.Join(dir, ".claude/rules"))
}

// An expiring context is cancelled after it has been asked a number of times.
type expiring struct {
	context.Context
	left *int
}

func (c expiring) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestInterruptedWorkCanBeFinishedOrRemoved(t *testing.T) {
	for name, c := range map[string]struct {
		before map[string]string
		change change
	}{"init": {nil, Init}, "update": {older, Update}, "remove": {newer, Remove}} {
		t.Run(name, func(t *testing.T) {
			start := func(steps int) (string, bool) {
				dir := t.TempDir()
				if c.before != nil {
					do(t, Init, version(c.before), dir)
				}
				_, err := c.change(expiring{t.Context(), &steps}, version(newer), dir)
				return dir, errors.Is(err, context.Canceled)
			}
			whole, _ := start(1000)
			for steps := 0; ; steps++ {
				dir, interrupted := start(steps)
				if !interrupted {
					require.Greater(t, steps, 5)
					return
				}
				assert.Equal(t, bto.Pass, do(t, c.change, version(newer), dir).Verdict)
				assert.Equal(t, tree(t, whole), tree(t, dir))

				dir, _ = start(steps)
				do(t, Remove, version(newer), dir)
				assert.NoDirExists(t, filepath.Join(dir, home))
			}
		})
	}
}

func TestRemoveClearsWhatAKilledWriteLeft(t *testing.T) {
	dir := installed(t)
	put(t, dir, ".claude/commands/.tmp-bto.md123456", "half")
	do(t, Remove, Config{}, dir)
	assert.NoDirExists(t, filepath.Join(dir, home))

	const firstWrite = ".claude/.tmp-bto-manifest.json123456"
	put(t, dir, firstWrite, "half")
	do(t, Remove, Config{}, dir)
	assert.NoFileExists(t, filepath.Join(dir, firstWrite))
}

func TestNothingOutsideTheProjectIsTouched(t *testing.T) {
	for _, name := range []string{home, ".claude/rules", manifestPath} {
		outside, dir := installed(t), t.TempDir()
		link(t, filepath.Join(outside, name), filepath.Join(dir, name))
		before, beforeOutside := tree(t, dir), tree(t, outside)
		for _, change := range []change{Init, Remove} {
			result, err := change(t.Context(), Config{Force: true}, dir)
			require.ErrorContains(t, err, name)
			assert.Equal(t, bto.Abort, result.Verdict)
		}
		assert.Equal(t, before, tree(t, dir))
		assert.Equal(t, beforeOutside, tree(t, outside))
	}
}

func TestForceReplacesASymlinkAndNotItsTarget(t *testing.T) {
	outside, dir := t.TempDir(), t.TempDir()
	put(t, outside, "mine.md", "mine")
	link(t, filepath.Join(outside, "mine.md"), filepath.Join(dir, command))
	do(t, Init, Config{Force: true}, dir)
	assert.Equal(t, "mine", tree(t, outside)["mine.md"])
	assert.Contains(t, tree(t, dir)[command], "description:")
}

func TestAFileInThePlaceOfAFolderIsRefusedFirst(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, ".claude/skills", "a file")
	before := tree(t, dir)
	_, err := Init(t.Context(), Config{Force: true}, dir)
	require.ErrorContains(t, err, ".claude/skills is a file")
	assert.Equal(t, before, tree(t, dir))
}

func TestDoctorParsesWhatIsInstalled(t *testing.T) {
	const header = "---\nname: x\ndescription: y\n---\n"
	for want, damage := range map[string][2]string{
		"frontmatter is never closed":  {skill, "---\ndescription: y\n\nText."},
		"not start on the first line":  {skill, "\n" + header + "Text."},
		"drops this frontmatter":       {command, "---\ndescription: \"a\" b\n---\nText."},
		"has no description":           {skill, "Text."},
		"has no name":                  {agent, "---\ndescription: y\n---\nText."},
		"no instructions":              {command, header},
		"code fence is never closed":   {command, "```\nText."},
		`link to "references/gone.md"`: {skill, header + "[a](references/gone.md) [b](https://example.com/x) [c](#c)"},
		"UTF-16":                       {command, "\xff\xfeT\x00"},
		"over the limit":               {command, strings.Repeat("x", 3<<20)},
	} {
		dir := installed(t)
		put(t, dir, damage[0], damage[1])
		result, err := Doctor(t.Context(), dir)
		require.NoError(t, err)
		assert.Equal(t, bto.Block, result.Verdict, want)
		require.Len(t, result.Findings, 2, "%s: that it was edited, and the fault", want)
		assert.Contains(t, result.Findings[1].Message, want)
		assert.Equal(t, damage[0], result.Findings[1].File)
	}
}

func TestDoctorsVerdict(t *testing.T) {
	verdict := func(dir string) bto.Verdict {
		result, err := Doctor(t.Context(), dir)
		require.NoError(t, err)
		return result.Verdict
	}
	dir := t.TempDir()
	assert.Equal(t, bto.Block, verdict(dir), "not installed")
	do(t, Init, version(older), dir)
	assert.Equal(t, bto.Warn, verdict(dir), "another version")
	do(t, Update, Config{}, dir)
	put(t, dir, command, "A sound edit.")
	assert.Equal(t, bto.Pass, verdict(dir))
	require.NoError(t, os.Remove(filepath.Join(dir, agent)))
	assert.Equal(t, bto.Block, verdict(dir), "a missing file")
}
