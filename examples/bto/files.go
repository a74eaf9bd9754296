package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/btokit/btokit/bto"
)

// readNamedFile reads a small file that a flag names.
func readNamedFile(name string) (string, error) { return readUpTo(2, name) }

// readUpTo holds a file to a limit that no setting raises.
func readUpTo(mebibytes int64, name string) (string, error) {
	text, err := bto.Limits{FileBytes: mebibytes << 20}.ReadFile(os.DirFS(filepath.Dir(name)), filepath.Base(name))
	if _, tooLarge := errors.AsType[*bto.LimitError](err); tooLarge {
		return "", fmt.Errorf("%s: over the limit of %d MiB", name, mebibytes)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	return text, nil
}
