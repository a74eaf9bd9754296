package check

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the name that word is likely a misspelling of, or "".
func nearest(word string, names []string) string {
	bare := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r == '-' || r == '_' || r == ' ' {
				return -1
			}
			return r
		}, strings.ToLower(s))
	}
	word = bare(word)
	best, allowed := "", min(len(word)/3, 2)
	for _, name := range names {
		candidate := bare(name)
		if len(word) > len(candidate)+allowed {
			continue
		}
		distance := levenshtein.ComputeDistance(word, candidate)
		if distance == 2 && isTransposition(word, candidate) {
			distance = 1
		}
		if distance <= allowed {
			best, allowed = name, distance-1
		}
	}
	return best
}

func isTransposition(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

func suggestion(word string, names []string) string {
	if name := nearest(word, names); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ": use one of " + strings.Join(names, ", ")
}
