package stream

import (
	"net/http"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/retry"
	"ferry.kube/tests/relay"
)

func withRetryAfter(seconds string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", seconds)
		handler(w, r)
	}
}

// failFirst answers the first requests for a protocol with fault. The others go to backend.
func failFirst(times int32, fault http.HandlerFunc, backend *fakeRuntime) http.HandlerFunc {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) <= times {
			fault(w, r)
		} else {
			backend.ServeHTTP(w, r)
		}
	}
}

func TestAHandshakeThatStartedNothingIsRetried(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name       string
		p          *protocol
		fault      http.HandlerFunc
		repeatable bool
		succeeds   bool
	}{
		{"429", spdyV4, plainAnswer(429, "slow down"), false, true},
		{"503", spdyV4, plainAnswer(503, "no upstream"), false, true},
		{"502", spdyV4, plainAnswer(502, "<p>"), false, true},
		{"a proxy's 404", spdyV4, plainAnswer(404, "<p>"), false, true},
		{"no answer", spdyV4, dropConnection, false, true},
		{"etcd", spdyV4, apiStatus(500, "etcdserver: leader changed"), false, true},
		{"a missing pod", spdyV4, apiStatus(404, `pods "p" not found`), false, false},
		{"a container that has ended", spdyV4, apiStatus(500, "container not found"), false, false},
		{"429 to a WebSocket", webSocketV4, plainAnswer(429, ""), false, true},
		{"the API server's 503 to a WebSocket", webSocketV4, apiStatus(503, "shutting down"), false, true},
		{
			"a gateway's 503, which may come after the start",
			webSocketV5, withRetryAfter("0", plainAnswer(503, "reset")), false, false,
		},
		{"the same, for a script that waits for input", webSocketV4, plainAnswer(503, "reset"), true, true},
	} {
		backend := &fakeRuntime{test: t.Context()}
		r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{}}
		for _, p := range everyProtocol {
			r.refuse[p] = apiStatus(403, "verb")
		}
		r.refuse[c.p] = failFirst(3, c.fault, backend)
		e, _ := r.start(t, relay.Link{})
		err := runScript(t, e, "", Streams{Repeatable: c.repeatable}).err
		if (err == nil) != c.succeeds || (backend.runs.Load() == 1) != c.succeeds {
			t.Errorf("%s: got %v after %d runs", c.name, err, backend.runs.Load())
		}
	}
}

// A WebSocket's 503 would leave it open whether the command has started.
func TestAnOutageIsNoReasonToFallBack(t *testing.T) {
	t.Parallel()
	r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{spdyV4: plainAnswer(503, "down")}}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "", Streams{}).err; Started(err) || r.runs.Load() > 0 {
		t.Errorf("got %v", err)
	}
}

func TestAGatewayThatFailsOnSPDYAloneCausesAFallbackAtOnce(t *testing.T) {
	t.Parallel()
	gateway := func(w http.ResponseWriter, request *http.Request) {
		code := http.StatusBadRequest
		if request.Header.Get("Upgrade") != "" {
			code = http.StatusBadGateway
		}
		http.Error(w, "", code)
	}
	r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{spdyV4: gateway}}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "", Streams{}).err; err != nil || len(r.offered) != 3 {
		t.Errorf("got %v after %d requests", err, len(r.offered))
	}
}

func TestAHandshakeHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{spdyV4: withRetryAfter("60", plainAnswer(429, ""))}}
	e, _ := r.start(t, relay.Link{})
	err := runScript(t, e, "", Streams{}).err
	if Started(err) || retry.After(err).Seconds() != 60 || len(r.offered) != 1 {
		t.Errorf("got %v after %d requests", err, len(r.offered))
	}
}

func TestEachRuntimesMessageForAMissingShell(t *testing.T) {
	for _, message := range []string{
		`OCI runtime exec failed: exec failed: unable to start container process: ` +
			`exec: "sh": executable file not found in $PATH`,
		"OCI runtime exec failed: executable file `sh` not found in $PATH: No such file or directory",
	} {
		if _, err := exitCode(metav1.Status{Message: message}); !Lacks(err, "sh") || Lacks(err, "test") {
			t.Errorf("got %v", err)
		}
	}
}
