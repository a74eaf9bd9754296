// Package journal keeps finished work in a file of JSON lines, so that a run
// that is killed loses none of it.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	format = "btokit/eval-journal/"
	schema = format + "v1"
)

// An entry is one line. Each names its version, so that lines are only ever
// appended, and two writers need no lock.
type entry struct {
	Schema string          `json:"schema"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
}

// A Journal is safe for concurrent use. A nil one keeps nothing, and neither
// does the empty key.
type Journal struct {
	stored map[string]json.RawMessage

	mu   sync.Mutex
	file *os.File
}

// Open reads the journal at name, and creates it if need be. With restart, it
// discards what is there.
func Open(name string, restart bool) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return nil, err
	}
	if restart {
		_ = os.Remove(name)
	}
	content, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j := new(Journal)
	if j.stored, err = parse(content); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if j.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		if _, err := j.file.WriteString("\n"); err != nil {
			return nil, errors.Join(err, j.Close())
		}
	}
	return j, nil
}

// parse passes over a line that a kill tore: its work is done again.
func parse(content []byte) (map[string]json.RawMessage, error) {
	stored := map[string]json.RawMessage{}
	for line := range bytes.Lines(content) {
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case err == nil && e.Schema == schema && e.Key != "":
			stored[e.Key] = e.Value
		case e.Schema != schema && strings.HasPrefix(e.Schema, format):
			return nil, fmt.Errorf("it is a %s, and this version reads %s; upgrade, or start afresh", e.Schema, schema)
		}
	}
	return stored, nil
}

// Get decodes into value what was stored under key before the journal was opened.
func (j *Journal) Get(key string, value any) bool {
	return j != nil && json.Unmarshal(j.stored[key], value) == nil
}

// Put appends value in a single write.
func (j *Journal) Put(key string, value any) error {
	if j == nil || key == "" {
		return nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	line, err := json.Marshal(entry{Schema: schema, Key: key, Value: encoded})
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	_, err = j.file.Write(append(line, '\n'))
	return err
}

// Close keeps the journal for a later run.
func (j *Journal) Close() error {
	if j == nil {
		return nil
	}
	return j.file.Close()
}

// Remove closes the journal and deletes it.
func (j *Journal) Remove() error {
	if j == nil {
		return nil
	}
	_ = j.Close()
	if err := os.Remove(j.file.Name()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
