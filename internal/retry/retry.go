// Package retry repeats a request after a transient error, with jitter, and no sooner than the server has asked.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// Limit is how long one request is retried. It outlasts a restart of the API server or of a kubelet.
const Limit = 30 * time.Second

// Do repeats call while its error is transient, and begins no try after limit.
func Do(ctx context.Context, limit time.Duration, transient func(error) bool, call func() error) error {
	deadline := time.Now().Add(limit)
	for pause := limit / 300; ; pause = min(2*pause, limit/15) {
		err := call()
		left := time.Until(deadline)
		if err == nil || ctx.Err() != nil || !transient(err) || left <= 0 {
			return err
		}
		if After(err) > limit {
			return fmt.Errorf("%w; the server asks for a pause of %v, and a request is retried for %v only", err, After(err), limit)
		}
		if After(err) > left {
			return err
		}
		select {
		case <-time.After(min(Pause(pause, err), left)):
		case <-ctx.Done():
			return fmt.Errorf("%w; the last try failed: %w", context.Cause(ctx), err)
		}
	}
}

// Get is Do for a call that returns a value.
func Get[T any](ctx context.Context, transient func(error) bool, call func() (T, error)) (value T, err error) {
	err = Do(ctx, Limit, transient, func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// Pause returns how long to wait after a call whose caller would usually wait for usual. An error adds jitter, so
// that tasks which failed together do not come back together.
func Pause(usual time.Duration, err error) time.Duration {
	if err == nil {
		return usual
	}
	jitter := rand.N(usual/2 + 1)
	return max(usual-jitter, After(err)+jitter)
}

// delayedError came with a Retry-After header.
type delayedError struct {
	error
	after time.Duration
}

func (e *delayedError) Unwrap() error { return e.error }

// WithHeader adds the Retry-After of an answer, in seconds or as a date, to the error that the answer has caused.
func WithHeader(err error, header http.Header) error {
	value := header.Get("Retry-After")
	if seconds, invalid := strconv.ParseUint(value, 10, 31); invalid == nil {
		return &delayedError{err, time.Duration(seconds) * time.Second}
	}
	date, invalid := http.ParseTime(value)
	if invalid != nil {
		return err
	}
	now, invalid := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
	if invalid != nil {
		now = time.Now()
	}
	return &delayedError{err, max(date.Sub(now), 0)}
}

// After returns the pause that the server has asked for with an error, or 0.
func After(err error) time.Duration {
	if delayed, ok := errors.AsType[*delayedError](err); ok {
		return delayed.after
	}
	return 0
}
