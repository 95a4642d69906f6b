package clock

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhetherALimitOutlastsAYear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for limit, want := range map[int]bool{0: true, 600: false, math.MaxInt: true} {
			ctx, cancel := Within(t.Context(), limit, nil)
			if got := Sleep(ctx, 365*24*time.Hour); got != want {
				t.Errorf("a limit of %d s: got %t, want %t", limit, got, want)
			}
			cancel()
		}
	})
}
