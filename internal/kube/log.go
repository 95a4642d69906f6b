package kube

import (
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-hclog"
)

// hostOf leaves out the user too, which for some proxies is a token.
func hostOf(proxy *url.URL) string {
	if proxy == nil {
		return ""
	}
	return proxy.Scheme + "://" + proxy.Host
}

// logCall leaves the query out, as it holds the command.
func (t *baseTransport) logCall(request *http.Request, response *http.Response, err error, took time.Duration) {
	log := t.observer.Log.With(
		"method", request.Method, "path", request.URL.Path, "duration", took.Seconds(), "ms", took.Milliseconds())
	switch {
	case err == nil:
		log.Log(t.logLevel(request, response.StatusCode), "API call", "status", response.StatusCode)
	case request.Context().Err() != nil: // nobody waits for it any more
		log.Debug("API call failed", "error", err)
	default:
		t.lastStatus.Delete(request.Method + request.URL.Path)
		log.Warn("API call failed", "error", err)
	}
}

// logLevel records a call's status, and keeps a poll from flooding the log. A read with the same status as the last
// time is logged at debug level, and so is an eviction that gets another 429.
func (t *baseTransport) logLevel(request *http.Request, status int) hclog.Level {
	last, _ := t.lastStatus.Swap(request.Method+request.URL.Path, status)
	if last != status {
		return hclog.Info
	}
	isRead := request.Method == http.MethodGet && request.Header.Get("Upgrade") == ""
	if status == http.StatusTooManyRequests || (isRead && status < http.StatusInternalServerError) {
		return hclog.Debug
	}
	return hclog.Info
}
