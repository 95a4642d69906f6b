package transfer

import (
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

// speedsFor measures only until it is clear that no search pays. If one does, it keeps the speeds for the whole copy.
func (c *copier) speedsFor(files []delta.Candidate, bytes int64) (delta.Speeds, error) {
	if c.speeds != nil {
		return *c.speeds, nil
	}
	// A link that breaks while it is timed might do so every time.
	c.speeds = &delta.Assumed
	test := speedTest{
		fileBytes: bytes,
		pays:      func(speeds delta.Speeds) bool { return slices.Contains(speeds.Worthwhile(files), true) },
	}
	speeds, err := test.slowDown(unlimited, c.src.Tree, fstree.Download)
	if err != nil {
		return speeds, err
	}
	speeds, err = test.slowDown(speeds, c.dst.Tree, fstree.Upload)
	if err != nil {
		return speeds, err
	}
	c.options.Log.Debug("timed the link",
		"rate", int64(speeds.Link), "round_trip", speeds.RoundTrip.Seconds(), "hashing_rate", int64(speeds.Hashing))
	c.speeds = nil
	if test.pays(speeds) {
		c.speeds = &speeds
	}
	return speeds, nil
}

// unlimited stands for what is not measured, such as a tree on this machine.
var unlimited = delta.Speeds{Link: 1 << 40, Hashing: 1 << 40}

const (
	// linkBytes are more than a traffic shaper lets pass at once.
	linkBytes = 512 << 10
	// hashingBytes take longer than a container with a small CPU limit may run without a pause.
	hashingBytes = 4 << 20
	// A link with nearRoundTrip is likely to be fast, whatever one test says, unless that has taken longestDelay.
	nearRoundTrip = 10 * time.Millisecond
	longestDelay  = 250 * time.Millisecond
)

// speedTest uses few bytes for small files, so that it costs little where it is of no use.
type speedTest struct {
	fileBytes int64
	pays      func(delta.Speeds) bool
}

// slowDown returns the speeds with those of one more tree taken into account.
func (t speedTest) slowDown(speeds delta.Speeds, tree fstree.Tree, direction fstree.Direction) (delta.Speeds, error) {
	remote, ok := tree.(fstree.Remote)
	if !ok {
		return speeds, nil
	}
	roundTrip, err := remote.TimeRoundTrip()
	if err != nil {
		return speeds, err
	}
	speeds.RoundTrip = max(speeds.RoundTrip, roundTrip)
	if limit := remote.BandwidthLimit(); limit > 0 {
		speeds.Link = min(speeds.Link, float64(limit))
	}
	// rate leaves the round trip out. What remains may be nothing, if that has varied.
	rate := func(bytes int64, took time.Duration) float64 {
		return float64(bytes) / max(took-roundTrip, time.Microsecond).Seconds()
	}

	tries := 1
	if roundTrip < nearRoundTrip { // a busy machine can delay any one test
		tries = 2
	}
	linkBefore, best := speeds.Link, 0.0
	for range tries {
		bytes := min(t.fileBytes/16, linkBytes)
		took, err := remote.TimeLink(bytes, direction)
		best = max(best, rate(bytes, took))
		speeds.Link = min(linkBefore, best)
		if err != nil || !t.pays(speeds) {
			return speeds, err
		}
		if took > longestDelay {
			break
		}
	}

	bytes := min(t.fileBytes/4, hashingBytes)
	took, err := remote.TimeHashing(bytes)
	speeds.Hashing = min(speeds.Hashing, rate(bytes, took))
	return speeds, err
}
