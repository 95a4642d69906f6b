// Package retry has the one loop that repeats a call: after a transient error, or until a condition holds.
//
// apimachinery's wait package does not fit, as its loops know nothing of Retry-After.
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/utils/clock"
)

// RequestTimeout is how long one API request is retried. It outlasts a restart of the API server or of a kubelet.
const RequestTimeout = 30 * time.Second

// ErrExhausted means that a poll has used up its attempts or its time, and the condition still does not hold.
var ErrExhausted = errors.New("the condition did not hold in time")

// Policy says which errors are retried, how often, and with what delays.
type Policy struct {
	// Backoff gives the delay after each attempt. nil is no delay.
	Backoff Backoff
	// IsTransient reports whether an error is retried. With nil, every error ends the loop.
	IsTransient func(error) bool
	// Timeout is the time after which no attempt begins. 0 is no limit.
	Timeout time.Duration
	// MaxAttempts counts the first attempt too. 0 is no limit.
	MaxAttempts int
	// Clock is the real one if it is nil.
	Clock clock.Clock
}

// ForRequests returns the policy for an API request that may be retried for timeout.
func ForRequests(timeout time.Duration, isTransient func(error) bool) Policy {
	return Policy{Backoff: Exponential(timeout/300, 2, timeout/15), IsTransient: isTransient, Timeout: timeout}
}

// Get retries an API request that returns a value, for RequestTimeout.
func Get[T any](ctx context.Context, isTransient func(error) bool, call func() (T, error)) (T, error) {
	var value T
	err := ForRequests(RequestTimeout, isTransient).Do(ctx, func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// Do repeats call until it succeeds. When it gives up, it returns the last error. If ctx ends during a delay, the
// error wraps the context's cause too.
func (p Policy) Do(ctx context.Context, call func() error) error {
	var last error
	endedInCall := false
	err := p.Poll(ctx, func() (bool, error) {
		last = call()
		endedInCall = ctx.Err() != nil
		return last == nil, last
	})
	switch {
	case err == nil || endedInCall:
		return last
	case ctx.Err() != nil && !errors.Is(err, last):
		return fmt.Errorf("%w; the last try failed: %w", err, last)
	default:
		return err
	}
}

// Poll calls condition until it reports done, or fails with an error that is not transient. If ctx ends, Poll
// returns its cause. At the policy's limits it returns the last error, or else ErrExhausted.
func (p Policy) Poll(ctx context.Context, condition func() (done bool, err error)) error {
	if p.Clock == nil {
		p.Clock = clock.RealClock{}
	}
	began := p.Clock.Now()
	for attempt := 1; ; attempt++ {
		done, err := condition()
		if err == nil && done {
			return nil
		}
		if err != nil && (p.IsTransient == nil || !p.IsTransient(err)) {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		delay, err := p.nextDelay(attempt, p.Clock.Since(began), err)
		if err != nil {
			return err
		}
		if err := sleep(ctx, p.Clock, delay); err != nil {
			return err
		}
	}
}

// nextDelay returns the delay before the next attempt, or the error to give up with. last is nil after an attempt
// that only found the condition unmet.
func (p Policy) nextDelay(attempt int, elapsed time.Duration, last error) (time.Duration, error) {
	giveUp := last
	if last == nil {
		giveUp = ErrExhausted
	}
	if attempt == p.MaxAttempts {
		return 0, giveUp
	}
	var delay time.Duration
	if p.Backoff != nil {
		delay = p.Backoff(attempt, elapsed)
	}
	delay = Delay(delay, last)
	if p.Timeout == 0 {
		return delay, nil
	}
	left := p.Timeout - elapsed
	asked := After(last)
	switch {
	case left <= 0:
		return 0, giveUp
	case asked > p.Timeout:
		return 0, fmt.Errorf("%w; the server asks for a pause of %v, and a request is retried for %v only",
			last, asked, p.Timeout)
	case asked > left:
		return 0, giveUp
	default:
		return min(delay, left), nil
	}
}

// Sleep waits for delay. If ctx ends first, it returns the context's cause.
func Sleep(ctx context.Context, delay time.Duration) error {
	return sleep(ctx, clock.RealClock{}, delay)
}

func sleep(ctx context.Context, c clock.Clock, delay time.Duration) error {
	select {
	case <-c.After(delay):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
