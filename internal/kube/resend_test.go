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

	corev1 "k8s.io/api/core/v1"
)

func TestOnlyWhatChangesNothingIsRepeatedAfterABreak(t *testing.T) {
	read := func(c *Client) error { return errorOf(c.Node(t.Context(), "n")) }
	node := &corev1.Node{}
	node.Name = "n"
	write := func(c *Client) error { return c.SetUnschedulable(t.Context(), node, true, "") }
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
		host := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) > c.breaks {
				_, _ = io.WriteString(w, nodeJSON)
				return
			}
			if c.midway {
				_, _ = io.WriteString(w, nodeJSON[:9])
				_ = http.NewResponseController(w).Flush()
			}
			panic(http.ErrAbortHandler)
		})
		err := c.call(connectTo(t, Config{Token: "token", Server: host}))
		isExpected := err == nil
		if c.failure != "" {
			isExpected = err != nil && strings.Contains(err.Error(), c.failure)
		}
		if !isExpected || requests.Load() != c.requests {
			t.Errorf("%s: got %v after %d requests", name, err, requests.Load())
		}
	}
}

func TestAResponseThatStopsHalfwayTimesOut(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	base := &baseTransport{
		pooled:          &http.Transport{},
		responseTimeout: time.Second,
		observer:        Observer{Log: hclog.NewNullLogger()},
	}
	client := http.Client{Transport: brokenConnectionRetrier{next: base}}
	_, err := client.Get(host) //nolint:bodyclose // there is none
	if err == nil || !strings.Contains(err.Error(), "no answer from") {
		t.Errorf("got %v", err)
	}
}

func TestACanceledCallSaysWhy(t *testing.T) {
	client := connectTo(t, Config{Token: "token", Server: serve(t, http.NotFound)})
	ctx, stop := context.WithCancelCause(t.Context())
	stop(io.ErrNoProgress)
	if _, err := client.Node(ctx, "n"); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
}
