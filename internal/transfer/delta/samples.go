package delta

import (
	"slices"

	"ferry.kube/internal/fstree"
)

// A file gets a sample for about every fourth block of its first cut, within these limits.
const (
	minSamples = 4
	maxSamples = 16
)

// sample is a range of the size of the smallest block. The samples tell whether it is of use to cut a long stretch
// into such blocks. Each is hashed in two halves, as findShifted needs a pair.
type sample struct {
	fstree.Range
	isFound bool
}

// takeSamples spreads them evenly. One is at each end, which is what remains of a file that was cut short.
func (s *Search) takeSamples() {
	size := s.sizes.last
	count := min(max(s.hashedSize/s.sizes.first/4, minSamples), maxSamples)
	lastIndex := s.hashedSize/size - 1
	s.step = sampling
	s.blockSize = size / 2
	s.blocks = nil
	for i := range count {
		r := fstree.Range{Offset: i * lastIndex / (count - 1) * size, Size: size}
		s.samples = append(s.samples, sample{Range: r})
		s.addBlocks(r, 0)
	}
}

func (s *Search) recordSamples(found []Match, missing []block, answer Answer) {
	s.markSamples(found)
	if s.mayBePrefix() {
		s.step = tryingPrefix
		s.blocks = []Match{{Range: fstree.Range{Size: min(s.hashedSize, s.searchedSize)}}}
		return
	}
	// A few samples that are missing are changes. To look for them would mean to read the whole file.
	if len(missing) > len(s.blocks)/4 {
		s.markSamples(s.findShifted(answer, missing))
	}
	if s.givesUp && len(s.samples) == maxSamples && !s.hasFoundAnything() {
		s.finish()
	} else {
		s.cutFirst()
	}
}

// markSamples notes those of which both halves were found.
func (s *Search) markSamples(found []Match) {
	for i, sample := range s.samples {
		covers := func(offset int64) bool {
			return slices.ContainsFunc(found, func(m Match) bool { return m.Offset <= offset && offset < m.End() })
		}
		if covers(sample.Offset) && covers(sample.End()-1) {
			s.samples[i].isFound = true
		}
	}
}

// mayBePrefix reports whether the shorter file may be the beginning of the longer one, as with a log that has grown.
// One sum then decides.
func (s *Search) mayBePrefix() bool {
	differs := func(sample sample) bool { return !sample.isFound && sample.End() <= s.searchedSize }
	return s.hashedSize != s.searchedSize && s.samples[0].isFound && !slices.ContainsFunc(s.samples, differs)
}

func (s *Search) hasFoundAnything() bool {
	return len(s.matches) > 0 || slices.ContainsFunc(s.samples, func(sample sample) bool { return sample.isFound })
}

// isPromising reports whether a quarter of the samples in some ranges were found. It also holds if no sample lies
// in them.
func (s *Search) isPromising(ranges []fstree.Range) bool {
	inside, found := 0, 0
	for _, sample := range s.samples {
		holds := func(r fstree.Range) bool { return r.Offset <= sample.Offset && sample.End() <= r.End() }
		if !slices.ContainsFunc(ranges, holds) {
			continue
		}
		inside++
		if sample.isFound {
			found++
		}
	}
	return 4*found >= inside
}
