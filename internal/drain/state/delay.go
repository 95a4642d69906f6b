package state

import "time"

// MinDelay is the delay before the first retry.
const MinDelay = 100 * time.Millisecond

// PollDelay returns the delay between polls of something that has been unchanged for a time. A wait then lasts about
// an eighth longer than it must, where doubling delays could double it.
func PollDelay(unchangedFor, maxDelay time.Duration) time.Duration {
	return min(max(unchangedFor/8, 2*MinDelay), maxDelay)
}
