package kube

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"ferry.kube/internal/retry"
)

// maxBrokenConnections is how many connections in a row may break under one request.
const maxBrokenConnections = 3

// brokenConnectionRetrier sends a request again on a new connection if the last one broke, as when a load balancer
// drops it. That is only for requests that change nothing: a read, and the handshake of SPDY, which starts no command.
type brokenConnectionRetrier struct {
	next      http.RoundTripper
	closeIdle func()
}

func (r brokenConnectionRetrier) RoundTrip(request *http.Request) (*http.Response, error) {
	upgrade := request.Header.Get("Upgrade")
	isRead := request.Method == http.MethodGet && upgrade == "" && !isWatch(request)
	if !isRead && upgrade != "SPDY/3.1" {
		return r.next.RoundTrip(request)
	}
	ctx := request.Context()
	policy := retry.Policy{IsTransient: isBrokenConnection, MaxAttempts: maxBrokenConnections}
	var response *http.Response
	isRetry := false
	err := policy.Do(ctx, func() (err error) {
		if isRetry {
			r.closeIdle() // the other connections may have been dropped too
		}
		isRetry = true
		response, err = r.next.RoundTrip(request) //nolint:bodyclose // it is returned
		if err != nil || !isRead {
			return err
		}
		return bufferBody(response)
	})
	switch {
	case err == nil:
		return response, nil
	case isBrokenConnection(err) && ctx.Err() == nil:
		return nil, fmt.Errorf("%d connections to %s broke in a row: %w; check the address, the proxy and the network",
			maxBrokenConnections, request.URL.Host, err)
	default:
		return nil, err
	}
}

// bufferBody reads the whole body, so that a connection which breaks within it fails the request.
func bufferBody(response *http.Response) error {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

// unauthorizedRetrier sends a request once more after a 401, for credentials that expire. By then client-go has run
// the credential plugin again. A connection keeps its certificate, so the new one needs a new connection.
type unauthorizedRetrier struct {
	next      http.RoundTripper
	closeIdle func()
}

func (r unauthorizedRetrier) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	_ = response.Body.Close()
	r.closeIdle()
	again := request.Clone(request.Context())
	if request.GetBody != nil {
		again.Body, _ = request.GetBody() // it is in memory
	}
	return r.next.RoundTrip(again)
}
