package stream

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"ferry.kube/internal/retry"
)

type timeouts struct {
	// firstPing is how long a link is idle before it is pinged. Pings wait for that, because one that reaches the
	// runtime after the command has finished resets the connection and destroys the output still in flight.
	// They cannot wait for longer, as load balancers close an idle connection after as little as 10 s.
	firstPing    time.Duration
	pingInterval time.Duration
	// idle is how long a link may be idle before it counts as dead.
	idle time.Duration
	// retry is how long a handshake is retried.
	retry time.Duration
}

var defaultTimeouts = timeouts{
	firstPing:    5 * time.Second,
	pingInterval: 3 * time.Second,
	idle:         30 * time.Second,
	retry:        retry.RequestTimeout,
}

// idleReader measures how long the current Read has waited for a byte. Time between reads does not count, as a slow
// local writer is not the link's fault.
type idleReader struct {
	in           io.Reader
	waitingSince atomic.Pointer[time.Time]
}

func (r *idleReader) Read(p []byte) (int, error) {
	r.waitingSince.Store(new(time.Now()))
	defer r.waitingSince.Store(nil)
	return r.in.Read(p)
}

func (r *idleReader) idleTime() time.Duration {
	if since := r.waitingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// monitorLiveness tells a quiet command from a dead link: only the first answers pings.
func (c *connection) monitorLiveness(ctx context.Context) error {
	tick := c.timeouts.pingInterval / 3
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var lastPingAt time.Time
	var idle time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// It grows by ticks, so that a pause of this process, in which it sent no ping, does not count.
		idle = min(idle+tick, c.reader.idleTime())
		if idle >= c.timeouts.idle {
			if err := c.idleError(); err != nil {
				return err
			}
		}
		if idle >= c.timeouts.firstPing && time.Since(lastPingAt) >= c.timeouts.pingInterval {
			c.queueControlFrame(c.upload.livenessPing())
			lastPingAt = time.Now()
		}
	}
}

// idleError returns the error for a link that has been idle for too long. It is nil if the runtime may be blocked by
// unread input, as it then answers no ping. TCP keepalive still watches the link.
func (c *connection) idleError() error {
	blocked := c.streams.UserStdin && c.upload.mayBlockRuntime()
	if blocked && c.outputsEnded.Load() == 2 { // containerd then waits for ever to deliver the rest.
		return fmt.Errorf("%w: the command ended without reading all its input, and the runtime is stuck on the rest",
			ErrBroken)
	}
	hasHeartbeat := c.streams.HasHeartbeat != nil && c.streams.HasHeartbeat()
	if blocked && !hasHeartbeat {
		return nil
	}
	return fmt.Errorf("%w: nothing came for %v, not even the answer to a ping; check the network and the pod's node",
		ErrBroken, c.timeouts.idle)
}
