package ansible

import (
	"math"
	"testing"
	"time"
)

func TestSeconds(t *testing.T) {
	for n, want := range map[int]time.Duration{
		0:           0,
		90:          90 * time.Second,
		math.MaxInt: maxSeconds * time.Second,
	} {
		if got := Seconds(n); got != want {
			t.Errorf("%d: got %v, want %v", n, got, want)
		}
	}
}
