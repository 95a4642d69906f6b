package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"ferry.kube/internal/kube"
)

const (
	// MaxRequestSize is the API server's limit for the URL and the headers of a request. The command is in the URL.
	MaxRequestSize = 1 << 20
	// requestSizeSlack is how far the buffers of the server's net/http may let a request pass that limit.
	requestSizeSlack = 8 << 10
	// smallRequestSize passes every proxy. If such a request is too large, its headers are, as with a long token.
	smallRequestSize = 4 << 10
)

// With these codes a server refuses a request that it has not read to its end, and so has not passed on.
var tooLargeCodes = []int{
	http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge,
}

// handshake returns the upgraded connection.
func (e Exec) handshake(ctx context.Context, p *protocol, query url.Values) (io.ReadWriteCloser, error) {
	size := len(query.Encode())
	if size > MaxRequestSize+requestSizeSlack {
		// The server would close the connection under the rest of the request, and its answer could be lost.
		return nil, &NotStartedError{&TooLargeError{Size: size}}
	}
	method, header := p.upgradeRequest()
	response, err := e.API.Exec(ctx, e.Namespace, e.Pod, query, method, header)
	if err != nil {
		return nil, handshakeError(p, err)
	}
	version := response.Header.Get(p.versionHeader())
	if socket, upgraded := response.Body.(io.ReadWriteCloser); upgraded && version == p.version {
		return socket, nil
	}
	defer response.Body.Close()
	if slices.Contains(tooLargeCodes, response.StatusCode) && size > smallRequestSize {
		return nil, &NotStartedError{&TooLargeError{Size: size, RefusedWith: response.StatusCode}}
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		return nil, readRefusal(response)
	}
	return nil, handshakeError(p, fmt.Errorf("asked for %s, the server chose %q", p.name, version))
}

// handshakeError classifies a failure other than a refusal. SPDY starts the command only when its channels open. A
// WebSocket starts it at the handshake, so there only a failed dial or a 401 proves that it did not.
func handshakeError(p *protocol, err error) error {
	switch {
	case errors.As(err, new(*kube.UnauthorizedError)):
		return &NotStartedError{err}
	case !p.spdy && !kube.IsDialError(err):
		return err
	case kube.IsUnavailable(err):
		return &NotStartedError{transientError{err}}
	default:
		return &NotStartedError{err}
	}
}

// confirmOutage tells an outage from a gateway that does not know a protocol. Its request asks for no upgrade and has
// no command, so it starts nothing.
func (e Exec) confirmOutage(ctx context.Context) bool {
	response, err := e.API.Exec(ctx, e.Namespace, e.Pod, nil, http.MethodGet, http.Header{})
	if err != nil {
		return true
	}
	defer response.Body.Close()
	return readRefusal(response).isOutage()
}
