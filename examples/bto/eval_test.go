//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestEval(t *testing.T) {
	// The judge passes any work that says "2 rows out".
	judge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		verdict := map[bool]string{true: "pass", false: "fail"}[strings.Contains(string(body), "2 rows out")]
		content, _ := json.Marshal(fmt.Sprintf(`{"reason": "by the count", "verdict": %q}`, verdict))
		_, _ = fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %s}}]}`, content)
	}))
	t.Cleanup(judge.Close)
	runScripts(t, "eval", func(env *testscript.Env) error {
		env.Setenv("OPENAI_BASE_URL", judge.URL)
		return nil
	})
}
