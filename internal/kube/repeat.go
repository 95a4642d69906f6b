package kube

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// tries is how many connections in a row may break under one request.
const tries = 3

// repeating sends a request again on a new connection if the last one broke, as when a load balancer drops
// it. That is only for requests that change nothing: a read, and the handshake of SPDY, which starts no command.
type repeating struct {
	next      http.RoundTripper
	closeIdle func() // the other connections may have been dropped too
}

func (r repeating) RoundTrip(request *http.Request) (*http.Response, error) {
	upgrade := request.Header.Get("Upgrade")
	isRead := request.Method == http.MethodGet && upgrade == "" && !isWatch(request)
	if !isRead && upgrade != "SPDY/3.1" {
		return r.next.RoundTrip(request)
	}
	for try := 1; ; try++ {
		response, err := r.next.RoundTrip(request)
		if err == nil && isRead {
			err = readAhead(response)
		}
		switch {
		case err == nil:
			return response, nil
		case !broke(err) || request.Context().Err() != nil:
			return nil, err
		case try == tries:
			return nil, fmt.Errorf("%d connections to %s broke in a row: %w; check the address, the proxy and the network", tries, request.URL.Host, err)
		}
		r.closeIdle()
	}
}

// readAhead makes a break within the body one of the request.
func readAhead(response *http.Response) error {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

func broke(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) ||
		errors.Is(err, net.ErrClosed) || // by client-go, for a new certificate
		strings.Contains(err.Error(), "server closed idle connection") // net/http does not export that one
}

// renewing sends a request once more after a 401, for credentials that expire. By then client-go has run the
// credential plugin again. A connection keeps its certificate, so the new one needs a new connection.
type renewing struct {
	next      http.RoundTripper
	closeIdle func()
}

func (r renewing) RoundTrip(request *http.Request) (*http.Response, error) {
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
