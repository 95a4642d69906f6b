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
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/apimachinery/third_party/forked/golang/netutil"

	"ferry.kube/internal/retry"
)

// proxyFor returns the proxy that leads to server, or nil. A configured proxy is used even for loopback;
// the standard variables follow Go's rules, under which it is not.
func proxyFor(server *url.URL, configured, noProxy string, env httpproxy.Config) (*url.URL, error) {
	if slices.ContainsFunc(trimmed(strings.Split(noProxy, ",")), func(rule string) bool { return exempts(rule, server) }) {
		return nil, nil
	}
	if configured == "" {
		if noProxy != "" {
			env.NoProxy = ""
		}
		return env.ProxyFunc()(server)
	}
	if !strings.Contains(configured, "://") {
		configured = "http://" + configured
	}
	// The parser's error is not passed on: it quotes the URL, password and all.
	proxy, err := url.Parse(configured)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("the proxy is not a URL like http://user:password@host:3128; special characters in a password must be percent-encoded")
	}
	return proxy, nil
}

func exempts(rule string, server *url.URL) bool {
	host := strings.ToLower(server.Hostname())
	address, err := netip.ParseAddr(host)
	isAddress := err == nil
	if network, err := netip.ParsePrefix(rule); err == nil {
		return network.Contains(address)
	}
	domain := strings.ToLower(strings.TrimLeft(rule, "*."))
	return rule == "*" || strings.Trim(domain, "[]") == host || domain == strings.ToLower(netutil.CanonicalAddr(server)) ||
		(!isAddress && strings.HasSuffix(host, "."+domain))
}

// header returns what goes with CONNECT. Its credentials beat those in the proxy's URL.
func (h ProxyHeaders) header(proxy *url.URL) http.Header {
	if password, _ := proxy.User.Password(); h.ProxyBasicAuth == "" && proxy.User != nil {
		h.ProxyBasicAuth = proxy.User.Username() + ":" + password
	}
	header := http.Header{}
	for name, pair := range map[string]string{"Proxy-Authorization": h.ProxyBasicAuth, "Authorization": h.BasicAuth} {
		if pair != "" {
			header.Set(name, "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
		}
	}
	if h.UserAgent != "" {
		header.Set("User-Agent", h.UserAgent)
	}
	return header
}

var errNoTunnelNow = errors.New("refused a tunnel")

// tunnel dials through an HTTP proxy. net/http would do that only for an https server, where it also
// checks an https proxy against the cluster's CA; and a proxy that forwards plain requests drops upgrades.
type tunnel struct {
	proxy  *url.URL
	header http.Header
	dialer *net.Dialer
}

func (t tunnel) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive the request that began it, whose own limit comes first.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	dial := t.dialer.DialContext
	if t.proxy.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: t.dialer}).DialContext
	}
	conn, err := dial(ctx, network, netutil.CanonicalAddr(t.proxy))
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		if err = t.connect(conn, address); err != nil {
			_ = conn.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("proxy %s: %w", t.proxy.Host, err)
	}
	return conn, nil
}

func (t tunnel) connect(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: t.header}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer cannot swallow the server's bytes, as the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // its body is the tunnel
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("%s; check the password in the proxy's URL or in proxy_headers.proxy_basic_auth", response.Status)
	case isTransientCode(response.StatusCode): // like a connection that is refused, it has let no request through
		refusal := fmt.Errorf("%w to %s: %s", errNoTunnelNow, address, response.Status)
		return retry.WithHeader(&net.OpError{Op: "dial", Err: refusal}, response.Header)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("refused a tunnel to %s: %s", address, response.Status)
	}
	return nil
}
