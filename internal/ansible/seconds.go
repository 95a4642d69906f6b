package ansible

import "time"

// maxSeconds is over sixty years, yet far from where a Duration or a 32-bit count of seconds would overflow.
const maxSeconds = 2_000_000_000

// Seconds converts an option's number. One that overflowed could set a deadline in the past.
func Seconds(n int) time.Duration { return time.Duration(min(n, maxSeconds)) * time.Second }
