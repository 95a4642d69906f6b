package ansible

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/hashicorp/go-hclog"
	"k8s.io/klog/v2"
)

const (
	recordsKept      = 200
	recordsOnFailure = 20
)

// journal keeps the latest of hclog's JSON records.
type journal struct {
	mu      sync.Mutex
	records []json.RawMessage
}

func (j *journal) Write(record []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.records = append(j.records[max(0, len(j.records)-recordsKept+1):], slices.Clone(record))
	return len(record), nil
}

func (j *journal) last(n int) []json.RawMessage {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.records[max(0, len(j.records)-n):])
}

// divertStderr sends what client-go and credential plugins would print to log, where it is masked and
// comes back with a failure. The returned function collects what is still on its way.
func divertStderr(log hclog.Logger) (flush func(), err error) {
	klog.SetLogger(funcr.New(func(_, line string) { log.Debug("client-go", "line", line) }, funcr.Options{}))
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	os.Stderr = w
	done := make(chan struct{})
	go func() {
		defer close(done)
		for lines := bufio.NewScanner(r); lines.Scan(); {
			log.Warn("stderr", "line", lines.Text())
		}
		_, _ = io.Copy(io.Discard, r) // an overlong line must not block its writer
	}()
	return func() {
		_ = w.Close()
		select {
		case <-done:
		case <-time.After(100 * time.Millisecond): // a plugin's daemon may hold the pipe open
		}
	}, nil
}
