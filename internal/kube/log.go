package kube

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
)

// describeCredentials says what kind of credentials are sent, and whom they name if that can be told without a call.
func describeCredentials(config *rest.Config) (kind, subject string) {
	switch {
	case len(config.CertData) > 0 || config.CertFile != "": // the server prefers it to a token
		return "certificate", commonName(config.TLSClientConfig)
	case config.BearerToken != "":
		return "token", claimsOf(config.BearerToken).Sub
	case config.Username != "":
		return "password", ""
	case config.ExecProvider != nil:
		return "plugin " + filepath.Base(config.ExecProvider.Command), ""
	case config.AuthProvider != nil:
		return config.AuthProvider.Name, ""
	default:
		return "none", ""
	}
}

// commonName returns "" for a bad certificate, which the transport reports.
func commonName(config rest.TLSClientConfig) string {
	text := config.CertData
	if len(text) == 0 {
		text, _ = os.ReadFile(config.CertFile)
	}
	if chain, err := certutil.ParseCertsPEM(text); err == nil {
		return chain[0].Subject.CommonName
	}
	return ""
}

// tokenClaims are those of a JWT, as a service account's token is one.
type tokenClaims struct {
	Sub        string
	Kubernetes struct{ Pod struct{ UID types.UID } } `json:"kubernetes.io"`
}

// claimsOf returns the zero value for a token that is not a JWT.
func claimsOf(token string) (claims tokenClaims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims)
	}
	return claims
}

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
