package kube

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Resolve returns these errors.
var (
	ErrNoKubeconfig      = errors.New("no kubeconfig was found")
	ErrKubeconfigNotPath = errors.New("the kubeconfig's path holds a file's text")
	ErrNoServer          = errors.New("the kubeconfig's cluster has no server")
	ErrInvalidServer     = errors.New("the API server's address is not a URL like https://host:6443")
)

// UnknownContextError means that the kubeconfig lacks the context to use.
type UnknownContextError struct {
	// Name is empty if none was given, and the kubeconfig has no current-context.
	Name      string
	Available []string
}

func (e *UnknownContextError) Error() string {
	if e.Name == "" {
		return "the kubeconfig has no current-context"
	}
	return fmt.Sprintf("the kubeconfig has no context %q", e.Name)
}

// CertificateError means that the server's certificate could not be verified. Any call can return it.
type CertificateError struct{ Err error }

func (e *CertificateError) Error() string { return e.Err.Error() }
func (e *CertificateError) Unwrap() error { return e.Err }

// ProxyAuthError means that the proxy wants other credentials for a tunnel. Any call can return it.
type ProxyAuthError struct {
	// Status is the proxy's status line, such as "407 Proxy Authentication Required".
	Status string
}

func (e *ProxyAuthError) Error() string { return e.Status }

// StatusOf returns the failure status in err, if the server has answered with one.
func StatusOf(err error) (metav1.Status, bool) {
	if statusErr, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return statusErr.Status(), true
	}
	return metav1.Status{}, false
}

var rbacDenial = regexp.MustCompile(`User ".*" cannot \w+ resource "`)

// IsDeniedByRBAC tells a missing permission from other causes of a 403, such as an admission rule or a proxy.
func IsDeniedByRBAC(err error) bool {
	status, _ := StatusOf(err)
	return status.Code == http.StatusForbidden && rbacDenial.MatchString(status.Message)
}

// IsTransient reports whether a retry may succeed. It is meant for an API server that has answered before, and so it
// holds for every error without a status.
func IsTransient(err error) bool {
	status, hasStatus := StatusOf(err)
	return !hasStatus || isTransientCode(int(status.Code))
}

func isTransientCode(code int) bool {
	isServerError := code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	return isServerError || code == http.StatusTooManyRequests
}

// IsUnavailable reports whether the API server is overloaded, restarting, or not reached through its proxy. Unlike
// IsTransient, it does not hold for a wrong name, certificate or credential plugin, so it suits a client's first call.
func IsUnavailable(err error) bool {
	if err == nil {
		return false
	}
	if _, hasStatus := StatusOf(err); hasStatus {
		return IsTransient(err)
	}
	isRefused := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errTunnelUnavailable)
	return isRefused || isUnexpectedResponse(err) || isBrokenConnection(err)
}

// IsDialError reports whether a request failed before it had a connection.
func IsDialError(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "dial"
}

func isBrokenConnection(err error) bool {
	return errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) ||
		errors.Is(err, syscall.EPIPE) ||
		errors.Is(err, net.ErrClosed) || // client-go closes connections when it gets a new certificate
		strings.Contains(err.Error(), "server closed idle connection") // net/http does not export this error
}
