package stream

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

type runResult struct {
	rc             int
	err            error
	stdout, stderr string
}

func runScript(t *testing.T, e Exec, script string, s Streams) runResult {
	t.Helper()
	var stdout, stderr strings.Builder
	if s.Stdout == nil {
		s.Stdout = &stdout
	}
	s.Stderr = &stderr
	rc, err := e.Run(t.Context(), []string{"sh", "-c", script}, s)
	return runResult{rc, err, stdout.String(), stderr.String()}
}

func forEachProtocol(t *testing.T, protocols []*protocol, test func(*testing.T, *fakeRuntime)) {
	t.Helper()
	t.Parallel()
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, runtimeWithOnly(p))
		})
	}
}

var (
	everyProtocol         = protocolsFor(Streams{})
	protocolsThatEndStdin = []*protocol{spdyV4, webSocketV5}
)

func TestOutputAndExitCode(t *testing.T) {
	forEachProtocol(t, everyProtocol, func(t *testing.T, r *fakeRuntime) {
		e, _ := r.start(t, relay.Link{})
		for _, rc := range []int{0, 3} {
			want := runResult{rc: rc, stdout: "out\036", stderr: "err\n"}
			script := fmt.Sprintf(`printf 'out\036'; echo err >&2; exit %d`, rc)
			if got := runScript(t, e, script, Streams{}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestInputThatIsReadLateArrivesWhole(t *testing.T) {
	forEachProtocol(t, protocolsThatEndStdin, func(t *testing.T, r *fakeRuntime) {
		e, _ := r.start(t, relay.Link{})
		data := tree.Random(1, 24<<20)
		got := runScript(t, e, "sleep 3; cat", Streams{Stdin: strings.NewReader(data), UserStdin: true})
		if got.err != nil || got.stdout != data || slices.Contains(r.offered, webSocketV4) {
			t.Errorf("got %d bytes and %v", len(got.stdout), got.err)
		}
	})
}

func TestACutIsNeverASuccess(t *testing.T) {
	forEachProtocol(t, everyProtocol, func(t *testing.T, r *fakeRuntime) {
		for i, cut := range []relay.Cut{relay.FIN, relay.RST, relay.Silence} {
			e, _ := r.start(t, relay.Link{Cut: cut, CutAfter: 100_000})
			got := runScript(t, e, "head -c 1000000 /dev/zero", Streams{})
			if !errors.Is(got.err, ErrBroken) || !Started(got.err) || int(r.runs.Load()) != i+1 {
				t.Errorf("%s: got %v after %d runs", cut, got.err, r.runs.Load())
			}
		}
	})
}

func TestALinkThatDiesAfterTheInputWasReadIsNoticed(t *testing.T) {
	forEachProtocol(t, protocolsThatEndStdin, func(t *testing.T, r *fakeRuntime) {
		e, link := r.start(t, relay.Link{})
		goSilent := writerFunc(func() error {
			link.GoSilent()
			return nil
		})
		streams := Streams{Stdin: strings.NewReader(tree.Random(2, 1<<20)), UserStdin: true, Stdout: goSilent}
		got := runScript(t, e, "cat >/dev/null; sleep 1; echo read; sleep 1", streams)
		if !errors.Is(got.err, ErrBroken) {
			t.Errorf("got %v", got.err)
		}
	})
}

type writerFunc func() error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f() }

func TestALiveLinkIsNeverTakenForDead(t *testing.T) {
	forEachProtocol(t, everyProtocol, func(t *testing.T, r *fakeRuntime) {
		e, _ := r.start(t, relay.Link{BytesPerSecond: 200_000})
		upload := strings.NewReader(tree.Random(3, 700_000))
		slowWriter := writerFunc(func() error {
			time.Sleep(3 * time.Second)
			return nil
		})
		for name, got := range map[string]runResult{
			"a quiet command":     runScript(t, e, "sleep 3", Streams{}),
			"a slow upload":       runScript(t, e, "head -c 700000 >/dev/null", Streams{Stdin: upload}),
			"a slow local writer": runScript(t, e, "echo", Streams{Stdout: slowWriter}),
		} {
			if got.err != nil || got.rc != 0 {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	})
}

func TestLocalErrorsFailTheRun(t *testing.T) {
	forEachProtocol(t, everyProtocol, func(t *testing.T, r *fakeRuntime) {
		e, _ := r.start(t, relay.Link{})
		broken := errors.New("disk trouble")
		brokenWriter := writerFunc(func() error { return broken })
		for _, s := range []Streams{{Stdin: iotest.ErrReader(broken)}, {Stdout: brokenWriter}} {
			if got := runScript(t, e, "echo; cat", s); !errors.Is(got.err, broken) {
				t.Errorf("got %+v", got)
			}
		}
	})
}

func apiStatus(code int, message string) http.HandlerFunc {
	return plainAnswer(code, fmt.Sprintf(`{"kind": "Status", "message": %q}`, message))
}

func dropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestARequestThatIsTooLargeStartsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ size, code, offers int }{
		{5000, http.StatusRequestHeaderFieldsTooLarge, 2},
		{5000, http.StatusRequestURITooLong, 2},
		{5000, http.StatusRequestEntityTooLarge, 2},
		{20 * MaxRequestSize, 0, 0},
	} {
		// A WebSocket starts the command at its handshake, so its refusal is the one that must prove something.
		r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{
			spdyV4: apiStatus(403, "verb"), webSocketV4: plainAnswer(c.code, ""),
		}}
		e, _ := r.start(t, relay.Link{})
		err := runScript(t, e, strings.Repeat("x", c.size), Streams{}).err
		tooLarge, ok := errors.AsType[*TooLargeError](err)
		r.mu.Lock()
		if !ok || tooLarge.RefusedWith != c.code || Started(err) || len(r.offered) != c.offers {
			t.Errorf("%+v: got %v, started %v, after %d offers", c, err, Started(err), len(r.offered))
		}
		r.mu.Unlock()
	}
}

func TestFallback(t *testing.T) {
	t.Parallel()
	const unauthorized = "401 Unauthorized: s refused the credential (token)"
	forbidden, undialled := apiStatus(403, "verb"), apiStatus(500, "error dialing backend")
	stripped := apiStatus(400, "Upgrade request required")
	for _, c := range []struct {
		name    string
		answers []http.HandlerFunc // to each protocol in turn, and no other may be offered
		want    string
		started bool
	}{
		{"401 ends it", []http.HandlerFunc{apiStatus(401, "who")}, unauthorized, false},
		{"401 to a WebSocket", []http.HandlerFunc{forbidden, apiStatus(401, "who")}, unauthorized, false},
		{
			"a cause beats forbidden",
			[]http.HandlerFunc{forbidden, apiStatus(404, "no pod"), apiStatus(404, "again")},
			"404 Not Found: no pod", false,
		},
		{
			"forbidden beats a proxy's page",
			[]http.HandlerFunc{plainAnswer(400, "<p>"), forbidden, forbidden},
			"403 Forbidden: verb", false,
		},
		{
			"forbidden beats an upgrade that a proxy has removed",
			[]http.HandlerFunc{stripped, forbidden, forbidden},
			"403 Forbidden: verb", false,
		},
		{
			"a proxy removes every upgrade",
			[]http.HandlerFunc{stripped, stripped, stripped},
			"400 Bad Request: Upgrade request required; a proxy has removed the header Upgrade. " +
				"Have it pass SPDY/3.1, or websocket, which carries a command's input from Kubernetes 1.30 on", false,
		},
		{
			"the node cannot be dialled",
			[]http.HandlerFunc{undialled, undialled, undialled},
			"500 Internal Server Error: error dialing backend", false,
		},
		{
			"the node fails during a WebSocket handshake",
			[]http.HandlerFunc{forbidden, apiStatus(500, "EOF")},
			"500 Internal Server Error: EOF", true,
		},
		{
			"the command is not quoted",
			[]http.HandlerFunc{forbidden, apiStatus(500, "Post https://n/exec/c?command=secret&tty=0 EOF")},
			"500 Internal Server Error: Post https://n/exec/c EOF", true,
		},
		{
			"the headers are too large",
			[]http.HandlerFunc{plainAnswer(431, "token"), plainAnswer(431, "token"), plainAnswer(431, "token")},
			"431 Request Header Fields Too Large: token", false,
		},
		{"a gateway's time-out", []http.HandlerFunc{forbidden, plainAnswer(408, "")}, "408 Request Timeout", true},
		{"a WebSocket gets no answer", []http.HandlerFunc{forbidden, dropConnection}, "EOF", true},
		{
			"a gateway gives up on a WebSocket",
			[]http.HandlerFunc{forbidden, plainAnswer(504, "late")},
			"504 Gateway Timeout: late", true,
		},
	} {
		r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{}}
		for i, handler := range c.answers {
			r.refuse[everyProtocol[i]] = handler
		}
		e, _ := r.start(t, relay.Link{})
		err := runScript(t, e, "", Streams{}).err
		r.mu.Lock()
		if fmt.Sprint(err) != c.want || Started(err) != c.started || len(r.offered) != len(c.answers) {
			t.Errorf("%s: got %v, started %v, after %d offers", c.name, err, Started(err), len(r.offered))
		}
		r.mu.Unlock()
	}
}

func TestANodeThatRestartsIsWaitedFor(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		"error dialing backend: dial tcp 192.0.2.1:10250: connect: connection refused",
		"rpc error: code = Unavailable desc = transport: " +
			"Error while dialing: dial unix /run/containerd/containerd.sock: connect: connection refused",
		"pod does not exist",
	} {
		for refusals, comesBack := range map[int32]bool{2: true, 1000: false} {
			backend := &fakeRuntime{test: t.Context()}
			handler := failFirst(refusals, plainAnswer(http.StatusInternalServerError, message), backend)
			r := &fakeRuntime{refuse: map[*protocol]http.HandlerFunc{spdyV4: handler}}
			e, _ := r.start(t, relay.Link{})
			err := runScript(t, e, "", Streams{}).err
			ranOnce := backend.runs.Load() == 1
			if Started(err) != comesBack || (err == nil) != comesBack || ranOnce != comesBack || r.runs.Load() > 0 {
				t.Errorf("%s, %d times: got %v", message, refusals, err)
			}
		}
	}
}

func TestAStatusThatNeverReachedTheNode(t *testing.T) {
	const (
		message = `error sending request: Post "https://n/exec/c?command=secret&output=1": connect: connection refused`
		want    = `error sending request: Post "https://n/exec/c": connect: connection refused`
	)
	_, err := exitCode(metav1.Status{Message: message})
	if Started(err) || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestWhatCRIOSaysOfAContainerThatEnds(t *testing.T) {
	for message, started := range map[string]bool{
		"container is not created or running": false,
		"rpc error: code = NotFound desc = container is not created or running: container process not found": false,
		// It has started the process by then, and kills it.
		"cannot register an exec PID: container is stopping": true,
	} {
		_, err := exitCode(metav1.Status{Message: "error executing command in container: " + message})
		if err == nil || Started(err) != started {
			t.Errorf("%s: got %v, started %v", message, err, Started(err))
		}
	}
}

func TestAMissingProgramHasNotStarted(t *testing.T) {
	forEachProtocol(t, []*protocol{spdyV4, webSocketV4}, func(t *testing.T, r *fakeRuntime) {
		e, _ := r.start(t, relay.Link{})
		if _, err := e.Run(t.Context(), []string{"absent"}, Streams{}); !Lacks(err, "absent") || Lacks(err, "sh") {
			t.Errorf("got %v", err)
		}
	})
}
