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
	dialer := &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 6}}
	pooled := &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: MaxInFlight, IdleConnTimeout: 30 * time.Second}
	switch {
	case proxy == nil:
	case strings.HasPrefix(proxy.Scheme, "socks"):
		pooled.Proxy = http.ProxyURL(proxy)
	default:
		pooled.DialContext = tunnel{proxy: proxy, header: headers.header(proxy), dialer: dialer}.DialContext
	}
	config.Dial = pooled.DialContext
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	pooled.TLSClientConfig, err = transport.TLSConfigFor(settings)
	if err != nil {
		return nil, err
	}
	fresh := pooled.Clone()
	fresh.DisableKeepAlives = true
	// client-go has wrapped the dialer, to close its connections when a credential plugin gives a new certificate.
	pooled.DialContext = settings.DialHolder.Dial

	lowest := &wire{pooled: pooled, fresh: fresh, plugin: settings.TLS.GetCertHolder, patience: answerTimeout, report: report}
	authenticated, err := transport.HTTPWrappersForConfig(settings, repeating{lowest, pooled.CloseIdleConnections})
	if settings.HasCertCallback() || settings.TLS.ReloadTLSFiles {
		return renewing{interruptible{authenticated}, pooled.CloseIdleConnections}, err
	}
	return interruptible{authenticated}, err
}

// wire is the lowest layer. It sees the credentials that client-go has added.
type wire struct {
	pooled, fresh http.RoundTripper
	plugin        *transport.GetCertHolder // nil without a credential plugin
	patience      time.Duration
	report        Reporter
	answers       sync.Map // the last status, by method and path
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, credential, ok := strings.Cut(request.Header.Get("Authorization"), " "); ok {
		w.report.Credential(credential)
	}
	next := w.pooled
	if w.needsOwnConnection(request) {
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

// needsOwnConnection holds for a stream that may not take over a pooled one.
func (w *wire) needsOwnConnection(request *http.Request) bool {
	switch {
	case request.Header.Get("Upgrade") == "":
		return false
	case request.Method == http.MethodGet: // net/http repeats a GET that fails on a reused connection, and this one starts a command
		return true
	case w.plugin == nil:
		return false
	default: // the next certificate would close the connection, and cut the command off
		certificate, _ := w.plugin.GetCert() // the layer above has just fetched it
		return certificate != nil
	}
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
