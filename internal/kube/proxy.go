package kube

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/apimachinery/third_party/forked/golang/netutil"
)

var proxySchemes = []string{"http", "https", "socks5", "socks5h"}

// errInvalidProxy replaces the parser's error, which quotes the URL with its password.
var errInvalidProxy = errors.New("the proxy is not a URL like http://user:password@host:3128; " +
	"special characters in a password must be percent-encoded")

// proxyFor returns the proxy that leads to server, or nil. A configured proxy is used even for loopback;
// the standard variables follow Go's rules, under which it is not.
func proxyFor(server *url.URL, configured, noProxy string, env httpproxy.Config) (*url.URL, error) {
	for rule := range strings.SplitSeq(noProxy, ",") {
		if matchesNoProxy(strings.TrimSpace(rule), server) {
			return nil, nil
		}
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
	proxy, err := url.Parse(configured)
	if err != nil || proxy.Hostname() == "" || !slices.Contains(proxySchemes, proxy.Scheme) {
		return nil, errInvalidProxy
	}
	return proxy, nil
}

func matchesNoProxy(rule string, server *url.URL) bool {
	if rule == "" {
		return false
	}
	if rule == "*" {
		return true
	}
	host := strings.ToLower(server.Hostname())
	address, err := netip.ParseAddr(host)
	isAddress := err == nil
	if network, err := netip.ParsePrefix(rule); err == nil {
		return network.Contains(address)
	}
	domain := strings.ToLower(strings.TrimLeft(rule, "*."))
	isHost := strings.Trim(domain, "[]") == host
	isHostAndPort := domain == strings.ToLower(netutil.CanonicalAddr(server))
	isParentDomain := !isAddress && strings.HasSuffix(host, "."+domain)
	return isHost || isHostAndPort || isParentDomain
}
