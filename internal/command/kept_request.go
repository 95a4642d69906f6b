package command

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

// keptRequest is the client's side of one request to kept.sh. Its markers fill the fields in.
type keptRequest struct {
	invocation
	// tag marks the command's processes, and is the nonce of the markers within its output.
	tag            string
	stdout, stderr io.Writer
	ioErrors       *ioErrorTrap

	// started fires just before the command starts. parentPID may be read from then on, and is 0 without /proc.
	started   *event
	parentPID int
	inputCut  *event
	// exited fires when the command's first process has ended, and all its output has arrived. exitCode may be read
	// from then on.
	exited       *event
	exitCode     int
	endedMarkers int
	// done fires when no process can write to the command's outputs any more.
	done        *event
	doneMarkers int
}

// newKeptRequest calls onIOError at the first failure to read the input or to write an output.
func newKeptRequest(inv invocation, onIOError func(error)) *keptRequest {
	r := &keptRequest{
		invocation: inv,
		tag:        rand.Text(),
		ioErrors:   &ioErrorTrap{onError: onIOError},
		started:    newEvent(),
		inputCut:   newEvent(),
		exited:     newEvent(),
		done:       newEvent(),
	}
	r.stdout = stream.NewMarkerFilter(r.ioErrors.guard(inv.stdout), r.tag, r.onCommandMarker)
	r.stderr = stream.NewMarkerFilter(r.ioErrors.guard(inv.stderr), r.tag, r.onCommandMarker)
	return r
}

// send writes the request with the command's input. A write fails once the stream has ended, which is reported there.
func (r *keptRequest) send(w io.Writer, nonce string) {
	header := fmt.Sprintf("%s %s %d %d\n", nonce, r.tag, r.stdinSize, len(r.argv))
	_, err := io.WriteString(w, header+shell.EscapeLines(r.argv))
	if err != nil || r.stdinSize == 0 {
		return
	}
	buffer := make([]byte, min(r.stdinSize, inputBufferSize))
	sent, err := io.CopyBuffer(w, io.LimitReader(r.stdin, r.stdinSize), buffer)
	if err == nil && sent < r.stdinSize {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		r.ioErrors.report(fmt.Errorf("reading the command's input: %w", err))
	}
}

func (r *keptRequest) onShellMarker(text string) {
	name, value, _ := strings.Cut(text, " ")
	switch {
	case name == "started" && !r.started.hasFired():
		r.parentPID, _ = strconv.Atoi(value)
		r.started.fire()
	case name == "done":
		r.doneMarkers++
		if r.doneMarkers == 2 {
			r.done.fire()
		}
	}
}

func (r *keptRequest) onCommandMarker(text string) {
	name, value, _ := strings.Cut(text, " ")
	code, err := strconv.Atoi(value)
	switch {
	case name == "cut":
		r.inputCut.fire()
	case name == "ended" && err == nil && !r.exited.hasFired():
		r.exitCode = code
		r.endedMarkers++
		if r.endedMarkers == 2 {
			r.exited.fire()
		}
	}
}
