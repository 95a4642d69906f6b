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
	klog.SetLoggerWithOptions(logr.New(clientLog{log}), klog.ContextualLogger(true))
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
		for lines := bufio.NewScanner(r); lines.Scan(); {
			mu.Lock()
			held = append(held[max(0, len(held)-stderrLinesKept+1):], lines.Text())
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

// clientLog is client-go's logger.
type clientLog struct{ log hclog.Logger }

// clientLevels go by klog's verbosity. Above these it would log URLs, which hold commands, and headers and bodies.
var clientLevels = []hclog.Level{hclog.Info, hclog.Trace, hclog.Trace, hclog.Trace, hclog.Trace}

func (clientLog) Init(logr.RuntimeInfo)          {}
func (c clientLog) WithName(string) logr.LogSink { return c }

func (c clientLog) Enabled(verbosity int) bool {
	return verbosity < len(clientLevels) && clientLevels[verbosity] >= c.log.GetLevel()
}

func (c clientLog) WithValues(pairs ...any) logr.LogSink {
	return clientLog{c.log.With(asTexts(pairs)...)}
}

func (c clientLog) Info(verbosity int, line string, pairs ...any) {
	if c.Enabled(verbosity) {
		c.log.With(asTexts(pairs)...).Log(clientLevels[verbosity], "client-go", "line", line)
	}
}

// Error is a warning here, as it need not fail the task.
func (c clientLog) Error(err error, line string, pairs ...any) {
	c.log.With(asTexts(pairs)...).Warn("client-go", "line", line, "error", err)
}

// asTexts puts values of any shape within reach of masking and clipping.
func asTexts(values []any) []any {
	texts := make([]any, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprint(v)
	}
	return texts
}
