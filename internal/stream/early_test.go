package stream

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// numberingAPI answers each handshake with its number as the status.
type numberingAPI struct {
	calls  int
	closed bool
}

func (a *numberingAPI) Close() error {
	a.closed = true
	return nil
}

func (a *numberingAPI) Exec(context.Context, string, string, url.Values, string, http.Header) (*http.Response, error) {
	a.calls++
	return &http.Response{StatusCode: a.calls, Body: struct {
		io.Reader
		io.Closer
	}{nil, a}}, nil
}

func TestOnlyAFreshAndEqualRequestTakesTheEarlyHandshake(t *testing.T) {
	long := strings.Repeat("x", smallRequestSize)
	for _, c := range []struct {
		name, early, later, method string
		age                        time.Duration
		want                       string // the answers to two requests, and whether Close has dropped one
	}{
		{"the same", "true", "true", http.MethodPost, -time.Hour, "[1 2] false"},
		{"another command", "true", "false", http.MethodPost, -time.Hour, "[2 3] true"},
		{"a WebSocket", "true", "true", http.MethodGet, -time.Hour, "[2 3] true"},
		{"too late", "true", "true", http.MethodPost, maxEarlyAge, "[2 3] true"},
		{"a large request", long, long, http.MethodPost, -time.Hour, "[1 2] false"},
	} {
		api := &numberingAPI{}
		h := StartEarlyHandshake(t.Context(), api, "n", "p", []string{c.early})
		<-h.done
		h.doneAt = h.doneAt.Add(-c.age)
		query := execQuery([]string{c.later}, false)
		query.Set("container", "main")
		var answers []int
		for range 2 {
			response, _ := h.Exec(t.Context(), "n", "p", query, c.method, nil) //nolint:bodyclose // Close is on trial
			answers = append(answers, response.StatusCode)
		}
		h.Close()
		if got := fmt.Sprint(answers, api.closed); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
