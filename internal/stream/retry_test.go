package stream

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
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

// failing answers the first requests for a protocol with fault. The others go to back.
func failing(times int32, fault http.HandlerFunc, back *runtime) http.HandlerFunc {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) <= times {
			fault(w, r)
		} else {
			back.ServeHTTP(w, r)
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
		passes     bool
	}{
		{"429", spdyV4, answer(429, "slow down"), false, true},
		{"503", spdyV4, answer(503, "no upstream"), false, true},
		{"502", spdyV4, answer(502, "<p>"), false, true},
		{"a proxy's 404", spdyV4, answer(404, "<p>"), false, true},
		{"no answer", spdyV4, hangUp, false, true},
		{"etcd", spdyV4, says(500, "etcdserver: leader changed"), false, true},
		{"a missing pod", spdyV4, says(404, `pods "p" not found`), false, false},
		{"a container that has ended", spdyV4, says(500, "container not found"), false, false},
		{"429 to a WebSocket", webSocketV4, answer(429, ""), false, true},
		{"the API server's 503 to a WebSocket", webSocketV4, says(503, "shutting down"), false, true},
		{"a gateway's 503, which may come after the start", webSocketV5, withRetryAfter("0", answer(503, "reset")), false, false},
		{"the same, for a script that waits for input", webSocketV4, answer(503, "reset"), true, true},
	} {
		back := &runtime{test: t.Context()}
		r := &runtime{refuse: map[*protocol]http.HandlerFunc{}}
		for _, p := range everyProtocol {
			r.refuse[p] = says(403, "verb")
		}
		r.refuse[c.p] = failing(3, c.fault, back)
		e, _ := r.start(t, relay.Link{})
		err := runScript(t, e, "", Streams{Repeatable: c.repeatable}).err
		if (err == nil) != c.passes || (back.runs.Load() == 1) != c.passes {
			t.Errorf("%s: got %v after %d runs", c.name, err, back.runs.Load())
		}
	}
}

// A WebSocket's 503 would leave it open whether the command has started.
func TestAnOutageIsNoReasonToFallBack(t *testing.T) {
	t.Parallel()
	r := &runtime{refuse: map[*protocol]http.HandlerFunc{spdyV4: answer(503, "down")}}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "", Streams{}).err; Started(err) || r.runs.Load() > 0 {
		t.Errorf("got %v", err)
	}
}

func TestAGatewayThatFailsOnSPDYAloneIsPassedAtOnce(t *testing.T) {
	t.Parallel()
	r := &runtime{refuse: map[*protocol]http.HandlerFunc{spdyV4: func(w http.ResponseWriter, request *http.Request) {
		answer(map[bool]int{true: 502, false: 400}[request.Header.Get("Upgrade") != ""], "")(w, request)
	}}}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "", Streams{}).err; err != nil || len(r.offered) != 3 {
		t.Errorf("got %v after %d requests", err, len(r.offered))
	}
}

func TestAHandshakeHeedsRetryAfter(t *testing.T) {
	t.Parallel()
	r := &runtime{refuse: map[*protocol]http.HandlerFunc{spdyV4: withRetryAfter("60", answer(429, ""))}}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "", Streams{}).err; Started(err) || retry.After(err).Seconds() != 60 || len(r.offered) != 1 {
		t.Errorf("got %v after %d requests", err, len(r.offered))
	}
}

func TestVersion5WaitsForTheKubeletWithItsInputWhole(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		`error sending request: Post "https://n/exec/c?command=sh": dial tcp 192.0.2.1:10250: connect: connection refused`,
		`error sending request: Post "https://n/exec/c": write tcp 192.0.2.1:1->192.0.2.1:10250: write: connection reset by peer`,
		"unable to upgrade connection: pod does not exist",
		"unable to upgrade connection: rpc error: code = Unavailable desc = transport: Error while dialing: dial unix x.sock: connect: no such file",
	} {
		r := only(webSocketV5)
		r.startError = func(try int32) error { return map[bool]error{true: errors.New(message)}[try <= 2] }
		e, _ := r.start(t, relay.Link{})
		got := runScript(t, e, "cat", Streams{Stdin: strings.NewReader("input"), ForeignStdin: true})
		if got != (ran{stdout: "input"}) || r.runs.Load() != 1 {
			t.Errorf("%s: got %+v after %d runs", message, got, r.runs.Load())
		}
	}
}

func TestEachRuntimesWordsForAMissingShell(t *testing.T) {
	for _, message := range []string{
		`OCI runtime exec failed: exec failed: unable to start container process: exec: "sh": executable file not found in $PATH`,
		"OCI runtime exec failed: executable file `sh` not found in $PATH: No such file or directory",
	} {
		if _, err := exitCode(metav1.Status{Message: message}); !Lacks(err, "sh") || Lacks(err, "test") {
			t.Errorf("got %v", err)
		}
	}
}

func TestVersion5TakesAnExitCodeBeforeItsFirstNoteForAMissingShell(t *testing.T) {
	t.Parallel()
	r := only(webSocketV5)
	r.noShell, r.likeCRIO = true, true
	e, _ := r.start(t, relay.Link{})
	var out, complaint strings.Builder
	rc, err := e.Run(t.Context(), []string{"cat"}, Streams{Stdin: strings.NewReader("in"), ForeignStdin: true, Stdout: &out, Stderr: &complaint})
	if got := fmt.Sprint(rc, err, &out, &complaint, len(r.warnings)); got != "0 <nil> in  1" {
		t.Errorf("got %q", got)
	}
}

func TestVersion5RunsNothingAgainThatHasStarted(t *testing.T) {
	t.Parallel()
	r := only(webSocketV5)
	r.v5Status = func(string) string {
		return `{"status": "Failure", "message": "error sending request: connection refused"}`
	}
	e, _ := r.start(t, relay.Link{})
	if err := runScript(t, e, "exit 1", Streams{}).err; err == nil || !Started(err) || r.runs.Load() != 1 {
		t.Errorf("got %v after %d runs", err, r.runs.Load())
	}
}

func TestARuntimesMessageIsCutAtASecret(t *testing.T) {
	for message, want := range map[string]string{
		`exec: "URL=db://u:hush@h": executable file not found in $PATH`: `exec: "URL=...: executable file not found in $PATH`,
		"executable file `URL=db://u:hu":                                "executable file `URL=...",
		"container is in CONTAINER_EXITED state":                        "container is in CONTAINER_EXITED state",
	} {
		if err := withoutSecret(&NotStartedError{errors.New(message)}, "URL=db://u:hush@h?a=b"); err.Error() != want || Started(err) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
