package report

import (
	"fmt"
	"io"
)

// Format is a way to write a [Document].
type Format string

// The formats.
const (
	Text Format = "text"
)

// Options choose how a document is written. The zero value is plain text.
type Options struct {
	Format Format
	// Color adds terminal colours to Text.
	Color bool
}

// Write writes doc to w.
func Write(w io.Writer, doc Document, opts Options) error {
	if opts.Format != "" && opts.Format != Text {
		return fmt.Errorf("unknown format %q", opts.Format)
	}
	_, err := fmt.Fprintf(w, "%+v\n", doc)
	return err
}
