// Package progress logs where long work stands, every few seconds. Short work logs nothing.
package progress

import (
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Message marks the records, so that they can be shown while the task runs.
const Message = "progress"

const interval = 4 * time.Second

// Status is a line for people, and the same facts as a record's fields.
type Status struct {
	Detail string
	Fields []any
}

// Meter has a clock of its own, so that work which is stuck in a call is reported too.
type Meter struct {
	source     atomic.Pointer[func() Status]
	stop, done chan struct{}
}

// Start begins with detail. The caller must call Stop.
func Start(log hclog.Logger, detail string) *Meter {
	m := &Meter{stop: make(chan struct{}), done: make(chan struct{})}
	m.Say(detail)
	began, ticks := time.Now(), time.Tick(interval)
	go func() {
		defer utilruntime.HandleCrash()
		defer close(m.done)
		for {
			select {
			case <-ticks:
				status := (*m.source.Load())()
				log.With(status.Fields...).Info(Message, "detail", status.Detail, "duration", Since(began))
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

// Say sets the status.
func (m *Meter) Say(detail string, fields ...any) {
	m.Track(func() Status { return Status{detail, fields} })
}

// Track has the status come from source, which is called on another goroutine.
func (m *Meter) Track(source func() Status) { m.source.Store(&source) }

// Stop returns after the last record.
func (m *Meter) Stop() {
	close(m.stop)
	<-m.done
}

// Since gives a record's duration, which is in seconds.
func Since(start time.Time) float64 { return float64(time.Since(start).Milliseconds()) / 1000 }
