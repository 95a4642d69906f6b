package fstree

import (
	"testing"
	"time"
)

func TestTimesAreComparedAtTheCoarserPrecision(t *testing.T) {
	exact := time.Unix(100, 123_456_789)
	for _, c := range []struct {
		name string
		a, b time.Time
		want bool
	}{
		{"the same", exact, exact, true},
		{"whole seconds", exact, time.Unix(100, 0), true},
		{"steps of 100 ns", exact, time.Unix(100, 123_456_700), true},
		{"before 1970", time.Unix(-5, 700_000_001), time.Unix(-5, 0), true},
		{"another part of the second", exact, time.Unix(100, 123_456_788), false},
		{"the next second", exact, time.Unix(101, 0), false},
		{"not known", time.Time{}, time.Time{}, false},
	} {
		if SameTime(c.a, c.b) != c.want || SameTime(c.b, c.a) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
	}
}
