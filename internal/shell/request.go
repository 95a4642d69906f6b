package shell

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Request is one command for a session's script. The head of loop.sh has the format.
type Request struct {
	// Words are a program or a function of the script, and its arguments. They are never parsed as code.
	Words []string
	// Payload follows the words on stdin. The command must read exactly that many bytes, as the function take does.
	Payload io.Reader
	// InMainShell runs a function in the script's own shell, and not in a subshell, so that it can change the
	// directory or a variable. Its stderr is not captured: it reports a failure's text in the variable error.
	InMainShell bool

	// OnOutput reads the command's stdout. What it leaves is skipped.
	OnOutput func(io.Reader) error
	// OnFailure may accept a failure by returning nil. Without it, a failure ends the session. It is not asked about
	// a program that is missing or was stopped by a signal.
	OnFailure func(*ExitError) error
	// OnSuccess is told how long the reply was waited for.
	OnSuccess func(waited time.Duration) error

	// Window, if set, is how many requests with a window may be without a reply.
	Window int
	// ExtraTimeout is added to the time for which the container may be silent.
	ExtraTimeout time.Duration
}

// withoutData keeps only what the reply needs, so that the rest can be freed once it is sent.
func (r Request) withoutData() Request {
	r.Words = nil
	r.Payload = nil
	return r
}

// From this many words or bytes, one dd costs less than a shell's read, which makes a system call or two for each byte.
const (
	minBlockWords = 32
	minBlockBytes = 2 << 10
)

// write sends many plain words as one block, if the script can read an exact number of bytes.
func (r Request) write(w *bufio.Writer, nonce string, readsExactly bool) error {
	block := strings.Join(r.Words, "\n") + "\n" + nonce
	isLong := len(r.Words) >= minBlockWords || len(block) >= minBlockBytes
	if readsExactly && isLong && !slices.ContainsFunc(r.Words, isUnsafeInBlock) {
		fmt.Fprintf(w, "%s %d\n%s", r.header(nonce), len(block), block)
	} else {
		fmt.Fprintf(w, "%s\n%s", r.header(nonce), EscapeLines(r.Words))
	}
	if r.Payload != nil {
		if _, err := w.ReadFrom(r.Payload); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (r Request) header(nonce string) string {
	need := "must"
	if r.OnFailure != nil {
		need = "may"
	}
	where := "sub"
	if r.InMainShell {
		where = "main"
	}
	return fmt.Sprintf("%s %s %s %d", nonce, need, where, len(r.Words))
}

// isUnsafeInBlock reports whether some shell would change or drop a word when it splits a text into lines.
func isUnsafeInBlock(word string) bool {
	return word == "" || strings.ContainsFunc(word, func(c rune) bool { return c < ' ' || c > '~' || c == '\\' })
}

const (
	// BatchSize is the most operands in one request. A shell's cost of collecting words grows with the square of
	// their number.
	BatchSize = 256
	// BatchBytes is the length of operands at which a request is full. It is far below any limit on arguments.
	BatchBytes = 64 << 10
	// BatchWindow is the window of a batch. A runtime with much unread input answers no ping, and a script that works
	// for long would seem cut off.
	BatchWindow = 8
)

// Batches spreads operands over copies of a request. Each has the template's words, some operands, and the suffix.
func Batches(template Request, operands []string, suffix ...string) []Request {
	var requests []Request
	for len(operands) > 0 {
		count := firstBatchSize(operands)
		request := template
		request.Words = slices.Concat(template.Words, operands[:count], suffix)
		request.Window = BatchWindow
		requests = append(requests, request)
		operands = operands[count:]
	}
	return requests
}

func firstBatchSize(operands []string) int {
	length := 0
	for i, operand := range operands {
		if i == BatchSize || length >= BatchBytes {
			return i
		}
		length += len(operand)
	}
	return len(operands)
}
