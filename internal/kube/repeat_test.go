package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestOnlyWhatChangesNothingIsRepeatedAfterABreak(t *testing.T) {
	read := func(c *Client) error { _, err := c.Node(t.Context(), "n"); return err }
	write := func(c *Client) error { return c.SetUnschedulable(t.Context(), "n", true) }
	spdy := func(c *Client) error {
		response, err := c.Exec(t.Context(), "n", "p", nil, http.MethodPost, http.Header{"Upgrade": {"SPDY/3.1"}})
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	for name, c := range map[string]struct {
		call             func(*Client) error
		midway           bool
		breaks, requests int32
		failure          string
	}{
		"a read":                {call: read, breaks: 2, requests: 3},
		"a read, in its body":   {call: read, midway: true, breaks: 1, requests: 2},
		"a read, without end":   {call: read, breaks: 99, requests: 3, failure: "3 connections to 127.0.0.1"},
		"the handshake of SPDY": {call: spdy, breaks: 1, requests: 2},
		"a write":               {call: write, breaks: 1, requests: 1, failure: "EOF"},
	} {
		var requests atomic.Int32
		client, _ := connectTo(t, Connection{APIKey: "token", Host: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) > c.breaks {
				_, _ = io.WriteString(w, aNode)
				return
			}
			if c.midway {
				_, _ = io.WriteString(w, aNode[:9])
				_ = http.NewResponseController(w).Flush()
			}
			panic(http.ErrAbortHandler)
		})}, nil)
		err := c.call(client)
		if requests.Load() != c.requests || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s: got %v after %d requests", name, err, requests.Load())
		}
	}
}

func TestAnAnswerThatStopsHalfwayEnds(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	client := http.Client{Transport: repeating{next: &wire{pooled: &http.Transport{}, patience: time.Second, report: Reporter{Log: hclog.NewNullLogger()}}}}
	if _, err := client.Get(host); err == nil || !strings.Contains(err.Error(), "no answer from") { //nolint:bodyclose // there is none
		t.Errorf("got %v", err)
	}
}

func TestACallOfAStoppedTaskSaysWhy(t *testing.T) {
	client, _ := connectTo(t, Connection{APIKey: "token", Host: serve(t, http.NotFound)}, nil)
	ctx, stop := context.WithCancelCause(t.Context())
	stop(io.ErrNoProgress)
	if _, err := client.Node(ctx, "n"); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
}
