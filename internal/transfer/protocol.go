package transfer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

// maxUnannounced bounds output whose length is not known beforehand, such as that of a file in /proc.
const maxUnannounced = 256 << 20

// request is one command for container.sh, whose head comment has the format.
type request struct {
	words   []string
	payload io.Reader // exactly as many bytes as the words announce
	output  func(io.Reader) error
	// declined judges a failure. Without it, a failure ends the script.
	declined func(*ContainerError) error
	// succeeded is told how long the reply was waited for.
	succeeded func(time.Duration) error
	// window, if set, is how many such requests may be without a reply.
	window int
	// patience is added to the time for which the container may be silent.
	patience time.Duration
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// manyWords is from where one dd costs less than a shell's read, which takes a system call or two for each byte.
// So it does for a few long ones.
const manyWords, manyBytes = 32, 2 << 10

// isPlain reports whether every shell leaves a word as it is when it splits a text into lines.
func isPlain(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(c rune) bool { return c < ' ' || c > '~' || c == '\\' })
}

// write sends many plain words as one block, if the script can take an exact number of bytes.
func (r request) write(w *bufio.Writer, nonce string, exact bool) error {
	need := "must"
	if r.declined != nil {
		need = "may"
	}
	block := strings.Join(r.words, "\n") + "\n" + nonce
	isLong := len(r.words) >= manyWords || len(block) >= manyBytes
	if exact && isLong && !slices.ContainsFunc(r.words, func(word string) bool { return !isPlain(word) }) {
		fmt.Fprintf(w, "%s %s %d %d\n%s", nonce, need, len(r.words), len(block), block)
	} else {
		fmt.Fprintf(w, "%s %s %d\n", nonce, need, len(r.words))
		for _, word := range r.words {
			fmt.Fprintf(w, "%s\n", stream.Escape(word))
		}
	}
	if r.payload != nil {
		if _, err := w.ReadFrom(r.payload); err != nil {
			return err
		}
	}
	return w.Flush()
}

const (
	// The shell's cost of collecting words grows with the square of their number.
	batchSize = 256
	// batchBytes is far below any limit on arguments.
	batchBytes = 64 << 10
	// A runtime with much unread input answers no ping, and a script that works for long would seem cut off.
	batchWindow = 8
)

// batches spreads operands over copies of a request.
func batches(template request, operands []string, suffix ...string) []request {
	var requests []request
	for len(operands) > 0 {
		n := 0
		for length := 0; n < min(len(operands), batchSize) && length < batchBytes; n++ {
			length += len(operands[n])
		}
		r := template
		r.words, r.window = slices.Concat(r.words, operands[:n], suffix), batchWindow
		requests, operands = append(requests, r), operands[n:]
	}
	return requests
}

// replyReader cuts the script's output at its boundaries. They are random, so a file's length need not be
// known beforehand, and a cut stream cannot pass for the end of one.
type replyReader struct {
	in       *bufio.Reader
	boundary []byte
	clear    int  // buffered bytes known to come before the next boundary
	atEnd    bool // the boundary follows them
}

func newReplyReader(r io.Reader, nonce string) *replyReader {
	return &replyReader{in: bufio.NewReaderSize(r, 256<<10), boundary: []byte("\036" + nonce)}
}

// Read returns io.EOF at a boundary, and only there. An error that wraps io.EOF is the cause of a cut, and no end.
func (r *replyReader) Read(p []byte) (int, error) {
	for r.clear == 0 {
		if r.atEnd {
			return 0, io.EOF
		}
		if _, err := r.in.Peek(len(r.boundary)); err == io.EOF {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		r.clear = bytes.Index(buffered, r.boundary)
		if r.atEnd = r.clear >= 0; !r.atEnd {
			r.clear = len(buffered) - len(r.boundary) + 1
		}
	}
	n, err := r.in.Read(p[:min(len(p), r.clear)])
	r.clear -= n
	return n, err
}

// section gives what comes before the next boundary to use, and skips what that leaves.
func (r *replyReader) section(use func(io.Reader) error) error {
	if use != nil {
		if err := use(r); err != nil {
			return err
		}
	}
	if _, err := io.CopyN(io.Discard, r, maxUnannounced); err != io.EOF { //nolint:errorlint // see Read
		return cmp.Or(err, errors.New("the container sends far more than it was asked for"))
	}
	r.atEnd = false
	_, err := r.in.Discard(len(r.boundary))
	return err
}

// read takes the reply to a request.
func (r *replyReader) read(to request) error {
	began := time.Now()
	if err := r.section(to.output); err != nil {
		return err
	}
	var verdict string
	if err := r.section(func(in io.Reader) (err error) { verdict, err = readShort(in); return err }); err != nil {
		return err
	}
	code, text, _ := strings.Cut(verdict, " ")
	status, err := strconv.Atoi(code)
	switch {
	case err != nil:
		return fmt.Errorf("the container's shell answered %.200q in place of a status", verdict)
	case status == 0 && to.succeeded != nil:
		return to.succeeded(time.Since(began))
	case status == 0:
		return nil
	}
	failure := newContainerError(status, text)
	switch {
	case status == killed || status == terminated: // as when the container stops: that is no answer
		return &cutError{failure}
	case to.declined == nil || status == noSuchProgram:
		return failure
	default:
		return to.declined(failure)
	}
}

// Exit statuses as a shell reports them.
const (
	noSuchProgram = 127
	killed        = 128 + 9
	terminated    = 128 + 15
)

// readShort has room for a complaint of each name in a batch, however it is quoted.
func readShort(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, 16*batchBytes))
	return string(text), err
}
