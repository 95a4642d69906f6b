package kube

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/third_party/forked/golang/netutil"

	"ferry.kube/internal/retry"
)

// errTunnelUnavailable is a proxy's transient refusal.
var errTunnelUnavailable = errors.New("refused a tunnel")

// tunnelDialer dials through an HTTP proxy with CONNECT. net/http would do that only for an https server, where it
// also checks an https proxy against the cluster's CA. And a proxy that forwards plain requests drops upgrades.
type tunnelDialer struct {
	proxy  *url.URL
	header http.Header
	dialer *net.Dialer
}

func (t tunnelDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := t.dial(ctx, network, address)
	if err != nil {
		return nil, fmt.Errorf("proxy %s: %w", t.proxy.Host, err)
	}
	return conn, nil
}

func (t tunnelDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive the request that began it, whose own timeout comes first.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	dialProxy := t.dialer.DialContext
	if t.proxy.Scheme == "https" {
		dialProxy = (&tls.Dialer{NetDialer: t.dialer}).DialContext
	}
	conn, err := dialProxy(ctx, network, netutil.CanonicalAddr(t.proxy))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()
	if err := t.requestTunnel(conn, address); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (t tunnelDialer) requestTunnel(conn net.Conn, address string) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: t.header,
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer cannot swallow the server's bytes, as the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // its body is the tunnel
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusProxyAuthRequired:
		return &ProxyAuthError{Status: response.Status}
	case isTransientCode(response.StatusCode):
		// This is a dial error, because like a refused connection it has let no request through.
		refusal := fmt.Errorf("%w to %s: %s", errTunnelUnavailable, address, response.Status)
		return retry.WithHeader(&net.OpError{Op: "dial", Err: refusal}, response.Header)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("refused a tunnel to %s: %s", address, response.Status)
	default:
		return nil
	}
}

// connectHeader returns the header of a CONNECT request. The credentials in h override those in the proxy's URL.
func (h ProxyHeaders) connectHeader(proxy *url.URL) http.Header {
	if h.ProxyBasicAuth == "" && proxy.User != nil {
		password, _ := proxy.User.Password()
		h.ProxyBasicAuth = proxy.User.Username() + ":" + password
	}
	header := http.Header{}
	if h.ProxyBasicAuth != "" {
		header.Set("Proxy-Authorization", basicAuth(h.ProxyBasicAuth))
	}
	if h.BasicAuth != "" {
		header.Set("Authorization", basicAuth(h.BasicAuth))
	}
	if h.UserAgent != "" {
		header.Set("User-Agent", h.UserAgent)
	}
	return header
}

func basicAuth(userAndPassword string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(userAndPassword))
}
