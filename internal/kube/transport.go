package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

const (
	// answerTimeout bounds the way from dialling to the first line of an answer, and then each pause in it.
	answerTimeout = 30 * time.Second
	// callTimeout bounds a whole call, which may begin with a credential plugin that awaits a login.
	callTimeout = 2 * time.Minute
	// MaxInFlight is how many calls a caller should make at a time; that many connections are kept.
	MaxInFlight = 16
)

// newTransport speaks HTTP/1.1 alone, so that a stream can take over the connection that read its pod and
// save two round trips.
func newTransport(config *rest.Config, proxy *url.URL, headers ProxyHeaders, report Reporter) (http.RoundTripper, error) {
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	tlsConfig, err := transport.TLSConfigFor(settings)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 6}}
	pooled := &http.Transport{
		DialContext:         dialer.DialContext,
		TLSClientConfig:     tlsConfig,
		MaxIdleConnsPerHost: MaxInFlight,
		IdleConnTimeout:     30 * time.Second,
	}
	switch {
	case proxy == nil:
	case strings.HasPrefix(proxy.Scheme, "socks"):
		pooled.Proxy = http.ProxyURL(proxy)
	default:
		pooled.DialContext = tunnel{proxy: proxy, header: headers.header(proxy), dialer: dialer}.DialContext
	}
	fresh := pooled.Clone()
	fresh.DisableKeepAlives = true
	authenticated, err := transport.HTTPWrappersForConfig(settings, repeating{&wire{pooled: pooled, fresh: fresh, patience: answerTimeout, report: report}, pooled.CloseIdleConnections})
	return interruptible{authenticated}, err
}

// wire is the lowest layer. It sees the credentials that client-go has added.
type wire struct {
	pooled, fresh http.RoundTripper
	patience      time.Duration
	report        Reporter
	answers       sync.Map // the last status, by method and path
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, credential, ok := strings.Cut(request.Header.Get("Authorization"), " "); ok {
		w.report.Credential(credential)
	}
	next := w.pooled
	// net/http repeats a GET that fails on a reused connection, and a WebSocket handshake starts a command.
	if request.Method == http.MethodGet && request.Header.Get("Upgrade") != "" {
		next = w.fresh
	}
	// The body is read under this context too, so it ends only with its parent.
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(w.patience, func() {
		cancel(fmt.Errorf("no answer from %s within %v; check the address, the proxy and the network", request.URL.Host, w.patience))
	})
	defer timer.Stop()

	start := time.Now()
	response, err := next.RoundTrip(request.WithContext(ctx))
	w.log(request, response, err, start)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = fmt.Errorf("%w; set ca_cert to the cluster's CA", err)
	}
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols && !isWatch(request) {
		response.Body = timedBody{response.Body, timer, w.patience}
	}
	return response, err
}

func isWatch(request *http.Request) bool { return request.URL.Query().Has("watch") }

// timedBody lets a timer run while it waits for data.
type timedBody struct {
	io.ReadCloser
	timer *time.Timer
	limit time.Duration
}

func (b timedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	defer b.timer.Stop()
	return b.ReadCloser.Read(p)
}

// interruptible is the layer over client-go's credentials, which run plugins and refresh tokens with no
// regard for the request's context.
type interruptible struct{ next http.RoundTripper }

func (i interruptible) RoundTrip(request *http.Request) (*http.Response, error) {
	type outcome struct {
		response *http.Response
		err      error
	}
	done := make(chan outcome)
	ctx := request.Context()
	go func() {
		defer utilruntime.HandleCrash()
		response, err := i.next.RoundTrip(request.Clone(ctx))
		select {
		case done <- outcome{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.response, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func withCallTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, callTimeout,
		fmt.Errorf("the call took over %v; check the link, and that the kubeconfig's credential plugin needs no input", callTimeout))
}
