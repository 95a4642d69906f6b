package stream

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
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
	if op, ok := errors.AsType[*net.OpError](err); p.spdy || (ok && op.Op == "dial") {
		return nil, &NotStartedError{err}
	}
	return nil, err
}

// refusal is any answer to a handshake but 101.
type refusal struct {
	code      int
	message   string
	explained bool // by the API server, and not by something in between
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.message), ": ")
}

var beforeTheRuntime = regexp.MustCompile(`error dialing backend|container not found`)

// A kubelet that has just started does not know its pods yet.
var restarting = regexp.MustCompile(`(error dialing backend|Error while dialing).*(connection refused|no such file)|pod does not exist`)

// nodeIsDown reports whether the node's kubelet or runtime could not take the request. Another protocol would fare no better.
func (r *refusal) nodeIsDown() bool { return restarting.MatchString(r.message) }

// definite reports whether the request stopped short of the runtime. A time-out or a server error may
// have come after the runtime had taken it.
func (r *refusal) definite() bool {
	switch r.code {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusRequestURITooLong, http.StatusUpgradeRequired, http.StatusTooManyRequests, http.StatusNotImplemented:
		return true
	default:
		return beforeTheRuntime.MatchString(r.message)
	}
}

func readRefusal(response *http.Response) *refusal {
	body, _ := io.ReadAll(response.Body) // it is in memory already
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		return &refusal{code: response.StatusCode, message: withoutQuery(status.Message), explained: true}
	}
	return &refusal{code: response.StatusCode, message: fmt.Sprintf("%.300s", strings.Join(strings.Fields(withoutQuery(string(body))), " "))}
}

// mostTelling picks the refusal to show. A role may allow only one protocol's verb, and a proxy may know
// only one protocol, so "forbidden" and what a proxy says are the least likely to be the cause.
func mostTelling(refusals []*refusal) *refusal {
	rank := func(r *refusal) int {
		switch {
		case !r.explained:
			return 2
		case r.code == http.StatusForbidden:
			return 1
		default:
			return 0
		}
	}
	return slices.MinFunc(refusals, func(a, b *refusal) int { return rank(a) - rank(b) })
}
