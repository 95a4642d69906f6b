package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/retry"
	"ferry.kube/internal/wording"
)

// transientError marks a failure that has started nothing, and that another try may get past.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func isTransient(err error) bool { return errors.As(err, new(transientError)) }

// refusal is any answer to a handshake but 101.
type refusal struct {
	code      int
	message   string
	explained bool // by the API server, and not by something in between
	header    http.Header
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.message), ": ")
}

func readRefusal(response *http.Response) *refusal {
	body, _ := io.ReadAll(response.Body) // it is in memory already
	r := &refusal{code: response.StatusCode, message: wording.Excerpt(string(body)), header: response.Header}
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		r.message, r.explained = wording.WithoutQueries(status.Message), true
	}
	return r
}

var (
	beforeTheRuntime = regexp.MustCompile(`error dialing backend|Error while dialing|container not found|pod does not exist`)
	// A kubelet that has just started does not know its pods yet.
	// One that dies in the API server's SPDY handshake ("error sending request") has started nothing either.
	restarting = regexp.MustCompile(`(error dialing backend|Error while dialing).*(connection refused|no such file)|pod does not exist|` +
		`error sending request.*(connection refused|connection reset|broken pipe|EOF)`)
	// The API server has lost etcd, or its way to the node.
	disconnected = regexp.MustCompile(`etcdserver: |error dialing backend.*(timeout|EOF|reset|no route|No agent available)`)
)

// asksToWait reports whether the request was turned away for now. Another protocol would fare no better.
func (r *refusal) asksToWait() bool {
	overloaded := r.code == http.StatusServiceUnavailable && (r.explained || r.header.Get("Retry-After") != "")
	return overloaded || r.code == http.StatusTooManyRequests || restarting.MatchString(r.message)
}

// isOutage reports whether something on the way to the runtime is down. A gateway that lacks a protocol may answer alike.
func (r *refusal) isOutage() bool {
	codes := []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return r.asksToWait() || slices.Contains(codes, r.code) || disconnected.MatchString(r.message)
}

// definite reports whether the request stopped short of the runtime. A time-out or a server error may
// have come after the runtime had taken it.
func (r *refusal) definite() bool {
	switch r.code {
	case http.StatusServiceUnavailable: // a gateway also says so when it has lost the answer
		return r.explained || beforeTheRuntime.MatchString(r.message)
	case http.StatusTooManyRequests, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusRequestURITooLong, http.StatusUpgradeRequired, http.StatusNotImplemented:
		return true
	default:
		return beforeTheRuntime.MatchString(r.message)
	}
}

func (r *refusal) toRetry() error {
	return &NotStartedError{transientError{retry.WithHeader(r, r.header)}}
}

// allRefused words the refusals of all protocols. A role may allow only one protocol's verb, and a proxy may know
// only one protocol, so "forbidden" and what a proxy says are the least likely to be the cause.
func allRefused(refusals []*refusal) error {
	const ofServer, ofRole, ofProxy = 0, 1, 2
	rank := func(r *refusal) int {
		switch {
		case !r.explained:
			return ofProxy
		case r.code == http.StatusForbidden:
			return ofRole
		default:
			return ofServer
		}
	}
	telling := slices.MinFunc(refusals, func(a, b *refusal) int { return rank(a) - rank(b) })
	mayPass := func(r *refusal) bool { return r.isOutage() || (!r.explained && r.code == http.StatusNotFound) }
	if mayPass(telling) || (rank(telling) != ofServer && slices.ContainsFunc(refusals, mayPass)) {
		return telling.toRetry()
	}
	return &NotStartedError{telling}
}
