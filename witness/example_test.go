package witness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/btokit/btokit/witness"
)

func Example() {
	dir, _ := os.MkdirTemp("", "witness")
	defer os.RemoveAll(dir) //nolint:errcheck // a scratch folder
	write := func(text string) { _ = os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600) }
	write("hello\n")
	ctx := context.Background()

	cfg := witness.Config{Dir: dir}
	if _, err := witness.Add(ctx, cfg, "build", "SKILL.md"); err != nil {
		log.Print(err)
		return
	}
	write("edited\n")
	result, err := witness.Verify(ctx, cfg)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Verdict, result.Reason)
	// Output: BLOCK record 0 (SKILL.md): the file has changed; restore it, or add it again if the edit is meant
}
