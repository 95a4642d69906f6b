package stream

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"ferry.kube/internal/kube"
)

// handshake returns the upgraded connection.
func (e Exec) handshake(ctx context.Context, p *protocol, query url.Values) (io.ReadWriteCloser, error) {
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
	if response.StatusCode != http.StatusSwitchingProtocols {
		return nil, readRefusal(response)
	}
	return nil, handshakeError(p, fmt.Errorf("asked for %s, the server chose %q", p.name, version))
}

// handshakeError classifies a failure other than a refusal. SPDY starts the command only when its channels open. A
// WebSocket starts it at the handshake, so there only a failed dial proves that it did not.
func handshakeError(p *protocol, err error) error {
	switch {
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
