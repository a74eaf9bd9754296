package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The scripts talk to a server whose models give the score that ends their
// name, and which adds each call to the file "calls".
func TestJudge(t *testing.T) {
	runScripts(t, "judge", func(env *testscript.Env) error {
		var mu sync.Mutex
		var calls []byte
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var req struct{ Model string }
			_ = json.NewDecoder(r.Body).Decode(&req)
			mu.Lock()
			calls = fmt.Appendln(calls, req.Model)
			_ = os.WriteFile(filepath.Join(env.WorkDir, "calls"), calls, 0o600)
			mu.Unlock()
			reply, _ := json.Marshal(judgesReply(req.Model[strings.LastIndex(req.Model, "-")+1:]))
			_, _ = fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"content": %s}}], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}`, reply)
		}))
		env.Defer(server.Close)
		env.Setenv("OPENAI_BASE_URL", server.URL)
		return nil
	})
}

// judgesReply answers any of the judges' prompts.
func judgesReply(score string) string {
	var marks []string
	for name := range strings.FieldsSeq("clarity completeness actionability quality anti-patterns methodology depth correctness usability robustness") {
		marks = append(marks, fmt.Sprintf(`%q: {"reason": "red \u001b[31m text", "score": %s}`, name, score))
	}
	return fmt.Sprintf(`{"dimensions": {%s}, "score_a": %s, "score_b": 1}`, strings.Join(marks, ","), score)
}
