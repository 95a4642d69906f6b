// Package clock turns the seconds of options into limits, and pauses for as long as a context lasts.
package clock

import (
	"context"
	"time"
)

// longest is over sixty years, yet far from where a Duration or a 32-bit count of seconds would overflow.
const longest = 2_000_000_000

// Seconds converts a number that comes from outside. One that overflowed could set a limit in the past.
func Seconds(n int) time.Duration { return time.Duration(min(n, longest)) * time.Second }

// Within ends a context with cause after limit seconds. 0 is no limit.
func Within(ctx context.Context, limit int, cause error) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, Seconds(limit), cause)
}

// Sleep returns false if ctx has ended.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
