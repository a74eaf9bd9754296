package report

import (
	"bufio"
	"fmt"
	"io"
)

// Format is a way to write a [Document].
type Format string

// The formats.
const (
	Text Format = "text" // for a terminal
)

// Options choose how a document is written. The zero value is plain text.
type Options struct {
	Format Format
	// Color adds terminal colours to Text.
	Color bool
}

// Write writes doc to w.
func Write(w io.Writer, doc Document, opts Options) error {
	// A bufio.Writer keeps its first error for Flush, so the writers check none.
	out := bufio.NewWriterSize(w, 64<<10)
	switch opts.Format {
	case Text, "":
		writeText(out, doc, opts.Color)
	default:
		return fmt.Errorf("unknown format %q", opts.Format)
	}
	return out.Flush()
}
