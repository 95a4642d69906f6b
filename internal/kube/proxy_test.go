package kube

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

func TestChoiceOfProxy(t *testing.T) {
	env := httpproxy.Config{HTTPSProxy: "http://env:1", NoProxy: "skip.example"}
	for _, c := range []struct{ server, configured, noProxy, want string }{
		{"https://api.example", "", "", "http://env:1"},
		{"https://api.example", "set:2", "", "http://set:2"},
		{"https://127.0.0.1:6443", "socks5://set:2", "", "socks5://set:2"},
		{"https://skip.example", "", "", ""},
		{"https://skip.example", "", "other", "http://env:1"},
		{"https://skip.example", "set:2", "", "http://set:2"},
		{"https://API.example", "set:2", "a, .example", ""},
		{"https://api.example", "", "*.example", ""},
		{"https://api.example", "set:2", "api.example:443", ""},
		{"https://api.example", "set:2", "pi.example,api.example:6443,10.0.0.0/8", "http://set:2"},
		{"https://192.0.2.7:6443", "set:2", "192.0.2.0/24", ""},
		{"https://192.0.2.7:6443", "set:2", "2.7", "http://set:2"},
		{"https://[fd00::1]", "set:2", "fd00::1", ""},
		{"https://api.example", "set:2", "*", ""},
	} {
		server, _ := url.Parse(c.server)
		if got, err := proxyFor(server, c.configured, c.noProxy, env); err != nil || got.Redacted() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	_, err := proxyFor(&url.URL{Host: "h"}, "http://me:pa/ss#@proxy", "", env)
	if err == nil || strings.Contains(err.Error(), "pa/") {
		t.Errorf("a bad URL must fail without showing its password: %v", err)
	}
}
