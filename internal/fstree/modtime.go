package fstree

import "time"

// SameTime compares two modification times at the precision of the coarser one. Many an end drops a part of a second:
// busybox sets whole seconds, and SMB counts in steps of 100 ns.
func SameTime(a, b time.Time) bool {
	if a.IsZero() || b.IsZero() {
		return false
	}
	step := max(precisionOf(a), precisionOf(b))
	return a.Truncate(step).Equal(b.Truncate(step))
}

// precisionOf returns the largest power of ten, up to a second, of which a time is a multiple.
func precisionOf(t time.Time) time.Duration {
	step := time.Second
	for time.Duration(t.Nanosecond())%step != 0 {
		step /= 10
	}
	return step
}
