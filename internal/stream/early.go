package stream

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"sync/atomic"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// maxEarlyAge is how long an early answer is of use. Nothing pings its connection, so a proxy may close that while the
// read of the pod is retried.
const maxEarlyAge = time.Second

// EarlyHandshake is a SPDY handshake that is made while the pod is still being read, which saves a round trip. It names
// no container, so the API server accepts it only for a pod that has one. It starts nothing until an Exec takes it over
// and opens the channels.
type EarlyHandshake struct {
	api   API
	query url.Values

	cancel   context.CancelFunc
	done     chan struct{}
	response *http.Response
	err      error
	doneAt   time.Time
	isTaken  atomic.Bool
}

// StartEarlyHandshake is for a command without input. The caller must call Close.
func StartEarlyHandshake(ctx context.Context, api API, namespace, pod string, argv []string) *EarlyHandshake {
	h := &EarlyHandshake{api: api, query: execQuery(argv, false), done: make(chan struct{})}
	ctx, h.cancel = context.WithCancel(ctx)
	go func() {
		defer utilruntime.HandleCrash()
		defer close(h.done)
		defer func() { h.doneAt = time.Now() }()
		if len(h.query.Encode()) > smallRequestSize { // Exec knows what to do with a request that may be too large.
			return
		}
		method, header := spdyV4.upgradeRequest()
		h.response, h.err = api.Exec(ctx, namespace, pod, h.query, method, header) //nolint:bodyclose // see Close
	}()
	return h
}

// Exec implements API, for the pod's only container. The first request that is like the early one gets its answer.
func (h *EarlyHandshake) Exec(
	ctx context.Context, namespace, pod string, query url.Values, method string, header http.Header,
) (*http.Response, error) {
	unnamed := maps.Clone(query)
	unnamed.Del("container")
	if method == http.MethodPost && reflect.DeepEqual(unnamed, h.query) && h.take() {
		return h.response, h.err
	}
	return h.api.Exec(ctx, namespace, pod, query, method, header)
}

// take waits for the answer, and reports whether the caller now owns it.
func (h *EarlyHandshake) take() bool {
	<-h.done
	isAnswered := h.response != nil || h.err != nil
	return isAnswered && time.Since(h.doneAt) < maxEarlyAge && !h.isTaken.Swap(true)
}

// Close drops the handshake, unless it was taken over.
func (h *EarlyHandshake) Close() {
	h.cancel()
	<-h.done
	if h.response != nil && !h.isTaken.Swap(true) {
		_ = h.response.Body.Close()
	}
}
