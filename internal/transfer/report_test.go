package transfer

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressOfACopy(t *testing.T) {
	sized := func(size, kept int64) *step { return &step{entry: entry{size: size}, kept: kept} }
	for _, c := range []struct {
		files []*step
		moved int64 // in ten seconds
		want  string
	}{
		{[]*step{sized(3<<30, 0)}, 0, "copied 0.0 KiB of 3.0 GiB"},
		{[]*step{sized(100<<20, 0)}, 10 << 20, "copied 10.0 MiB of 100.0 MiB, 1.0 MiB/s, 1m30s left"},
		{[]*step{sized(50<<20, 50<<20), sized(50<<20, 35<<20)}, 5 << 20, "copied 90.0 MiB of 100.0 MiB in 2 files, 512.0 KiB/s, 20s left"},
		{[]*step{sized(10<<20, 0)}, 20 << 20, "copied 10.0 MiB of 10.0 MiB, 2.0 MiB/s, 0s left"},
	} {
		synctest.Test(t, func(t *testing.T) {
			o := newOdometer(c.files)
			o.moved.Add(c.moved)
			if time.Sleep(10 * time.Second); o.status().Detail != c.want {
				t.Errorf("got %s, want %s", o.status().Detail, c.want)
			}
		})
	}
}
