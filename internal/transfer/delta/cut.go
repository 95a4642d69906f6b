package delta

import (
	"cmp"
	"slices"

	"ferry.kube/internal/fstree"
)

// cutFirst cuts the whole file into its largest blocks.
func (s *Search) cutFirst() {
	s.step = cutting
	s.blockSize = s.sizes.first
	s.blocks = nil
	s.addBlocks(fstree.Range{Size: s.hashedSize}, 0)
}

// cutSmaller cuts the gaps between the matches. A change can end anywhere in the first and the last block of a gap, so
// those are always cut. What lies between is either new, or has many small changes, which the samples tell apart.
func (s *Search) cutSmaller() {
	if s.blockSize == s.sizes.last || !s.hasFoundAnything() || len(s.searchedGaps()) == 0 {
		s.finish()
		return
	}
	edge := s.blockSize
	gaps := s.hashedGaps()
	var middles []fstree.Range
	for _, gap := range gaps {
		if gap.Size > 2*edge {
			middles = append(middles, fstree.Range{Offset: gap.Offset + edge, Size: gap.Size - 2*edge})
		}
	}
	cutsMiddles := s.isPromising(middles)

	s.blockSize /= splitInto
	s.blocks = nil
	for _, gap := range gaps {
		shift := s.shiftBefore(gap.Offset)
		if cutsMiddles || gap.Size <= 2*edge {
			s.addBlocks(gap, shift)
		} else {
			s.addBlocks(fstree.Range{Offset: gap.Offset, Size: edge}, shift)
			s.addBlocks(fstree.Range{Offset: gap.End() - edge, Size: edge}, shift)
		}
	}
}

// addBlocks cuts a range, as far as the round has room. Its last block may be short.
func (s *Search) addBlocks(r fstree.Range, shift int64) {
	for offset := r.Offset; offset < r.End() && len(s.blocks) < maxBlocks; offset += s.blockSize {
		s.blocks = append(s.blocks, Match{fstree.Range{Offset: offset, Size: min(s.blockSize, r.End()-offset)}, shift})
	}
}

// shiftBefore returns the shift of the last match before a gap, which is the likeliest for the gap's blocks.
func (s *Search) shiftBefore(offset int64) int64 {
	next, _ := slices.BinarySearchFunc(s.matches, offset, func(m Match, offset int64) int {
		return cmp.Compare(m.Offset, offset)
	})
	if next == 0 {
		return 0
	}
	return s.matches[next-1].Shift
}

func (s *Search) hashedGaps() []fstree.Range {
	return gaps(s.matches, func(m Match) fstree.Range { return m.Range }, s.hashedSize)
}

func (s *Search) searchedGaps() []fstree.Range {
	return gaps(s.matches, Match.searched, s.searchedSize)
}

// gaps returns the ranges of one of the two files that no match covers.
func gaps(matches []Match, rangeOf func(Match) fstree.Range, size int64) []fstree.Range {
	covered := make([]fstree.Range, len(matches), len(matches)+1)
	for i, match := range matches {
		covered[i] = rangeOf(match)
	}
	slices.SortFunc(covered, compareOffsets)

	var found []fstree.Range
	var offset int64
	for _, r := range append(covered, fstree.Range{Offset: size}) {
		if r.Offset > offset {
			found = append(found, fstree.Range{Offset: offset, Size: r.Offset - offset})
		}
		offset = max(offset, r.End())
	}
	return found
}

func compareOffsets(a, b fstree.Range) int { return cmp.Compare(a.Offset, b.Offset) }
