package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"ferry.kube/internal/stream"
)

// replay is a runner whose container prints a text, in pieces of a size. The text begins on stderr, and each "|"
// changes to the other output.
type replay struct {
	text      string
	pieceSize int
	onWritten func()
}

func (r replay) Run(_ context.Context, _ []string, s stream.Streams) (int, error) {
	for i, part := range strings.Split(r.text, "|") {
		for piece := range slices.Chunk([]byte(part), r.pieceSize) {
			_, _ = []io.Writer{s.Stderr, s.Stdout}[i%2].Write(piece)
			r.onWritten()
		}
	}
	return 0, nil
}

// published returns the fields that other goroutines may read once an event has fired, or "" before that.
func published(e *event, fields ...any) string {
	if !e.hasFired() {
		return ""
	}
	return fmt.Sprintln(fields...)
}

// replayTo runs a stream, and returns the published fields at its end. It fails if one has changed.
func replayTo(t *testing.T, p *parentShell, r replay, runStream func(), fields func() []string) []string {
	t.Helper()
	last := fields()
	r.onWritten = func() {
		for i, now := range fields() {
			if last[i] != "" && last[i] != now {
				t.Errorf("%q: %q was published, and has become %q", r.text, last[i], now)
			}
			last[i] = now
		}
	}
	p.Nonce, p.executor.Runner = "N", r
	runStream()
	return last
}

func replayToWrapper(t *testing.T, r replay) (outcome string, hasExited bool) {
	t.Helper()
	var stdout, stderr strings.Builder
	w := &wrapper{parentShell: newParentShell(Executor{}, ""), onCommandEnd: func() {}, exited: newEvent()}
	run := func() { w.runStream(t.Context(), nil, stream.Streams{Stdout: &stdout, Stderr: &stderr}, w.onMarker) }
	fields := replayTo(t, w.parentShell, r, run, func() []string {
		return []string{
			published(w.ready, w.readyLine, w.leaderPID),
			published(w.exited, w.exitCode, w.commandEnded, w.startFailure),
		}
	})
	return fmt.Sprintf("%q %q %q", &stdout, &stderr, fields), w.exited.hasFired()
}

func replayToKeptShell(t *testing.T, r replay) (outcome string, hasExited bool) {
	t.Helper()
	var stdout, stderr strings.Builder
	request := newKeptRequest(invocation{}, func(error) {})
	// With its random tag, the same text would not always mean the same.
	request.stdout = stream.NewMarkerFilter(&stdout, "T", request.onCommandMarker)
	request.stderr = stream.NewMarkerFilter(&stderr, "T", request.onCommandMarker)
	k := &KeptShell{parent: newParentShell(Executor{}, ""), current: request}
	stdin, _ := io.Pipe()
	fields := replayTo(t, k.parent, r, func() { k.runStream(t.Context(), stdin) }, func() []string {
		return []string{
			published(request.started, request.parentPID), published(request.exited, request.exitCode),
			published(request.inputCut), published(request.done),
		}
	})
	return fmt.Sprintf("%q %q %q", &stdout, &stderr, fields), request.exited.hasFired()
}

// N stands for the nonce of the shell, and T for the tag of a command on a kept stream.
func FuzzMarkers(f *testing.F) {
	const ready = "a profile\n\036Nleader 5\n\036Nready 7 0022 sleep\n"
	f.Add(false, ready+"err|out\036|\036Nended 3\n|\036Nflushed\nlate")
	f.Add(false, ready+"\036Nfailed directory\n")
	f.Add(true, ready+"\036Nstarted 9\nerr\036Tcut\n\036Tended 3\n\036Ndone\n|out\036\036N\n\036Tended 3\n\036Ndone\n")
	f.Add(false, ready+"\036Nended 3\n|\036Nflushed\n|\036Nended 0\n\036Nfailed program\n")
	f.Add(true, ready+"\036Nstarted 9\n\036Nstarted 1\n")
	f.Fuzz(func(t *testing.T, isKept bool, text string) {
		run := replayToWrapper
		if isKept {
			run = replayToKeptShell
		}
		got, hasExited := run(t, replay{text: text, pieceSize: 1 << 20})
		if bytewise, _ := run(t, replay{text: text, pieceSize: 1}); got != bytewise {
			t.Errorf("%q gave %s, but byte by byte %s", text, got, bytewise)
		}
		if hasExited && strings.Count(text, "\036") < 3 {
			t.Errorf("%q gave %s, without a ready line and the ends of both outputs", text, got)
		}
	})
}
