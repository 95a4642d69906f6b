package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// MaxOutput bounds output whose length is not known beforehand, such as that of a file in /proc.
const MaxOutput = 256 << 20

// maxText has room for an error message about each operand of a batch, however it is quoted.
const maxText = 16 * BatchBytes

// replyReader cuts the script's output into sections at its boundaries. They are random, so a file's length need not
// be known beforehand, and a cut stream cannot pass for the end of a section.
type replyReader struct {
	in       *bufio.Reader
	boundary []byte
	// available counts the buffered bytes that are known to come before the next boundary.
	available int
	// boundaryFollows says that the boundary comes right after them.
	boundaryFollows bool
}

func newReplyReader(r io.Reader, nonce string) *replyReader {
	return &replyReader{in: bufio.NewReaderSize(r, 256<<10), boundary: []byte("\036" + nonce)}
}

// Read returns io.EOF at a boundary, and only there. An error that wraps io.EOF is the cause of a disconnect.
func (r *replyReader) Read(p []byte) (int, error) {
	for r.available == 0 {
		if r.boundaryFollows {
			return 0, io.EOF
		}
		if err := r.fill(); err != nil {
			return 0, err
		}
	}
	n, err := r.in.Read(p[:min(len(p), r.available)])
	r.available -= n
	return n, err
}

// fill waits for more output, and looks for the boundary in it.
func (r *replyReader) fill() error {
	if _, err := r.in.Peek(len(r.boundary)); err != nil {
		return unexpectedEOF(err)
	}
	buffered, _ := r.in.Peek(r.in.Buffered())
	index := bytes.Index(buffered, r.boundary)
	if index < 0 {
		r.available = len(buffered) - len(r.boundary) + 1 // The rest may be the beginning of a boundary.
		return nil
	}
	r.available = index
	r.boundaryFollows = true
	return nil
}

func unexpectedEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // see Read
		return io.ErrUnexpectedEOF
	}
	return err
}

// skipSection drops what is left of a section, and the boundary after it.
func (r *replyReader) skipSection() error {
	if _, err := io.CopyN(io.Discard, r, MaxOutput); err != io.EOF { //nolint:errorlint // see Read
		return cmp.Or(err, errors.New("the container sends far more than it was asked for"))
	}
	r.boundaryFollows = false
	_, err := r.in.Discard(len(r.boundary))
	return err
}

// readText reads a section that should be short.
func (r *replyReader) readText() (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxText))
	if err != nil {
		return "", err
	}
	return string(text), r.skipSection()
}

// readReady reads the ready line, which begins with a boundary. A profile may print something before that.
func (r *replyReader) readReady() (Ready, error) {
	before, err := r.readText()
	if err != nil {
		return Ready{}, err
	}
	line, err := r.in.ReadSlice('\n')
	if err != nil {
		return Ready{}, unexpectedEOF(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(line), ReadyMarker))
	ready, ok := ParseReady(text)
	if !ok {
		return Ready{}, fmt.Errorf("the container's sh is not a POSIX shell; it answered %.200q", before+text)
	}
	return ready, nil
}

// readReply reads the reply to a request, and calls the request's handlers.
func (r *replyReader) readReply(request Request) error {
	began := time.Now()
	if request.OnOutput != nil {
		if err := request.OnOutput(r); err != nil {
			return err
		}
	}
	if err := r.skipSection(); err != nil {
		return err
	}
	trailer, err := r.readText()
	if err != nil {
		return err
	}
	code, stderr, _ := strings.Cut(trailer, " ")
	status, err := strconv.Atoi(code)
	if err != nil {
		return fmt.Errorf("the container's shell answered %.200q in place of a status", trailer)
	}
	if status != 0 {
		return request.handleFailure(&ExitError{Status: status, Stderr: stderr})
	}
	if request.OnSuccess != nil {
		return request.OnSuccess(time.Since(began))
	}
	return nil
}

func (r Request) handleFailure(failure *ExitError) error {
	switch {
	case isStopStatus(failure.Status): // The container may be stopping, so this says nothing about the request.
		return &DisconnectError{failure}
	case r.OnFailure == nil || failure.ProgramNotFound():
		return failure
	default:
		return r.OnFailure(failure)
	}
}
