package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/retry"
	"ferry.kube/internal/wording"
)

// unexpectedError is an answer that proves nothing. A proxy, too, can answer 200 or 404.
type unexpectedError struct{ path, answer string }

func (e *unexpectedError) Error() string {
	return fmt.Sprintf("the answer for %s is not one that the API server gives: %s; check the address and any proxy on the way", e.path, e.answer)
}

// expected describes the API server's answer to a call that has succeeded.
type expected struct {
	kind, name string
	// orSuccess also accepts a Status of success.
	orSuccess bool
	// holds, if set, checks the decoded content.
	holds func() bool
}

// decode fails unless body is the expected answer. into may be nil.
func (want expected) decode(path string, body []byte, into any) error {
	var got struct {
		Kind     string
		Metadata struct{ Name string }
		Status   json.RawMessage
	}
	if err := json.Unmarshal(body, &got); err != nil || got.Kind == "" {
		return &unexpectedError{path, fmt.Sprintf("a success with the text %q", wording.Excerpt(string(body)))}
	}
	if want.orSuccess && got.Kind == "Status" && string(got.Status) == `"`+metav1.StatusSuccess+`"` {
		return nil
	}
	// An object is not quoted, as it may hold secrets.
	other := &unexpectedError{path, fmt.Sprintf("a %s with other content", wording.Excerpt(got.Kind))}
	if !strings.EqualFold(got.Kind, want.kind) || got.Metadata.Name != want.name {
		return other
	}
	if into != nil && json.Unmarshal(body, into) != nil {
		return other
	}
	if want.holds != nil && !want.holds() {
		return other
	}
	return nil
}

// refusals turns each answer but a success into an error. client-go would take any 404 for "not found", and
// hide the Retry-After header.
type refusals struct{ next http.RoundTripper }

func (r refusals) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // a part of a Status is taken for a proxy's text
	return nil, retry.WithHeader(refusalOf(request.URL.Path, response.StatusCode, body), response.Header)
}

func refusalOf(path string, code int, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" && status.Status == metav1.StatusFailure {
		status.Code, status.Message = int32(code), wording.WithoutQueries(status.Message)
		if code != http.StatusNotFound || namesAnObjectOf(path, status) {
			return &apierrors.StatusError{ErrStatus: status}
		}
		body = []byte(status.Message)
	}
	text := wording.Join(": ", fmt.Sprint(code, " ", http.StatusText(code)), wording.Excerpt(string(body)))
	// These say only that the call has failed, which is true whoever says it.
	denials := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusTooManyRequests}
	if code >= http.StatusInternalServerError || slices.Contains(denials, code) {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: text}}
	}
	return &unexpectedError{path, text}
}

// namesAnObjectOf tells the API server's "not found" for an object from that for a path which it does not serve.
func namesAnObjectOf(path string, status metav1.Status) bool {
	return status.Details != nil && status.Details.Name != "" && slices.Contains(strings.Split(path, "/"), status.Details.Name)
}

// StatusOf returns the API server's verdict in err, if it holds one.
func StatusOf(err error) (metav1.Status, bool) {
	if verdict, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return verdict.Status(), true
	}
	return metav1.Status{}, false
}

// MayPass tells an error that is worth another try from a verdict. It is for an API server that has answered before.
func MayPass(err error) bool {
	status, answered := StatusOf(err)
	return !answered || isTransientCode(int(status.Code))
}

func isTransientCode(code int) bool {
	return code == http.StatusTooManyRequests || (code >= http.StatusInternalServerError && code != http.StatusNotImplemented)
}

// IsUnavailable reports whether the API server is overloaded, restarting, or not reached through its proxy. Unlike
// MayPass, it does not hold for a wrong name, certificate or credential plugin, so it serves for a task's first call.
func IsUnavailable(err error) bool {
	if _, answered := StatusOf(err); answered {
		return MayPass(err)
	}
	isRefused := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errNoTunnelNow)
	return isRefused || errors.As(err, new(*unexpectedError)) || (err != nil && broke(err))
}
