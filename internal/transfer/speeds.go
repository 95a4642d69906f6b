package transfer

import (
	"math"
	"slices"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/delta"
)

// chooseForDelta returns the files whose old versions are to be searched, and the smallest block to look for.
func (c *copier) chooseForDelta(files itemList, zeros matchesByFile) (_ itemList, minBlock int64, _ error) {
	if len(files) == 0 || c.options.Delta == DeltaAlways {
		return files, delta.Assumed.MinBlock(), nil
	}
	candidates := make([]delta.Candidate, len(files))
	for i, it := range files {
		holes := delta.NewLayout(it.Want.Size, zeros[it], nil).Bytes(delta.Hole)
		candidates[i] = delta.Candidate{OldSize: it.Have.Size, NewSize: it.Want.Size, Holes: holes}
	}
	speeds, err := c.speedsFor(candidates, sizeOf(files))
	if err != nil {
		return nil, 0, err
	}
	var chosen itemList
	for i, isWorthwhile := range speeds.Worthwhile(candidates) {
		if isWorthwhile {
			chosen = append(chosen, files[i])
		}
	}
	return chosen, speeds.MinBlock(), nil
}

// speedsFor measures only until it is clear that no search pays. It keeps what it has measured to the end.
func (c *copier) speedsFor(files []delta.Candidate, bytes int64) (delta.Speeds, error) {
	if c.speeds != nil {
		return *c.speeds, nil
	}
	// A link that breaks while it is timed might do so every time.
	c.speeds = &delta.Assumed
	test := speedTest{
		// The made-up data is a small part of the files', so that timing costs little where it is of no use.
		maxBytes: bytes / 16,
		pays:     func(speeds delta.Speeds) bool { return slices.Contains(speeds.Worthwhile(files), true) },
	}
	if remote, ok := c.src.Tree.(fstree.Remote); ok {
		test.ends = append(test.ends, remoteEnd{remote, fstree.Download})
	}
	if remote, ok := c.dst.Tree.(fstree.Remote); ok {
		test.ends = append(test.ends, remoteEnd{remote, fstree.Upload})
	}
	speeds, isComplete, err := test.run()
	if err != nil {
		return speeds, err
	}
	c.options.Log.Debug("timed the link", "rate", finite(speeds.Link), "round_trip", speeds.RoundTrip.Seconds(),
		"hashing_rate", finite(speeds.Hashing))
	c.speeds = nil
	if isComplete {
		c.speeds = &speeds
	}
	return speeds, nil
}

// finite gives 0 for a rate that was not measured.
func finite(rate float64) int64 {
	if math.IsInf(rate, 1) {
		return 0
	}
	return int64(rate)
}

const (
	// The link is timed with ever more bytes, until they take long enough to tell its speed from the start of a program.
	firstLinkBytes = 64 << 10
	maxLinkBytes   = 1 << 20
	longEnough     = 15 * time.Millisecond
	// hashingBytes take longer than a container with a small CPU limit may run without a pause.
	hashingBytes = 4 << 20
)

type speedTest struct {
	ends     []remoteEnd
	maxBytes int64
	pays     func(delta.Speeds) bool
}

type remoteEnd struct {
	fstree.Remote
	direction fstree.Direction
}

// run takes the link's best time of two or more, as a busy machine can delay any one.
func (t speedTest) run() (_ delta.Speeds, isComplete bool, _ error) {
	speeds := delta.Speeds{RoundTrip: math.MaxInt64, Hashing: math.Inf(1)}
	maxBytes := min(t.maxBytes, maxLinkBytes)
	for bytes, goodTimes := int64(firstLinkBytes), 0; goodTimes < 2; {
		took, roundTrip, err := t.timeLinks(bytes)
		speeds.Link = max(speeds.Link, float64(bytes)/took.Seconds())
		speeds.RoundTrip = min(speeds.RoundTrip, roundTrip)
		if err != nil || !t.pays(speeds) {
			return speeds, false, err
		}
		if took >= longEnough || bytes >= maxBytes {
			goodTimes++
		} else {
			bytes = min(4*bytes, maxBytes)
		}
	}
	for _, end := range t.ends {
		bytes := min(4*t.maxBytes, hashingBytes)
		took, err := end.TimeHashing(bytes)
		if err != nil {
			return speeds, false, err
		}
		speeds.Hashing = min(speeds.Hashing, float64(bytes)/took.Seconds())
	}
	return speeds, true, nil
}

// timeLinks returns the times of the slower link, if there are two.
func (t speedTest) timeLinks(bytes int64) (took, roundTrip time.Duration, _ error) {
	for _, end := range t.ends {
		endTook, endRoundTrip, err := end.TimeLink(bytes, end.direction)
		if err != nil {
			return 0, 0, err
		}
		took = max(took, endTook)
		roundTrip = max(roundTrip, endRoundTrip)
	}
	return took, roundTrip, nil
}
