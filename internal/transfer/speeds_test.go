package transfer

import (
	"slices"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/delta"
)

// modelLink answers a speed test from figures, and takes no time.
type modelLink struct {
	fstree.Tree
	rate, hashing, burst, limit int64
	roundTrip                   time.Duration
	delays                      []time.Duration // of the tests of the link, in turn

	sent int64
}

func (l *modelLink) took(bytes, rate int64) time.Duration {
	return l.roundTrip + time.Duration(bytes)*time.Second/time.Duration(rate)
}

func (l *modelLink) BandwidthLimit() int64                 { return l.limit }
func (l *modelLink) TimeRoundTrip() (time.Duration, error) { return l.roundTrip, nil }

func (l *modelLink) TimeHashing(bytes int64) (time.Duration, error) {
	return l.took(bytes, l.hashing), nil
}

func (l *modelLink) TimeLink(bytes int64, _ fstree.Direction) (time.Duration, error) {
	l.sent += bytes
	took := l.took(max(bytes-l.burst, 0), l.rate)
	if len(l.delays) > 0 {
		took += l.delays[0]
		l.delays = l.delays[1:]
	}
	return took, nil
}

func TestWhatASpeedTestDecidesAndSends(t *testing.T) {
	const far, near, hashing = 40 * time.Millisecond, time.Millisecond, 180e6
	files := []delta.Candidate{{OldSize: 128 * mib, NewSize: 128 * mib}}
	slowStarts := slices.Repeat([]time.Duration{6 * time.Millisecond}, 3)
	pays := func(speeds delta.Speeds) bool { return slices.Contains(speeds.Worthwhile(files), true) }
	test := speedTest{128 * mib, pays}
	for _, c := range []struct {
		name    string
		link    modelLink
		pays    bool
		sentKiB int64
	}{
		{"far", modelLink{rate: 12e6, hashing: hashing, roundTrip: far}, true, 544},
		{"shaped", modelLink{rate: 12e6, hashing: hashing, roundTrip: far, burst: 256 << 10}, true, 544},
		{"with little CPU", modelLink{rate: 12e6, hashing: 18e6, roundTrip: far}, false, 544},
		{"very slow", modelLink{rate: 20e3, hashing: hashing, roundTrip: far}, true, 32},
		{"near", modelLink{rate: 190e6, hashing: hashing, roundTrip: near}, false, 544},
		{
			"near, on a busy machine",
			modelLink{rate: 190e6, hashing: hashing, roundTrip: near, delays: []time.Duration{0, far}}, false, 1056,
		},
		{
			"near, with programs that start slowly",
			modelLink{rate: 190e6, hashing: 1500e6, roundTrip: near, delays: slowStarts},
			false, 544,
		},
		{"near, under a limit", modelLink{rate: 190e6, hashing: hashing, roundTrip: near, limit: 5 * mib}, true, 0},
		{"far, under a high limit", modelLink{rate: 12e6, hashing: hashing, roundTrip: far, limit: 1e9}, true, 544},
	} {
		speeds, err := test.measure(&c.link, fstree.Upload, unlimited)
		if err != nil || test.pays(speeds) != c.pays || c.link.sent != c.sentKiB<<10 {
			t.Errorf("%s: got %+v and %v, after %d bytes", c.name, speeds, err, c.link.sent)
		}
	}
}
