package fstree

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTrusts(t *testing.T) {
	now := time.Now()
	aged := func(age time.Duration, size int64) Stamp { return Stamp{size, 1, now.Add(-age).UnixNano()} }
	settled := aged(time.Minute, 10)
	for name, c := range map[string]struct {
		before, after Stamp
		read          int64
		want          bool
	}{
		"an old file":               {settled, settled, 10, true},
		"a fresh one":               {aged(time.Second, 10), aged(time.Second, 10), 10, false},
		"one from the future":       {aged(-time.Hour, 10), aged(-time.Hour, 10), 10, false},
		"one with another ctime":    {settled, aged(0, 10), 10, false},
		"one that was replaced":     {settled, Stamp{10, 2, settled.ChangeTime}, 10, false},
		"one that has gone":         {settled, Stamp{}, 10, false},
		"one that was read in part": {settled, settled, 9, false},
		"one in /proc":              {aged(0, 0), aged(0, 0), 9, true},
	} {
		if got := DefaultStampRules.Trusts(c.before, c.after, now, c.read); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWatch(t *testing.T) {
	for name, c := range map[string]struct {
		age       time.Duration
		sizes     []int64 // after each write, one between two looks
		rewritten bool
		took      time.Duration
	}{
		"an old file is not waited for": {time.Minute, nil, false, 0},
		"a fresh one gets the rest":     {50 * time.Millisecond, nil, false, 200 * time.Millisecond},
		"a log":                         {0, []int64{11, 12, 20}, false, DefaultStampRules.QuietPeriod},
		"a write in place":              {0, []int64{10}, true, DefaultStampRules.QuietPeriod},
		"a log that is truncated":       {0, []int64{11, 0, 20, 30}, true, DefaultStampRules.QuietPeriod},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, looks := time.Now(), 0
			stamp := Stamp{10, 1, began.Add(-c.age).UnixNano()}
			histories, err := DefaultStampRules.Watch(t.Context(), func() ([]Stamp, time.Time, error) {
				if looks > 0 && looks <= len(c.sizes) {
					stamp = Stamp{c.sizes[looks-1], 1, time.Now().UnixNano()}
				}
				looks++
				return []Stamp{stamp}, time.Now(), nil
			})
			if took := time.Since(began); err != nil || histories[0].Rewritten() != c.rewritten || took != c.took {
				t.Errorf("%s: got %+v and %v after %v on the test's clock", name, histories, err, took)
			}
		})
	}
}
