package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/judge/eval/grade"
)

// A jsonCase is one entry of evals.json. skill-creator says "expectations"
// where the Agent Skills guide says "assertions".
type jsonCase struct {
	ID             json.RawMessage   `json:"id"`
	Name           string            `json:"name"`
	EvalName       string            `json:"eval_name"`
	Prompt         string            `json:"prompt"`
	ExpectedOutput string            `json:"expected_output"`
	Files          []string          `json:"files"`
	Tags           []string          `json:"tags"`
	Expectations   []json.RawMessage `json:"expectations"`
	Assertions     []json.RawMessage `json:"assertions"`
}

var jsonCaseKeys = []string{"id", "name", "eval_name", "description", "prompt", "expected_output", "files", "tags", "expectations", "assertions"}

func (l *loader) readEvalsFile(src bto.Source) error {
	text, err := l.read(src)
	if err != nil {
		return err
	}
	var suite struct {
		Evals []json.RawMessage `json:"evals"`
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		err = decodeJSON(text, &suite.Evals)
	} else if err = decodeJSON(text, &suite); err == nil && suite.Evals == nil {
		err = errors.New(`it has no "evals" list`)
	}
	if err != nil {
		return restate(src, err)
	}
	for i, raw := range suite.Evals {
		l.cases = append(l.cases, l.readJSONCase(src, raw, i+1))
	}
	return nil
}

func (l *loader) readJSONCase(src bto.Source, raw json.RawMessage, number int) Case {
	var entry jsonCase
	err := decodeJSON(string(raw), &entry)
	id := strings.Trim(string(entry.ID), `"`)
	if id == "" || id == "null" {
		id = strconv.Itoa(number)
	}
	c := Case{Name: cmp.Or(entry.Name, entry.EvalName, id), Prompt: entry.Prompt, Tags: entry.Tags, definition: l.fromHome(src)}
	if c.Name != id {
		c.Tags = append(c.Tags, id)
	}
	if err != nil {
		c.problemf("%s: %v", src, err)
		return c
	}
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(raw, &keys)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(jsonCaseKeys, key) {
			c.warnf("%s: the key %q is not used", src, key)
		}
	}
	if strings.TrimSpace(c.Prompt) == "" {
		c.problemf(`%s: it has no "prompt"`, src)
	}
	entry.addChecks(&c, src)
	if c.Files, err = l.inputs(src, entry); err != nil {
		c.problemf("%v", err)
	}
	return c
}

func (entry jsonCase) addChecks(c *Case, src bto.Source) {
	for _, raw := range slices.Concat(entry.Expectations, entry.Assertions) {
		var assertion struct{ Text, Description string }
		if json.Unmarshal(raw, &assertion.Text) != nil {
			_ = json.Unmarshal(raw, &assertion)
		}
		text := strings.TrimSpace(cmp.Or(assertion.Text, assertion.Description))
		if text == "" {
			c.problemf("%s: the assertion %s is not a sentence", src, clip(string(raw), 80))
		} else if !slices.ContainsFunc(c.Checks, func(other Check) bool { return other.Name == text }) {
			c.Checks = append(c.Checks, Check{Name: text, Grader: grade.Rubric{Criteria: text, Focus: grade.Work}})
		}
	}
	switch {
	case len(c.Checks) > 0:
	case strings.TrimSpace(entry.ExpectedOutput) != "":
		c.Checks = []Check{{Name: "expected output", Grader: grade.Rubric{Criteria: entry.ExpectedOutput, Focus: grade.Work}}}
	default:
		c.problemf(`%s: there is nothing to grade; add "assertions" or an "expected_output"`, src)
	}
}

// inputs reads the files of an entry, and places them. Their own paths would
// tell the agent of a test, so each goes where the prompt speaks of it, or else
// loses the folders that all of them share.
func (l *loader) inputs(suite bto.Source, entry jsonCase) ([]File, error) {
	var files []File
	for _, name := range entry.Files {
		name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
		src := l.home.Join(name)
		if beside := suite.Join("../" + strings.TrimPrefix(name, evalsFolder+"/")); exists(beside) && (src.FS == nil || !exists(src)) {
			src = beside
		} else if src.FS == nil {
			return nil, restate(beside, fs.ErrNotExist)
		}
		if within(src.Path, suite.Path) {
			return nil, fmt.Errorf("%s: the input %q would show the agent its assertions", suite, name)
		}
		var err error
		if files, err = l.collect(files, src, neutralName(name), 0); err != nil {
			return nil, err
		}
	}
	shared := sharedFolder(entry.Files)
	namesakes := map[string]int{}
	for _, f := range files {
		namesakes[path.Base(f.Name)]++
	}
	taken := map[string]bool{}
	for i, f := range files {
		name := cmp.Or(spokenOf(entry.Prompt, f.Name, namesakes[path.Base(f.Name)] == 1), strings.TrimPrefix(f.Name, shared))
		if taken[name] {
			return nil, fmt.Errorf("%s: two inputs would both be %s; list each once, under a name of its own", suite, name)
		}
		files[i].Name, taken[name] = name, true
	}
	return files, nil
}

// neutralName drops the leading folders of a path that lead out of the skill
// or speak of evals.
func neutralName(name string) string {
	name = strings.TrimPrefix(path.Join("/", strings.ReplaceAll(name, `\`, "/")), "/")
	for _, folder := range []string{evalsFolder, "files"} {
		if within(folder, name) {
			name = strings.TrimPrefix(name[len(folder):], "/")
		}
	}
	return name
}

// sharedFolder returns the folders that all the names begin with, slash included.
func sharedFolder(names []string) string {
	shared := ""
	for i, name := range names {
		dir, _ := path.Split(neutralName(name))
		if i == 0 {
			shared = dir
		}
		for !strings.HasPrefix(dir, shared) {
			shared, _ = path.Split(strings.TrimSuffix(shared, "/"))
		}
	}
	return shared
}

var pathInProse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_.~:/-]*/[\pL\pN_.-]*[\pL\pN_]`) })

// spokenOf returns the relative path by which prompt names a file, or "". Only
// a file with a unique base name can be known by that alone.
func spokenOf(prompt, name string, unique bool) string {
	best := ""
	for _, spoken := range pathInProse().FindAllString(prompt, -1) {
		spoken = path.Clean(spoken)
		if path.Base(spoken) != path.Base(name) || !fs.ValidPath(spoken) || strings.ContainsAny(spoken, "~:") {
			continue
		}
		if strings.HasSuffix("/"+spoken, "/"+name) {
			return spoken
		}
		if unique {
			best = cmp.Or(best, spoken)
		}
	}
	return best
}

// decodeJSON words its errors for the author of the file.
func decodeJSON[T any](text string, into *T) error {
	err := json.Unmarshal([]byte(text), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON on line %d: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
	}
	return err
}
