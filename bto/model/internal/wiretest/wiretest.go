// Package wiretest is a scripted server for the tests of the HTTP adapters.
package wiretest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A Server records requests.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// A Request is what a [Server] received.
type Request struct {
	Path, Body string
	Header     http.Header
}

// Start serves reply until the test ends. rejections are pairs: a request whose
// body holds the first is turned away with status 400 and the second.
func Start(t *testing.T, reply string, rejections ...[2]string) *Server {
	t.Helper()
	s := new(Server)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, Request{r.URL.RequestURI(), string(body), r.Header})
		for _, rejection := range rejections {
			if strings.Contains(string(body), rejection[0]) {
				http.Error(w, rejection[1], http.StatusBadRequest)
				return
			}
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Last returns the latest request, and how many there have been.
func (s *Server) Last() (Request, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1], len(s.requests)
}

// A Reply answers every request of an HTTP client, with no server.
type Reply string

// RoundTrip implements [http.RoundTripper].
func (r Reply) RoundTrip(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(r))), Request: req}, req.Body.Close()
}
