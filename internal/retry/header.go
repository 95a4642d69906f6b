package retry

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// retryAfterError is an error whose response had a Retry-After header.
type retryAfterError struct {
	error
	after time.Duration
}

func (e *retryAfterError) Unwrap() error { return e.error }

// WithHeader adds the Retry-After of a response, if it has one, to the error that the response has caused.
func WithHeader(err error, header http.Header) error {
	if after, ok := parseRetryAfter(header); ok {
		return &retryAfterError{err, after}
	}
	return err
}

// parseRetryAfter reads both forms of the header: seconds, and a date.
func parseRetryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0), true
}

// After returns the delay that the server has asked for with an error, or 0.
func After(err error) time.Duration {
	if delayed, ok := errors.AsType[*retryAfterError](err); ok {
		return delayed.after
	}
	return 0
}
