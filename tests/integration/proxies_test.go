//go:build integration

package integration

import (
	"bufio"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// The protocols, by what a gateway must let through. SPDY needs no gateway.
const spdy, webSocketV4, webSocketV5 = "", "v4.channel.k8s.io", "v5.channel.k8s.io"

// connectProxy is an HTTP proxy with a password, which tunnels only to the servers it was given.
type connectProxy struct {
	address, tlsAddress string
	certificate         string // the file that holds the one for tlsAddress
	mu                  sync.Mutex
	seen                []http.Header
}

func startProxy(t *testing.T, authorization string, servers ...string) *connectProxy {
	t.Helper()
	p := &connectProxy{}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != authorization {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		isTarget := func(s string) bool { return must(url.Parse(s)).Host == r.Host }
		if r.Method != http.MethodConnect || !slices.ContainsFunc(servers, isTarget) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		p.mu.Lock()
		p.seen = append(p.seen, r.Header)
		p.mu.Unlock()
		far := must(net.Dial("tcp", r.Host))
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		defer must(near, err).Close()
		must(io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"))
		go func() {
			_, _ = io.Copy(far, near)
			far.Close()
		}()
		_, _ = io.Copy(near, far)
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	p.address = plain.Listener.Addr().String()
	p.tlsAddress = secure.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	p.certificate = writeFile(t, "proxy.crt", string(certificate))
	return p
}

func (p *connectProxy) headers() []http.Header {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

// kubectlProxy returns the URL of a plain-HTTP proxy like the one inside an operator.
func kubectlProxy(t *testing.T) string {
	t.Helper()
	cmd := kubectlCommand(t.Context(), "proxy", "--port", "0", "--reject-paths", "^$")
	out := must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	words := strings.Fields(must(bufio.NewReader(out).ReadString('\n')))
	return "http://" + words[len(words)-1]
}

// webSocketProtocols returns those that the API server speaks.
func webSocketProtocols(t testing.TB) []string {
	t.Helper()
	if kubernetesMinor(t) < 30 {
		return []string{webSocketV4}
	}
	return []string{webSocketV4, webSocketV5}
}

// webSocketGateway returns the options for a gateway that lets only one WebSocket protocol through.
func webSocketGateway(t *testing.T, protocol string) args {
	t.Helper()
	options, _ := gateway(t, protocol)
	return options
}

// gateway also records what was requested, as an audit log would. Without a protocol it lets only SPDY through.
func gateway(t testing.TB, protocol string) (options args, requests func() []url.URL) {
	t.Helper()
	var mu sync.Mutex
	var seen []url.URL
	options = interceptingGateway(t, protocol, func(_ http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, *r.URL)
		return false
	})
	return options, func() []url.URL {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

// interceptingGateway passes each request to answer, and forwards it unless answer reports that it has responded.
func interceptingGateway(t testing.TB, protocol string, answer func(http.ResponseWriter, *http.Request) bool) args {
	t.Helper()
	config := directAdmin()
	config.NextProtos = []string{"http/1.1"}
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(config.Host)))
	forward.Transport = must(rest.TransportFor(config))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer(w, r) {
			return
		}
		if r.Header.Get("Upgrade") != "" && r.Header.Get("Sec-WebSocket-Protocol") != protocol {
			http.Error(w, "<html>no such upgrade</html>", http.StatusBadRequest)
			return
		}
		r.Header.Del("Authorization")
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return args{"host": server.URL, "api_key": "unused-token"}
}
