package stream

import (
	"testing"
	"time"
)

func TestTheFrameSizeFollowsTheLinksSpeed(t *testing.T) {
	t.Parallel()
	u := newUploadTracker()
	now := time.Now()
	for _, c := range []struct{ rate, want int }{{100 << 20, maxFrameSize}, {100_000, 100_000}, {2000, minFrameSize}} {
		for until := now.Add(time.Minute); now.Before(until); {
			size := u.frameSize()
			frames := u.dataFrames(make([]byte, size))
			if frames[0].kind == pingFrame {
				u.onPong(frames[0].data, now)
			}
			now = now.Add(time.Duration(size) * time.Second / time.Duration(c.rate))
		}
		if got := u.frameSize(); got < c.want*9/10 || got > c.want*11/10 {
			t.Errorf("at %d bytes a second a frame has %d", c.rate, got)
		}
	}
}
