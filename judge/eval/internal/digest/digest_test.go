package digest_test

import (
	"io/fs"
	"math"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/btokit/btokit/judge/eval/internal/digest"
)

func TestDifferentContentHasDifferentNames(t *testing.T) {
	type word string
	assert.Equal(t, digest.Of("a", new(1)), digest.Of("a", new(1)))
	assert.NotEqual(t, digest.Of("a", "bc"), digest.Of("ab", "c"))
	assert.NotEqual(t, digest.Of("a"), digest.Of(word("a")))
	assert.NotEqual(t, digest.Of(math.NaN()), digest.Of(math.Inf(1)))

	files := fstest.MapFS{"a": {Data: []byte("1")}, "b": {Data: []byte("2")}}
	a, _ := digest.Stream(files.Open("a"))
	b, _ := digest.Stream(files.Open("b"))
	assert.NotEqual(t, a, b)
	_, err := digest.Stream(files.Open("c"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
