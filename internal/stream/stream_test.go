package stream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/tests/relay"
	"ferry.kube/tests/tree"
)

type ran struct {
	rc             int
	err            error
	stdout, stderr string
}

func runScript(t *testing.T, e Exec, script string, s Streams) ran {
	t.Helper()
	var stdout, stderr strings.Builder
	if s.Stdout == nil {
		s.Stdout = &stdout
	}
	s.Stderr = &stderr
	rc, err := e.Run(t.Context(), []string{"sh", "-c", script}, s)
	return ran{rc, err, stdout.String(), stderr.String()}
}

func forEach(t *testing.T, protocols []*protocol, test func(*testing.T, *runtime)) {
	t.Helper()
	t.Parallel()
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, only(p))
		})
	}
}

var (
	everyProtocol = protocolsFor(Streams{})
	thoseThatEnd  = []*protocol{spdyV4, webSocketV5}
)

func TestOutputAndExitCode(t *testing.T) {
	forEach(t, everyProtocol, func(t *testing.T, r *runtime) {
		e, _ := r.start(t, relay.Link{})
		for _, rc := range []int{0, 3} {
			want := ran{rc: rc, stdout: "out\036", stderr: "err\n"}
			if got := runScript(t, e, fmt.Sprintf(`printf 'out\036'; echo err >&2; exit %d`, rc), Streams{}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestInputThatIsReadLateArrivesWhole(t *testing.T) {
	forEach(t, thoseThatEnd, func(t *testing.T, r *runtime) {
		e, _ := r.start(t, relay.Link{})
		data := tree.Random(1, 24<<20)
		got := runScript(t, e, "sleep 3; cat", Streams{Stdin: strings.NewReader(data), ForeignStdin: true})
		if got.err != nil || got.stdout != data || slices.Contains(r.offered, webSocketV4) {
			t.Errorf("got %d bytes and %v", len(got.stdout), got.err)
		}
	})
}

func TestACutIsNeverASuccess(t *testing.T) {
	forEach(t, everyProtocol, func(t *testing.T, r *runtime) {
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
	forEach(t, thoseThatEnd, func(t *testing.T, r *runtime) {
		e, link := r.start(t, relay.Link{})
		goSilent := writerFunc(func() error { link.GoSilent(); return nil })
		got := runScript(t, e, "cat >/dev/null; sleep 1; echo read; sleep 1", Streams{Stdin: strings.NewReader(tree.Random(2, 1<<20)), ForeignStdin: true, Stdout: goSilent})
		if !errors.Is(got.err, ErrBroken) {
			t.Errorf("got %v", got.err)
		}
	})
}

type writerFunc func() error

func (f writerFunc) Write(p []byte) (int, error) { return len(p), f() }

func TestALiveLinkIsNeverTakenForDead(t *testing.T) {
	forEach(t, everyProtocol, func(t *testing.T, r *runtime) {
		e, _ := r.start(t, relay.Link{BytesPerSecond: 200_000})
		for name, got := range map[string]ran{
			"a quiet command":     runScript(t, e, "sleep 3", Streams{}),
			"a slow upload":       runScript(t, e, "head -c 700000 >/dev/null", Streams{Stdin: strings.NewReader(tree.Random(3, 700_000))}),
			"a slow local writer": runScript(t, e, "echo", Streams{Stdout: writerFunc(func() error { time.Sleep(3 * time.Second); return nil })}),
		} {
			if got.err != nil || got.rc != 0 {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	})
}

func TestLocalErrorsFailTheRun(t *testing.T) {
	forEach(t, everyProtocol, func(t *testing.T, r *runtime) {
		e, _ := r.start(t, relay.Link{})
		broken := errors.New("disk trouble")
		for _, s := range []Streams{{Stdin: iotest.ErrReader(broken)}, {Stdout: writerFunc(func() error { return broken })}} {
			if got := runScript(t, e, "echo; cat", s); !errors.Is(got.err, broken) {
				t.Errorf("got %+v", got)
			}
		}
	})
}

func says(code int, message string) http.HandlerFunc {
	return answer(code, fmt.Sprintf(`{"kind": "Status", "message": %q}`, message))
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestFallback(t *testing.T) {
	t.Parallel()
	forbidden, undialled := says(403, "verb"), says(500, "error dialing backend")
	for _, c := range []struct {
		name    string
		answers []http.HandlerFunc // to each protocol in turn, and no other may be offered
		want    string
		started bool
	}{
		{"401 ends it", []http.HandlerFunc{says(401, "who")}, "401 Unauthorized: who", false},
		{"a cause beats forbidden", []http.HandlerFunc{forbidden, says(404, "no pod"), says(404, "again")}, "404 Not Found: no pod", false},
		{"forbidden beats a proxy's page", []http.HandlerFunc{answer(400, "<p>"), forbidden, forbidden}, "403 Forbidden: verb", false},
		{"the node cannot be dialled", []http.HandlerFunc{undialled, undialled, undialled}, "500 Internal Server Error: error dialing backend", false},
		{"the node fails during a WebSocket handshake", []http.HandlerFunc{forbidden, says(500, "EOF")}, "500 Internal Server Error: EOF", true},
		{"the command is not quoted", []http.HandlerFunc{forbidden, says(500, "Post https://n/exec/c?command=secret&tty=0 EOF")}, "500 Internal Server Error: Post https://n/exec/c EOF", true},
		{"a gateway's time-out", []http.HandlerFunc{forbidden, answer(408, "")}, "408 Request Timeout", true},
		{"a WebSocket gets no answer", []http.HandlerFunc{forbidden, hangUp}, "EOF", true},
		{"a gateway gives up on a WebSocket", []http.HandlerFunc{forbidden, answer(504, "late")}, "504 Gateway Timeout: late", true},
	} {
		r := &runtime{refuse: map[*protocol]http.HandlerFunc{}}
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
		"rpc error: code = Unavailable desc = transport: Error while dialing: dial unix /run/containerd/containerd.sock: connect: connection refused",
		"pod does not exist",
	} {
		for refusals, comesBack := range map[int32]bool{2: true, 1000: false} {
			var left atomic.Int32
			left.Store(refusals)
			back := &runtime{test: t.Context()}
			r := &runtime{refuse: map[*protocol]http.HandlerFunc{spdyV4: func(w http.ResponseWriter, request *http.Request) {
				if left.Add(-1) >= 0 {
					http.Error(w, message, http.StatusInternalServerError)
				} else {
					back.ServeHTTP(w, request)
				}
			}}}
			e, _ := r.start(t, relay.Link{})
			err := runScript(t, e, "", Streams{}).err
			if Started(err) != comesBack || (err == nil) != comesBack || (back.runs.Load() == 1) != comesBack || r.runs.Load() > 0 {
				t.Errorf("%s, %d times: got %v", message, refusals, err)
			}
		}
	}
}

func TestAStatusThatNeverReachedTheNode(t *testing.T) {
	_, err := exitCode(metav1.Status{Message: `error sending request: Post "https://n/exec/c?command=secret&output=1": connect: connection refused`})
	if want := `error sending request: Post "https://n/exec/c": connect: connection refused`; Started(err) || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAMissingProgramHasNotStarted(t *testing.T) {
	forEach(t, []*protocol{spdyV4, webSocketV4}, func(t *testing.T, r *runtime) {
		e, _ := r.start(t, relay.Link{})
		if _, err := e.Run(t.Context(), []string{"absent"}, Streams{}); !Lacks(err, "absent") || Lacks(err, "sh") {
			t.Errorf("got %v", err)
		}
	})
}

func TestVersion5IsBelievedOnlyWithItsMarkers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, status string
		want           error
	}{{"exit 1", `{"status": "Success"}`, ErrBroken}, {"exit 1", "", ErrBroken}, {"exit 0", "", nil}} {
		r := only(webSocketV5)
		r.v5Status = func(string) string { return c.status }
		e, _ := r.start(t, relay.Link{})
		if got := runScript(t, e, c.script, Streams{}); !errors.Is(got.err, c.want) || got.rc != 0 {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestVersion5WithoutAShellWarns(t *testing.T) {
	t.Parallel()
	for want, in := range map[string]io.Reader{"": nil, "input": strings.NewReader("input")} {
		r := only(webSocketV5)
		r.noShell = true
		e, _ := r.start(t, relay.Link{})
		var out strings.Builder
		rc, err := e.Run(t.Context(), []string{"cat"}, Streams{Stdin: in, ForeignStdin: true, Stdout: &out})
		if rc != 0 || err != nil || out.String() != want || len(r.warnings) != 1 || r.runs.Load() != 1 {
			t.Errorf("got %d, %v, %q and the warnings %q", rc, err, &out, r.warnings)
		}
	}
}

func TestSieveAtAnySplit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var sent, want []byte
		var notes, wantNotes []string
		for range random.IntN(12) {
			if c := "\036ab\nN"[random.IntN(5)]; c != 'N' {
				sent, want = append(sent, c), append(want, c)
				continue
			}
			note := "text"[:random.IntN(5)]
			sent, wantNotes = fmt.Appendf(sent, "\036abc%s\n", note), append(wantNotes, note)
		}
		var got bytes.Buffer
		sieve := NewSieve(&got, "abc", func(note string) { notes = append(notes, note) })
		for piece := range slices.Chunk(sent, 1+random.IntN(20)) {
			_, _ = sieve.Write(piece)
		}
		if err := sieve.Flush(); err != nil || !slices.Equal(notes, wantNotes) || !bytes.Equal(got.Bytes(), want) {
			t.Fatalf("%q: got %q and the notes %q", sent, &got, notes)
		}
	}
}

func TestFramesFollowTheLink(t *testing.T) {
	t.Parallel()
	u, now := newUpload(), time.Now()
	for _, c := range []struct{ rate, want int }{{100 << 20, maxFrame}, {100_000, 100_000}, {2000, minFrame}} {
		for until := now.Add(time.Minute); now.Before(until); {
			size := u.frameSize()
			frames := u.data(make([]byte, size))
			if frames[0].kind == ping {
				u.confirm(frames[0].data, now)
			}
			now = now.Add(time.Duration(size) * time.Second / time.Duration(c.rate))
		}
		if got := u.frameSize(); got < c.want*9/10 || got > c.want*11/10 {
			t.Errorf("at %d bytes a second a frame has %d", c.rate, got)
		}
	}
}
