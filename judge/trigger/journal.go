package trigger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/btokit/btokit/bto"
	"github.com/btokit/btokit/bto/model"
)

const journalVersion = 1

// A journal is a file of finished runs, one to a line. Its name is a hash of
// all that decides a run but the query, so nothing stale is ever found in it.
// The nil journal keeps nothing.
type journal struct {
	path string
	held map[runKey]outcome
}

type runKey struct {
	Query  string `json:"query"`
	Repeat int    `json:"repeat"`
}

type journalEntry struct {
	Version int `json:"version"`
	runKey
	outcome
}

func openJournal(ctx context.Context, cfg Config, skills []*bto.Artifact) (*journal, error) {
	if cfg.Journal == "" || model.IsFresh(ctx) {
		return nil, nil
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(cfg.Agent.Identity())
	_, _ = fmt.Fprintln(sum, cfg.MaxTurns)
	for _, a := range skills {
		hash, err := a.Hash()
		if err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintf(sum, "%s %q %s\n", a.Kind, a.Name(), hash)
	}
	j := &journal{path: filepath.Join(cfg.Journal, fmt.Sprintf("%x.jsonl", sum.Sum(nil)[:12]))}
	if cfg.Restart {
		j.discard()
	}
	err := os.MkdirAll(cfg.Journal, 0o750)
	var stored []byte
	if err == nil {
		stored, err = os.ReadFile(j.path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot use the journal: %w; name another folder for it, or none", err)
	}
	if j.held, err = parseJournal(string(stored)); err != nil {
		return nil, fmt.Errorf("%s: %w", j.path, err)
	}
	return j, nil
}

func parseJournal(text string) (map[runKey]outcome, error) {
	held := map[runKey]outcome{}
	for line := range strings.Lines(text) {
		var entry journalEntry
		err := json.Unmarshal([]byte(line), &entry)
		if entry.Version > journalVersion {
			return nil, fmt.Errorf("it is a journal of version %d, and this program reads version %d; upgrade, or delete it", entry.Version, journalVersion)
		}
		if err == nil && entry.Version == journalVersion { // a kill may have torn a line
			held[entry.runKey] = entry.outcome
		}
	}
	return held, nil
}

func (j *journal) lookup(query string, repeat int) outcome {
	if j == nil {
		return outcome{}
	}
	return j.held[runKey{query, repeat}]
}

func (j *journal) record(query string, repeat int, run outcome) error {
	if j == nil {
		return nil
	}
	line, err := json.Marshal(journalEntry{journalVersion, runKey{query, repeat}, run})
	if err != nil {
		return err
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The line end comes first, to part this entry from a torn one.
	_, err = f.Write(append([]byte("\n"), line...))
	return errors.Join(err, f.Close())
}

// discard makes the next call take new samples.
func (j *journal) discard() {
	if j != nil {
		_ = os.Remove(j.path)
	}
}
