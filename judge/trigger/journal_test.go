package trigger

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzJournalSurvivesATornLine(f *testing.F) {
	const entry = `{"version":1,"query":"q","repeat":1,"judged":true,"loaded":["a"]}`
	f.Add(entry[:30])
	f.Add(`{"version":1,"loaded":7}`)
	f.Fuzz(func(t *testing.T, torn string) {
		held, err := parseJournal(torn + "\n" + entry)
		if err != nil {
			require.ErrorContains(t, err, "version")
			return
		}
		require.Equal(t, outcome{Judged: true, Loaded: []string{"a"}}, held[runKey{"q", 1}])
	})
}
