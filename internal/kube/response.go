package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/retry"
)

// unexpectedResponseError is a response that proves nothing. A proxy, too, can answer 200 or 404.
type unexpectedResponseError struct{ path, summary string }

func (e *unexpectedResponseError) Error() string {
	return fmt.Sprintf("the answer for %s is not one that the API server gives: %s; "+
		"check the address and any proxy on the way", e.path, e.summary)
}

func isUnexpectedResponse(err error) bool { return errors.As(err, new(*unexpectedResponseError)) }

func unexpectedSuccess(path, body string) error {
	if isHTML(body) {
		return &unexpectedResponseError{path, Excerpt(body)}
	}
	return &unexpectedResponseError{path, fmt.Sprintf("a success with the text %q", Excerpt(body))}
}

// expected describes the API server's response to a call that has succeeded.
type expected struct {
	kind, name string
	// orSuccess also accepts a Status of success.
	orSuccess bool
	// isValid, if set, checks the decoded content.
	isValid func() bool
}

// decode fails unless body is the expected response. into may be nil.
func (want expected) decode(path string, body []byte, into any) error {
	var got struct {
		Kind     string
		Metadata struct{ Name string }
		Status   json.RawMessage
	}
	if err := json.Unmarshal(body, &got); err != nil || got.Kind == "" {
		return unexpectedSuccess(path, string(body))
	}
	if want.orSuccess && got.Kind == "Status" && string(got.Status) == `"`+metav1.StatusSuccess+`"` {
		return nil
	}
	// An object is not quoted, as it may hold secrets.
	mismatch := &unexpectedResponseError{path, fmt.Sprintf("a %s with other content", Excerpt(got.Kind))}
	if !strings.EqualFold(got.Kind, want.kind) || got.Metadata.Name != want.name {
		return mismatch
	}
	if into != nil {
		if err := json.Unmarshal(body, into); err != nil {
			return mismatch
		}
	}
	if want.isValid != nil && !want.isValid() {
		return mismatch
	}
	return nil
}

// statusChecker turns each response but a success into an error. client-go would take any 404 for "not found", and
// hide the Retry-After header.
type statusChecker struct{ next http.RoundTripper }

func (c statusChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	isSuccess := response.StatusCode/100 == 2
	// client-go would report a login page as a missing decoder, if it came in answer to a watch.
	isPage := isWatch(request) && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if isSuccess && !isPage {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // a part of a Status is taken for a proxy's text
	if isSuccess {
		// The body is not quoted, as it may be an object under a wrong label.
		return nil, &unexpectedResponseError{request.URL.Path, ErrHTMLPage.Error()}
	}
	return nil, retry.WithHeader(responseError(request.URL.Path, response.StatusCode, body), response.Header)
}

// plainFailureCodes say only that a call has failed, which is true whether a proxy or the API server says it. So does
// every 5xx code.
var plainFailureCodes = []int{
	http.StatusBadRequest,
	http.StatusUnauthorized,
	http.StatusForbidden,
	http.StatusProxyAuthRequired,
	http.StatusTooManyRequests,
}

// plainFailureError is a failure that came without a Status.
type plainFailureError struct {
	*apierrors.StatusError
	page error // ErrHTMLPage, or nil
}

func (e *plainFailureError) Unwrap() []error {
	if e.page == nil {
		return []error{e.StatusError}
	}
	return []error{e.StatusError, e.page}
}

// responseError returns a StatusError only for a response that can be believed.
func responseError(path string, code int, body []byte) error {
	text := string(body)
	var status metav1.Status
	err := json.Unmarshal(body, &status)
	if err == nil && status.Kind == "Status" && status.Status == metav1.StatusFailure {
		status.Code = int32(code)
		status.Message = WithoutQueries(status.Message)
		if code != http.StatusNotFound || namesObjectInPath(status, path) {
			return &apierrors.StatusError{ErrStatus: status}
		}
		text = status.Message
	}
	summary := fmt.Sprint(code, " ", http.StatusText(code))
	if excerpt := Excerpt(text); excerpt != "" {
		summary += ": " + excerpt
	}
	if code >= http.StatusInternalServerError || slices.Contains(plainFailureCodes, code) {
		failure := metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: summary}
		return &plainFailureError{&apierrors.StatusError{ErrStatus: failure}, PageError(text)}
	}
	return &unexpectedResponseError{path, summary}
}

// namesObjectInPath tells the API server's "not found" for an object from that for a path which it does not serve.
func namesObjectInPath(status metav1.Status, path string) bool {
	if status.Details == nil || status.Details.Name == "" {
		return false
	}
	return slices.Contains(strings.Split(path, "/"), status.Details.Name)
}
