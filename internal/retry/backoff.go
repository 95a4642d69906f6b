package retry

import (
	"math"
	"math/rand/v2"
	"time"
)

// Backoff returns the delay after an attempt. The first attempt is 1, and elapsed counts from its start.
type Backoff func(attempt int, elapsed time.Duration) time.Duration

// Constant always waits for delay.
func Constant(delay time.Duration) Backoff {
	return func(int, time.Duration) time.Duration { return delay }
}

// Exponential begins with first, and multiplies it by factor after each attempt, up to longest.
func Exponential(first time.Duration, factor float64, longest time.Duration) Backoff {
	return func(attempt int, _ time.Duration) time.Duration {
		delay := float64(first) * math.Pow(factor, float64(attempt-1))
		return time.Duration(min(delay, float64(longest)))
	}
}

// Delay returns how long to wait after a call, given the backoff's delay. After an error it adds jitter, so that
// clients which failed together do not retry together, and it waits at least as long as Retry-After asks.
func Delay(backoff time.Duration, err error) time.Duration {
	return DelayFrom(rand.Int64N, backoff, err)
}

// DelayFrom is Delay with its own source of random numbers below a limit, so that a run can be repeated.
func DelayFrom(random func(limit int64) int64, backoff time.Duration, err error) time.Duration {
	if err == nil {
		return backoff
	}
	jitter := time.Duration(random(int64(backoff/2 + 1)))
	return max(backoff-jitter, After(err)+jitter)
}
