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
	// responseTimeout bounds the time from dialling to the first line of a response, and then each pause in it.
	responseTimeout = 30 * time.Second
	// callTimeout bounds a whole call, which may begin with a credential plugin that awaits a login.
	callTimeout = 2 * time.Minute
	// MaxInFlight is how many calls a caller should make at a time; that many connections are kept.
	MaxInFlight = 16
)

// newTransport returns the layers under a client. From the top, they retry after a 401, heed the context, add the
// credentials (client-go), retry on a broken connection, and send and log.
//
// It speaks HTTP/1.1 alone, so that a stream can take over the connection that read its pod and save two round trips.
func newTransport(
	config *rest.Config, proxy *url.URL, headers ProxyHeaders, observer Observer,
) (http.RoundTripper, error) {
	pooled := newHTTPTransport(proxy, headers)
	config.Dial = pooled.DialContext
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	pooled.TLSClientConfig, err = transport.TLSConfigFor(settings)
	if err != nil {
		return nil, err
	}
	unpooled := pooled.Clone()
	unpooled.DisableKeepAlives = true
	// client-go has wrapped the dialer, to close its connections when a credential plugin gives a new certificate.
	pooled.DialContext = settings.DialHolder.Dial

	var layers http.RoundTripper = &baseTransport{
		pooled:          pooled,
		unpooled:        unpooled,
		pluginCert:      settings.TLS.GetCertHolder,
		responseTimeout: responseTimeout,
		observer:        observer,
	}
	layers = brokenConnectionRetrier{next: layers, closeIdle: pooled.CloseIdleConnections}
	layers, err = transport.HTTPWrappersForConfig(settings, layers)
	if err != nil {
		return nil, err
	}
	layers = cancelableTransport{next: layers}
	if settings.HasCertCallback() || settings.TLS.ReloadTLSFiles {
		layers = unauthorizedRetrier{next: layers, closeIdle: pooled.CloseIdleConnections}
	}
	return layers, nil
}

// newHTTPTransport dials through proxy, unless that is nil.
func newHTTPTransport(proxy *url.URL, headers ProxyHeaders) *http.Transport {
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 6}
	dialer := &net.Dialer{KeepAliveConfig: keepAlive}
	t := &http.Transport{
		DialContext:         dialer.DialContext,
		MaxIdleConnsPerHost: MaxInFlight,
		IdleConnTimeout:     30 * time.Second,
	}
	if proxy == nil {
		return t
	}
	if strings.HasPrefix(proxy.Scheme, "socks") {
		t.Proxy = http.ProxyURL(proxy)
	} else {
		t.DialContext = tunnelDialer{proxy: proxy, header: headers.connectHeader(proxy), dialer: dialer}.DialContext
	}
	return t
}

// baseTransport is the lowest layer. It sees the credentials that client-go has added.
type baseTransport struct {
	pooled, unpooled http.RoundTripper
	pluginCert       *transport.GetCertHolder // nil without a credential plugin
	responseTimeout  time.Duration
	observer         Observer
	lastStatus       sync.Map // by method and path
}

func (t *baseTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, credential, ok := strings.Cut(request.Header.Get("Authorization"), " "); ok {
		t.observer.OnCredential(credential)
	}
	next := t.pooled
	if t.needsOwnConnection(request) {
		next = t.unpooled
	}
	// The body is read under this context too, so it is not canceled on return.
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(t.responseTimeout, func() {
		cancel(fmt.Errorf("no answer from %s within %v; check the address, the proxy and the network",
			request.URL.Host, t.responseTimeout))
	})
	defer timer.Stop()

	start := time.Now()
	response, err := next.RoundTrip(request.WithContext(ctx))
	t.logCall(request, response, err, time.Since(start))
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = &CertificateError{Err: err}
	}
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols && !isWatch(request) {
		response.Body = timeoutBody{ReadCloser: response.Body, timer: timer, timeout: t.responseTimeout}
	}
	return response, err
}

// needsOwnConnection reports whether request opens a stream that may not take over a pooled connection.
func (t *baseTransport) needsOwnConnection(request *http.Request) bool {
	switch {
	case request.Header.Get("Upgrade") == "":
		return false
	case request.Method == http.MethodGet:
		// net/http repeats a GET that fails on a reused connection, and this one starts a command.
		return true
	case t.pluginCert == nil:
		return false
	default:
		// The plugin's next certificate would close the connection, and cut the command off.
		certificate, _ := t.pluginCert.GetCert() // the layer above has just fetched it
		return certificate != nil
	}
}

func isWatch(request *http.Request) bool { return request.URL.Query().Has("watch") }

// timeoutBody runs the response timer during each Read.
type timeoutBody struct {
	io.ReadCloser
	timer   *time.Timer
	timeout time.Duration
}

func (b timeoutBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	defer b.timer.Stop()
	return b.ReadCloser.Read(p)
}

// cancelableTransport returns as soon as the request's context ends. The layer below, client-go's, runs credential
// plugins and refreshes tokens with no regard for that context.
type cancelableTransport struct{ next http.RoundTripper }

func (t cancelableTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	type result struct {
		response *http.Response
		err      error
	}
	done := make(chan result)
	ctx := request.Context()
	go func() {
		defer utilruntime.HandleCrash()
		response, err := t.next.RoundTrip(request.Clone(ctx))
		select {
		case done <- result{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case r := <-done:
		return r.response, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func withCallTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	cause := fmt.Errorf("the call took over %v; check the link, "+
		"and that the kubeconfig's credential plugin needs no input", callTimeout)
	return context.WithTimeoutCause(ctx, callTimeout, cause)
}
