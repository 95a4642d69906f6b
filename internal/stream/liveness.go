package stream

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"ferry.kube/internal/retry"
)

// patience is how long a link may be silent. Pings wait for silence, because one that reaches the runtime
// after the command has finished resets the connection and destroys the output still in flight.
type patience struct {
	firstPing, betweenPings, limit time.Duration
	// retry is how long a stream is asked for again.
	retry time.Duration
}

var standardPatience = patience{firstPing: 10 * time.Second, betweenPings: 3 * time.Second, limit: 30 * time.Second, retry: retry.Limit}

// ear measures silence as the time spent waiting for a byte. While a slow local writer keeps the session
// from reading, the link is not to blame.
type ear struct {
	conn         io.Reader
	waitingSince atomic.Pointer[time.Time]
}

func (e *ear) Read(p []byte) (int, error) {
	e.waitingSince.Store(new(time.Now()))
	defer e.waitingSince.Store(nil)
	return e.conn.Read(p)
}

func (e *ear) silence() time.Duration {
	if since := e.waitingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// watch tells a quiet command from a dead link: only the first answers pings.
func (s *session) watch(ctx context.Context) error {
	tick := s.patience.betweenPings / 3
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var pinged time.Time
	var silence time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// It grows by ticks, so that a pause of this process, in which it sent no ping, does not count.
		silence = min(silence+tick, s.ear.silence())
		if silence >= s.patience.limit {
			if err := s.judgeSilence(); err != nil {
				return err
			}
		}
		if silence >= s.patience.firstPing && time.Since(pinged) >= s.patience.betweenPings {
			s.offer(s.upload.probe())
			pinged = time.Now()
		}
	}
}

// judgeSilence excuses a runtime that is clogged with unread input, as it answers no ping. TCP keepalive still
// watches the link.
func (s *session) judgeSilence() error {
	clogged := s.streams.ForeignStdin && s.upload.mayClog()
	switch {
	case clogged && s.outputsEnded.Load() == 2: // containerd then waits for ever to deliver the rest
		return fmt.Errorf("%w: the command ended without reading all its input, and the runtime is stuck on the rest", ErrBroken)
	case clogged && (s.streams.Beats == nil || !s.streams.Beats()):
		return nil
	default:
		return fmt.Errorf("%w: nothing came for %v, not even the answer to a ping; check the network and the pod's node", ErrBroken, s.patience.limit)
	}
}
