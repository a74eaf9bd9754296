// Package modeltest helps to test code that uses models, and adapters that
// provide them.
package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/btokit/btokit/bto/model"
)

// A Fake is a scripted model, written as a literal:
//
//	m := &modeltest.Fake{Name: "critic", Replies: []string{`{"score": 7}`}}
type Fake struct {
	// Name defaults to "fake".
	Name, Family string
	// Replies are given in the order of the calls. A call past the last is an error.
	Replies []string
	// Respond, if set, answers the calls that Replies does not.
	Respond func(model.Request) (model.Response, error)
	// Delay is how long each call takes.
	Delay time.Duration

	mu       sync.Mutex
	requests []model.Request
}

// Identity implements [model.Model].
func (f *Fake) Identity() model.Identity {
	return model.Identity{Name: cmp.Or(f.Name, "fake"), Family: f.Family}
}

// Complete implements [model.Model].
func (f *Fake) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	if err := ctx.Err(); err != nil {
		return model.Response{}, err
	}
	f.mu.Lock()
	call := len(f.requests)
	f.requests = append(f.requests, req)
	f.mu.Unlock()

	select {
	case <-ctx.Done():
		return model.Response{}, ctx.Err()
	case <-time.After(f.Delay):
	}
	switch {
	case call < len(f.Replies):
		return model.Response{Text: f.Replies[call], Finish: model.Stop, Usage: model.Usage{Calls: 1}}, nil
	case f.Respond != nil:
		resp, err := f.Respond(req)
		if err == nil {
			resp.Usage.Calls = 1
		}
		return resp, err
	}
	return model.Response{}, fmt.Errorf("%s has no reply for call %d", f.Identity().Name, call+1)
}

// Requests returns the requests so far, in order of arrival.
func (f *Fake) Requests() []model.Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests)
}
