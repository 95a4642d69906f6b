package stream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// refusal is any answer to a handshake but 101.
type refusal struct {
	code    int
	message string
	header  http.Header
	status  error // nil if a proxy or a gateway has answered, and not the API server
	page    error // kube.ErrHTMLPage, or nil
}

// Unwrap lets a caller treat the refusal as that of any other API call.
func (r *refusal) Unwrap() error { return cmp.Or(r.status, r.page) }

func (r *refusal) fromAPIServer() bool { return r.status != nil }

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.message), ": ")
}

func readRefusal(response *http.Response) *refusal {
	body, _ := io.ReadAll(response.Body) // It is in memory already.
	r := &refusal{code: response.StatusCode, message: kube.Excerpt(string(body)), header: response.Header}
	r.page = kube.PageError(string(body))
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		r.message = kube.WithoutQueries(status.Message)
		status.Code = int32(r.code)
		status.Message = r.message
		r.status = &apierrors.StatusError{ErrStatus: status}
	}
	return r
}

var (
	runtimeNotReached = regexp.MustCompile(
		`error dialing backend|Error while dialing|container not found|pod does not exist`)
	// A kubelet that has just started does not know its pods yet.
	// One that dies in the API server's SPDY handshake ("error sending request") has started nothing either.
	nodeRestarting = regexp.MustCompile(
		`(error dialing backend|Error while dialing).*(connection refused|no such file)|pod does not exist|` +
			`error sending request.*(connection refused|connection reset|broken pipe|EOF)`)
	// The API server has lost etcd, or its way to the node.
	backendUnreachable = regexp.MustCompile(
		`etcdserver: |error dialing backend.*(timeout|EOF|reset|no route|No agent available)`)
)

// asksToWait reports whether the request was turned away for now. Another protocol would fare no better.
func (r *refusal) asksToWait() bool {
	overloaded := r.code == http.StatusServiceUnavailable && (r.fromAPIServer() || r.header.Get("Retry-After") != "")
	return overloaded || r.code == http.StatusTooManyRequests || nodeRestarting.MatchString(r.message)
}

// isOutage reports whether something on the way to the runtime is down. A gateway that lacks a protocol may answer
// alike.
func (r *refusal) isOutage() bool {
	codes := []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return r.asksToWait() || slices.Contains(codes, r.code) || backendUnreachable.MatchString(r.message)
}

// mayBeTransient also counts a 404 that is not the API server's, as from a proxy that has no route for a moment.
func (r *refusal) mayBeTransient() bool {
	return r.isOutage() || (!r.fromAPIServer() && r.code == http.StatusNotFound)
}

// mayHaveReachedRuntime reports whether the command may have started. A time-out or a server error may have come
// after the runtime had taken the request.
func (r *refusal) mayHaveReachedRuntime() bool {
	if runtimeNotReached.MatchString(r.message) || slices.Contains(tooLargeCodes, r.code) {
		return false
	}
	switch r.code {
	case http.StatusServiceUnavailable: // A gateway also says so when it has lost the answer.
		return !r.fromAPIServer()
	case http.StatusTooManyRequests, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusUpgradeRequired, http.StatusNotImplemented:
		return false
	default:
		return true
	}
}

func (r *refusal) asTransient() error {
	return &NotStartedError{transientError{retry.WithHeader(r, r.header)}}
}

// Who has refused, in the order of how likely that is the real cause. A role may allow only one protocol's verb,
// and a proxy may know only one protocol.
const (
	refusedByServer = iota
	refusedByRole
	refusedByProxy
)

func (r *refusal) origin() int {
	switch {
	case !r.fromAPIServer() || r.lostItsUpgrade():
		return refusedByProxy
	case r.code == http.StatusForbidden:
		return refusedByRole
	default:
		return refusedByServer
	}
}

// lostItsUpgrade reports whether the handshake has reached the API server as a plain request.
func (r *refusal) lostItsUpgrade() bool {
	return r.code == http.StatusBadRequest && r.message == "Upgrade request required"
}

// allRefusedError returns the refusal that best explains why no protocol was accepted.
func allRefusedError(refusals []*refusal) error {
	best := slices.MinFunc(refusals, func(a, b *refusal) int { return a.origin() - b.origin() })
	anyTransient := slices.ContainsFunc(refusals, (*refusal).mayBeTransient)
	if best.mayBeTransient() || (best.origin() != refusedByServer && anyTransient) {
		return best.asTransient()
	}
	if best.lostItsUpgrade() {
		return &NotStartedError{fmt.Errorf("%w; a proxy has removed the header Upgrade. "+
			"Have it pass SPDY/3.1, or websocket, which carries a command's input from Kubernetes 1.30 on", best)}
	}
	return &NotStartedError{best}
}
