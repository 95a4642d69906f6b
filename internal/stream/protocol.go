package stream

import (
	"bufio"
	"crypto/rand"
	"encoding/base64"
	"net/http"

	"k8s.io/apimachinery/pkg/util/remotecommand"
)

type protocol struct {
	name, version string
	spdy          bool
}

var (
	// SPDY is the fastest, and ends without a status when it is cut.
	spdyV4 = &protocol{name: "SPDY v4", version: remotecommand.StreamProtocolV4Name, spdy: true}
	// WebSocket v4 also ends without a status, but cannot signal the end of stdin.
	webSocketV4 = &protocol{name: "WebSocket v4", version: remotecommand.StreamProtocolV4Name}
	// WebSocket v5 is translated by the API server, which turns a lost status into Success.
	webSocketV5 = &protocol{name: "WebSocket v5", version: remotecommand.StreamProtocolV5Name}
)

// protocolsFor returns the protocols to try, the best first.
func protocolsFor(s Streams) []*protocol {
	if s.Stdin != nil && s.UserStdin {
		return []*protocol{spdyV4, webSocketV5}
	}
	return []*protocol{spdyV4, webSocketV4, webSocketV5}
}

// versionHeader names the header in which the client offers a version, and the server states its choice.
func (p *protocol) versionHeader() string {
	if p.spdy {
		return "X-Stream-Protocol-Version"
	}
	return "Sec-WebSocket-Protocol"
}

func (p *protocol) upgradeRequest() (method string, header http.Header) {
	header = http.Header{"Connection": {"Upgrade"}}
	header.Set(p.versionHeader(), p.version)
	if p.spdy {
		header.Set("Upgrade", "SPDY/3.1")
		return http.MethodPost, header
	}
	header.Set("Upgrade", "websocket")
	header.Set("Sec-WebSocket-Version", "13")
	header.Set("Sec-WebSocket-Key", base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16])))
	return http.MethodGet, header
}

func (p *protocol) newCodec(in *bufio.Reader, out *bufio.Writer) codec {
	if p.spdy {
		return &spdyCodec{in: in, out: out}
	}
	return &webSocketCodec{in: in, out: out, canEndStdin: p == webSocketV5}
}
