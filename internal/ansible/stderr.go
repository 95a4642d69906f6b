package ansible

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"k8s.io/klog/v2"
)

const stderrLinesKept = 100

// divertStderr takes over what client-go and credential plugins would print. The returned function logs the
// plugins' lines. That waits for the end, as a plugin may print a token before it is known for masking.
func divertStderr(log hclog.Logger) (flush func(), err error) {
	klog.SetLoggerWithOptions(logr.New(klogSink{log}), klog.ContextualLogger(true))
	r, w, err := os.Pipe()
	if err != nil {
		return func() {}, err
	}
	os.Stderr = w
	var mu sync.Mutex
	var held []string
	done := make(chan struct{})
	go func() {
		defer close(done)
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			mu.Lock()
			held = append(lastN(held, stderrLinesKept-1), lines.Text())
			mu.Unlock()
		}
		_, _ = io.Copy(io.Discard, r) // an overlong line must not block its writer
	}()
	return func() {
		_ = w.Close()
		select {
		case <-done:
		case <-time.After(100 * time.Millisecond): // a plugin's daemon may hold the pipe open
		}
		mu.Lock()
		defer mu.Unlock()
		for _, line := range held {
			log.Warn("stderr", "line", line)
		}
	}, nil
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
