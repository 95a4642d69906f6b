package stream

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/util/remotecommand"

	"ferry.kube/internal/kube"
)

type protocol struct {
	name, version string
	spdy          bool
}

var (
	// SPDY is the fastest, and ends without a status when it is cut.
	spdyV4 = &protocol{name: "SPDY v4", version: remotecommand.StreamProtocolV4Name, spdy: true}
	// WebSocket v4 is as honest, but cannot signal the end of stdin.
	webSocketV4 = &protocol{name: "WebSocket v4", version: remotecommand.StreamProtocolV4Name}
	// WebSocket v5 is translated by the API server, which turns a lost status into Success.
	webSocketV5 = &protocol{name: "WebSocket v5", version: remotecommand.StreamProtocolV5Name}
)

func protocolsFor(s Streams) []*protocol {
	if s.Stdin != nil && s.ForeignStdin {
		return []*protocol{spdyV4, webSocketV5}
	}
	return []*protocol{spdyV4, webSocketV4, webSocketV5}
}

// offer returns the handshake's method and headers, and the header in which the server names its choice.
func (p *protocol) offer() (method string, header http.Header, choice string) {
	header = http.Header{"Connection": {"Upgrade"}}
	method, choice = http.MethodPost, "X-Stream-Protocol-Version"
	header.Set("Upgrade", "SPDY/3.1")
	if !p.spdy {
		method, choice = http.MethodGet, "Sec-WebSocket-Protocol"
		header.Set("Upgrade", "websocket")
		header.Set("Sec-WebSocket-Version", "13")
		header.Set("Sec-WebSocket-Key", base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16])))
	}
	header.Set(choice, p.version)
	return method, header, choice
}

// handshake returns the upgraded connection. SPDY starts the command only when its channels open, but a
// WebSocket starts it here, so that only a refusal proves that it did not.
func (e Exec) handshake(ctx context.Context, p *protocol, query url.Values) (io.ReadWriteCloser, error) {
	method, header, choice := p.offer()
	response, err := e.API.Exec(ctx, e.Namespace, e.Pod, query, method, header)
	if err == nil {
		conn, upgraded := response.Body.(io.ReadWriteCloser)
		if upgraded && response.Header.Get(choice) == p.version {
			return conn, nil
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusSwitchingProtocols {
			return nil, readRefusal(response)
		}
		err = fmt.Errorf("asked for %s, the server chose %q", p.name, response.Header.Get(choice))
	}
	op, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case !p.spdy && (!isNetwork || op.Op != "dial"):
		return nil, err
	case kube.IsUnavailable(err):
		return nil, &NotStartedError{transientError{err}}
	default:
		return nil, &NotStartedError{err}
	}
}

// isCutOff tells an outage from a gateway that does not know a protocol. Its request asks for no upgrade and has
// no command, so it starts nothing.
func (e Exec) isCutOff(ctx context.Context) bool {
	response, err := e.API.Exec(ctx, e.Namespace, e.Pod, nil, http.MethodGet, http.Header{})
	if err != nil {
		return true
	}
	defer response.Body.Close()
	return readRefusal(response).isOutage()
}
