// Package digest names content, so that a stored run is reused only for the
// very same inputs.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
)

// Of returns a hash of the types and the JSON of values, which must marshal.
func Of(values ...any) string {
	sum := sha256.New()
	for _, v := range values {
		_, _ = fmt.Fprintf(sum, "%T", v)
		if err := json.NewEncoder(sum).Encode(v); err != nil {
			// A number such as NaN has no JSON, and must still count.
			_, _ = fmt.Fprintf(sum, "%#v", v)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Stream returns a hash of a file that was just opened, and closes it.
func Stream(f io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)[:16]), err
}
