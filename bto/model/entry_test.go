package model

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzDecodeEntry(f *testing.F) {
	f.Add(`{"schema":"btokit/model-cache/v1","key":"k","response":{"text":"ok"}}`)
	f.Add(`{"schema":"btokit/model-cache/v1","key":"k","response":null}`)
	f.Add(`{"schema":"btokit/model-cache/v2"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decodeEntry(text, "k"); err == nil {
			_, err = decodeEntry(text, "other")
			require.Error(t, err, "one entry answers two keys")
		}
	})
}
