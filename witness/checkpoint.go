package witness

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// A Checkpoint is the state of a record at one moment. Kept where the record's
// writers cannot change it, or signed, it shows a cut tail and a chain that
// was computed anew.
type Checkpoint struct {
	Chain        Tip `json:"chain"`
	Attestations Tip `json:"attestations"`
	// SignedBy names the key whose signature [ParseCheckpoint] checked.
	SignedBy string `json:"signed_by,omitempty"`
}

// A Tip is the number of records in a file, and the seal over all of them.
type Tip struct {
	Size int    `json:"size"`
	Head string `json:"head"`
}

const (
	checkpointSchema = "btokit/witness-checkpoint/v1"
	checkpointLayout = checkpointSchema + "\nchain %d %s\nattestations %d %s\n"
)

// Head returns the checkpoint of the record in cfg.Dir. It refuses a record
// whose links or seals are broken, and does not read the recorded files.
func Head(ctx context.Context, cfg Config) (Checkpoint, error) {
	root, err := os.OpenRoot(cfg.dir())
	if err != nil {
		return Checkpoint{}, err
	}
	defer root.Close() //nolint:errcheck // holds no data
	s, err := readSnapshot(ctx, cfg, root)
	if err != nil {
		return Checkpoint{}, err
	}
	if err := errors.Join(s.nonEmpty(cfg), intact(s.chain, linkFault), intact(s.evaluations, evaluationFault)); err != nil {
		return Checkpoint{}, err
	}
	return Checkpoint{Chain: s.chain.tip(), Attestations: s.evaluations.tip()}, nil
}

func (l *ledger[T]) tip() Tip { return Tip{Size: len(l.entries), Head: l.head(len(l.entries))} }

// mismatch says why the ledger does not begin with what tip describes, or "".
func (l *ledger[T]) mismatch(tip Tip) string {
	switch {
	case tip.Size > len(l.entries):
		return fmt.Sprintf("%s has %d of the %d records in the checkpoint: its tail was cut off", l.file, len(l.entries), tip.Size)
	case tip.Size != 0 && (tip.Size < 0 || l.head(tip.Size) != tip.Head):
		return fmt.Sprintf("%s does not begin with the checkpoint's records: it was computed anew, or the checkpoint is another folder's", l.file)
	}
	return ""
}

// String returns the checkpoint as three lines of text, unsigned.
func (c Checkpoint) String() string {
	return fmt.Sprintf(checkpointLayout, c.Chain.Size, c.Chain.Head, c.Attestations.Size, c.Attestations.Head)
}

// Sign returns the checkpoint's text with a signature under it. secretKey
// comes from [GenerateKey].
func (c Checkpoint) Sign(secretKey string) (string, error) {
	signer, err := note.NewSigner(strings.TrimSpace(plain(secretKey)))
	if err != nil {
		return "", errors.New(`that is not a secret key: one begins with "PRIVATE+KEY+"`)
	}
	signed, err := note.Sign(&note.Note{Text: c.String()}, signer)
	return string(signed), err
}

// GenerateKey returns an Ed25519 key pair as text. name says whose it is, and
// holds no space and no plus sign.
func GenerateKey(name string) (secretKey, publicKey string, err error) {
	if secretKey, publicKey, err = note.GenerateKey(rand.Reader, name); err != nil {
		return "", "", err
	}
	if _, err := note.NewVerifier(publicKey); err != nil {
		return "", "", fmt.Errorf("%q cannot name a key: give a name without spaces and plus signs", name)
	}
	return secretKey, publicKey, nil
}

// ParseCheckpoint reads what [Checkpoint.String] or [Checkpoint.Sign] wrote.
// With a publicKey, it requires that key's signature. With none, it checks no
// signature and leaves SignedBy empty.
func ParseCheckpoint(text, publicKey string) (Checkpoint, error) {
	text = strings.TrimSpace(plain(text)) + "\n"
	if schema, _, _ := strings.Cut(text, "\n"); schema != checkpointSchema {
		if strings.HasPrefix(schema, strings.TrimSuffix(checkpointSchema, "1")) {
			return Checkpoint{}, fmt.Errorf("the checkpoint is %.60q, and this version reads %q; use a newer btokit", schema, checkpointSchema)
		}
		return Checkpoint{}, fmt.Errorf("that is not a checkpoint: one begins with %q", checkpointSchema)
	}
	var c Checkpoint
	body, _, _ := strings.Cut(strings.TrimSuffix(text, "\n"), "\n\n")
	_, err := fmt.Sscanf(body+"\n", checkpointLayout, &c.Chain.Size, &c.Chain.Head, &c.Attestations.Size, &c.Attestations.Head)
	if err != nil || c.String() != body+"\n" || !c.Chain.valid() || !c.Attestations.valid() {
		return Checkpoint{}, errors.New("the checkpoint is damaged; fetch it again from where it is kept")
	}
	if publicKey == "" {
		return c, nil
	}
	verifier, err := note.NewVerifier(strings.TrimSpace(plain(publicKey)))
	if err != nil {
		return Checkpoint{}, errors.New("that is not a public key: one reads NAME+HASH+KEY")
	}
	if signed, err := note.Open([]byte(text), note.VerifierList(verifier)); err != nil || signed.Text != c.String() {
		return Checkpoint{}, fmt.Errorf("the checkpoint does not bear a good signature by %s: it is unsigned, was changed, or was signed with another key", verifier.Name())
	}
	c.SignedBy = verifier.Name()
	return c, nil
}

func (t Tip) valid() bool { return t.Size >= 0 && isHash(t.Head) && (t.Size > 0 || t.Head == genesis) }

// plain undoes what saving a text on Windows does to it.
func plain(text string) string {
	data, _ := decoded(strings.NewReader(text)) // replaces what it cannot read
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}
