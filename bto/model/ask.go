package model

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrBadReply is wrapped by the error for a reply that could not be used.
var ErrBadReply = errors.New("unusable reply")

// Ask sends req and decodes the JSON object in the reply into a T, which
// check may reject. Prose or a code fence around the object is ignored. A
// reply that is cut off, ambiguous or rejected gets one repair try and is then
// an error that wraps [ErrBadReply]: there is no default answer. The usage is
// that of all calls made, error or not.
func Ask[T any](ctx context.Context, m Model, req Request, check func(T) error) (T, Usage, error) {
	var (
		none  T
		usage Usage
	)
	for repaired := false; ; repaired = true {
		resp, err := m.Complete(ctx, req)
		if err == nil && resp.Usage.Calls+resp.Usage.Cached == 0 {
			resp.Usage.Calls = 1
		}
		if usage = usage.Add(resp.Usage); err != nil {
			return none, usage, err
		}
		answer, err := decodeReply(resp, check)
		if err == nil {
			return answer, usage, nil
		}
		if repaired || resp.Finish == Refused {
			return none, usage, fmt.Errorf("%w from %s: %w", ErrBadReply, m.Identity().Name, err)
		}
		said := resp.Text
		if strings.TrimSpace(said) == "" {
			said = "(no reply)" // services reject an empty turn
		}
		req.Messages = append(slices.Clip(req.Messages),
			Message{Role: Assistant, Text: said},
			Message{Role: User, Text: fmt.Sprintf("That reply could not be used: %v. Answer again, briefly, with one JSON object and nothing else.", err)},
		)
	}
}

// maxObjectStarts keeps the search for JSON linear in a reply full of braces.
const maxObjectStarts = 32

func decodeReply[T any](resp Response, check func(T) error) (T, error) {
	var none, answer T
	switch {
	case resp.Finish == CutOff:
		return none, errors.New("it was cut off at the token limit")
	case resp.Finish == Refused:
		return none, errors.New("the model refused to answer")
	case strings.TrimSpace(resp.Text) == "":
		return none, errors.New("it is empty")
	}
	rest := resp.Text
	if thought, ok := strings.CutPrefix(strings.TrimSpace(rest), "<think>"); ok {
		_, rest, _ = strings.Cut(thought, "</think>")
	}
	var accepted []byte
	var rejection error
	for range maxObjectStarts {
		start := strings.IndexByte(rest, '{')
		if start < 0 {
			break
		}
		object, length, err := firstObject(rest[start:])
		rest = rest[start+length:]
		var candidate T
		if err == nil {
			err = json.Unmarshal(object, &candidate)
		}
		if err == nil && check != nil {
			err = check(candidate)
		}
		if err != nil {
			if rejection == nil || object != nil {
				rejection = err
			}
			continue
		}
		// A second answer may be one quoted from the text under review.
		canonical, _ := json.Marshal(candidate)
		if accepted != nil && !slices.Equal(accepted, canonical) {
			return none, errors.New("it holds two different answers")
		}
		answer, accepted = candidate, canonical
	}
	switch {
	case accepted != nil:
		return answer, nil
	case rejection != nil:
		return none, rejection
	}
	return none, errors.New("it holds no JSON object")
}

// firstObject reads the object that opens text. If that is malformed, length
// covers what was read, so that a fragment of it is never taken for an answer.
func firstObject(text string) (object json.RawMessage, length int, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if err = decoder.Decode(&object); err == nil {
		return object, int(decoder.InputOffset()), nil
	}
	length = len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		length = min(max(int(syntax.Offset)-1, 1), len(text))
	}
	return nil, length, fmt.Errorf("its JSON is malformed or unfinished (%w)", err)
}

// Quote returns text as data for a prompt. The boundary around it is made
// from its hash, so the text cannot close it. label says what the text is.
func Quote(label, text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("<data-%x label=%q>\n%s\n</data-%[1]x>", sum[:8], label, text)
}
