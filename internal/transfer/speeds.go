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
	test := speedTest{
		fileBytes: bytes,
		pays:      func(speeds delta.Speeds) bool { return slices.Contains(speeds.Worthwhile(files), true) },
	}
	speeds, err := test.measure(c.src.Tree, fstree.Download, unlimited)
	if err == nil {
		speeds, err = test.measure(c.dst.Tree, fstree.Upload, speeds)
	}
	if err != nil { // A link that breaks while it is timed might do so every time.
		c.speeds = new(delta.Assumed)
		return speeds, err
	}
	c.options.Log.Debug("timed the link",
		"rate", int64(speeds.Link), "round_trip", speeds.RoundTrip.Seconds(), "hashing_rate", int64(speeds.Hashing))
	if test.pays(speeds) {
		c.speeds = &speeds
	}
	return speeds, nil
}

// unlimited stands for what is not measured, such as a tree on this machine.
var unlimited = delta.Speeds{Link: 1 << 40, Hashing: 1 << 40}

const (
	// firstLinkBytes are enough to time a very slow link. linkBytes are more than a traffic shaper lets pass at once.
	firstLinkBytes = 32 << 10
	linkBytes      = 512 << 10
	// hashingBytes take longer than a container with a small CPU limit may run without a pause.
	hashingBytes = 4 << 20
	// A busy machine can hold a test up for longestDelay, and so make a link look slow. One with nearRoundTrip is
	// likely to be fast, and is timed twice.
	longestDelay  = 250 * time.Millisecond
	nearRoundTrip = 10 * time.Millisecond
	// longestStart is what the programs of a test may take to start. More time is put down to the link.
	longestStart = 5 * time.Millisecond
)

// speedTest uses few bytes for small files, so that it costs little where it is of no use.
type speedTest struct {
	fileBytes int64
	pays      func(delta.Speeds) bool
}

// measure returns the slower of a tree's speeds and those that are known.
func (t speedTest) measure(tree fstree.Tree, direction fstree.Direction, known delta.Speeds) (delta.Speeds, error) {
	remote, ok := tree.(fstree.Remote)
	if !ok {
		return known, nil
	}
	roundTrip, err := remote.TimeRoundTrip()
	if err != nil {
		return known, err
	}
	end := timedEnd{remote, direction, roundTrip}
	speeds := known
	speeds.RoundTrip = max(speeds.RoundTrip, roundTrip)
	speeds.Link, err = t.linkRate(end, speeds)
	if err != nil || !t.pays(speeds) {
		return speeds, err
	}
	bytes := min(t.fileBytes/4, hashingBytes)
	took, err := remote.TimeHashing(bytes)
	speeds.Hashing = min(speeds.Hashing, end.rate(bytes, took))
	return speeds, err
}

// linkRate spends none of a bandwidth limit on tests if that limit alone makes a search pay.
func (t speedTest) linkRate(end timedEnd, known delta.Speeds) (float64, error) {
	if limit := end.BandwidthLimit(); limit > 0 {
		known.Link = min(known.Link, float64(limit))
	}
	if t.pays(delta.Speeds{Link: known.Link, RoundTrip: known.RoundTrip, Hashing: delta.Assumed.Hashing}) {
		return known.Link, nil
	}
	took, err := end.TimeLink(firstLinkBytes, end.direction)
	if err != nil || took > end.overhead+longestDelay {
		return min(known.Link, end.rate(firstLinkBytes, took)), err
	}

	// On a fast link, the first test has shown how long the container's programs take to start.
	end.overhead = min(took, end.overhead+longestStart)

	bytes := min(t.fileBytes/16, linkBytes)
	took, err = end.TimeLink(bytes, end.direction)
	measured := known
	measured.Link = min(known.Link, end.rate(bytes, took))
	if err != nil || !t.pays(measured) || known.RoundTrip > nearRoundTrip || took > longestDelay {
		return measured.Link, err
	}
	again, err := end.TimeLink(bytes, end.direction)
	return min(known.Link, end.rate(bytes, min(took, again))), err
}

type timedEnd struct {
	fstree.Remote
	direction fstree.Direction
	overhead  time.Duration // what a test takes whatever its size, which is the round trip at least
}

// rate leaves the overhead out. What remains may be nothing, if that has varied.
func (e timedEnd) rate(bytes int64, took time.Duration) float64 {
	return float64(bytes) / max(took-e.overhead, time.Microsecond).Seconds()
}
