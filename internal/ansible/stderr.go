package ansible

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"k8s.io/klog/v2"
)

const stderrLinesKept = 100

// stderrDelay is how long the last lines may take to be read.
const stderrDelay = 100 * time.Millisecond

// divertedStderr holds what credential plugins print. It cannot be logged at once, as a plugin may print a token before
// that is known for masking.
type divertedStderr struct {
	pipe *os.File
	// flushed gets a value for each line that take has written.
	flushed chan struct{}

	mu   sync.Mutex
	held []string
}

// flushLine follows all that was printed before a call of take.
const flushLine = "\036flush"

// divertStderr takes over what client-go and credential plugins would print.
func divertStderr(log hclog.Logger) (*divertedStderr, error) {
	klog.SetLoggerWithOptions(logr.New(klogSink{log}), klog.ContextualLogger(true))
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	os.Stderr = w
	s := &divertedStderr{pipe: w, flushed: make(chan struct{}, 1)}
	go s.read(r)
	return s, nil
}

func (s *divertedStderr) read(r io.Reader) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		line, isFlush := strings.CutSuffix(lines.Text(), flushLine)
		if line != "" {
			s.mu.Lock()
			s.held = append(lastN(s.held, stderrLinesKept-1), line)
			s.mu.Unlock()
		}
		if isFlush && len(s.flushed) == 0 {
			s.flushed <- struct{}{}
		}
	}
	_, _ = io.Copy(io.Discard, r) // an overlong line must not block its writer
}

// take returns the lines since its last call. s may be nil.
func (s *divertedStderr) take() []string {
	if s == nil {
		return nil
	}
	_, _ = fmt.Fprintln(s.pipe, flushLine)
	select {
	case <-s.flushed:
	case <-time.After(stderrDelay):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := s.held
	s.held = nil
	return lines
}

// klogSink passes client-go's records to the task's log.
type klogSink struct{ log hclog.Logger }

// klogLevels maps klog's verbosity to a level. Above these, client-go would log headers, bodies, and URLs, which hold
// commands.
var klogLevels = []hclog.Level{hclog.Info, hclog.Trace, hclog.Trace, hclog.Trace, hclog.Trace}

func (klogSink) Init(logr.RuntimeInfo)          {}
func (c klogSink) WithName(string) logr.LogSink { return c }

func (c klogSink) Enabled(verbosity int) bool {
	return verbosity < len(klogLevels) && klogLevels[verbosity] >= c.log.GetLevel()
}

func (c klogSink) WithValues(pairs ...any) logr.LogSink {
	return klogSink{c.log.With(asStrings(pairs)...)}
}

func (c klogSink) Info(verbosity int, line string, pairs ...any) {
	if c.Enabled(verbosity) {
		c.log.With(asStrings(pairs)...).Log(klogLevels[verbosity], "client-go", "line", line)
	}
}

// Error is a warning here, as it need not fail the task.
func (c klogSink) Error(err error, line string, pairs ...any) {
	c.log.With(asStrings(pairs)...).Warn("client-go", "line", line, "error", err)
}

// asStrings puts values of any shape within reach of masking and clipping.
func asStrings(values []any) []any {
	texts := make([]any, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprint(v)
	}
	return texts
}
