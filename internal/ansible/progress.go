package ansible

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

const (
	progressInterval = 4 * time.Second
	// unchangedInterval is the time after which a line that has not changed is repeated.
	unchangedInterval = 30 * time.Second
)

// Progress is where long work stands: a line for people, and the same facts as a log record's fields.
type Progress struct {
	Detail string
	Fields []any
}

// ProgressReporter shows and logs the latest progress every few seconds, so short work reports nothing. It has a
// timer of its own, so that work which is stuck in a call is reported too.
type ProgressReporter struct {
	log      hclog.Logger
	interval time.Duration
	latest   atomic.Pointer[func() Progress]
	start    sync.Once
	stop     chan struct{}
	running  sync.WaitGroup
}

// NewProgressReporter returns a reporter whose records carry labels, given as names and values. The caller must
// call Stop.
func (t *Task) NewProgressReporter(labels ...any) *ProgressReporter {
	log := t.progressLog
	if log == nil { // a test has made the Task
		log = hclog.NewNullLogger()
	}
	return &ProgressReporter{log: log.With(labels...), interval: progressInterval, stop: make(chan struct{})}
}

// Every makes the reporter wait longer between its records, up to 30 seconds. It comes before Set.
func (r *ProgressReporter) Every(interval time.Duration) *ProgressReporter {
	r.interval = interval
	return r
}

// Set replaces the progress to report. describe is called for each record, on another goroutine. The reported
// duration counts from the first Set.
func (r *ProgressReporter) Set(describe func() Progress) {
	r.latest.Store(&describe)
	r.start.Do(func() { r.running.Go(r.report) })
}

// Stop returns after the last record.
func (r *ProgressReporter) Stop() {
	close(r.stop)
	r.running.Wait()
}

func (r *ProgressReporter) report() {
	defer utilruntime.HandleCrash()
	began := time.Now()
	var lastDetail string
	repeatAt := began.Add(unchangedInterval)
	for {
		select {
		case <-time.After(min(r.interval, time.Until(repeatAt))):
		case <-r.stop:
			return
		}
		describe := *r.latest.Load()
		now := describe()
		if now.Detail == lastDetail && time.Now().Before(repeatAt) {
			continue
		}
		r.log.With(now.Fields...).Info("progress", "detail", now.Detail, "duration", time.Since(began).Seconds())
		lastDetail = now.Detail
		repeatAt = time.Now().Add(unchangedInterval)
	}
}
