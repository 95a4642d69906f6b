// Package delta finds the parts of a new file that need not travel, as its old version has them or they hold only
// zeros. Sums of blocks go in, and segments to copy and to send come out. It opens no file and reads no clock.
//
// A container can only hash blocks, and starts two programs for each. So a search goes in rounds. It takes samples
// first, then large blocks, and then smaller ones where those have differed.
//
// A search does not know which file is the new one. The hashed file is the one in a container, which is cut into
// blocks. The searched file is the other, in which each block is looked for where its neighbours suggest. If that file
// is on this machine, and the hash is a CRC, it is also searched at every offset.
package delta

import (
	"io"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
)

// Match is a range of the hashed file whose sum the searched file has too.
type Match struct {
	fstree.Range
	Shift int64 // what to add to its offset, for that in the searched file
}

// searched returns the range in the searched file.
func (m Match) searched() fstree.Range { return fstree.Range{Offset: m.Offset + m.Shift, Size: m.Size} }

// Round is what a search asks for next.
type Round struct {
	Hashed, Searched []fstree.Range
}

// Answer has a sum for each range of a Round, or none for a file that cannot be read.
type Answer struct {
	Hash             blockhash.Hash
	Hashed, Searched []blockhash.Sum
	// Content is the searched file, or nil if that is not on this machine.
	Content io.ReaderAt
}

// step is what a round of a search is for.
type step uint8

const (
	sampling step = iota
	tryingPrefix
	cutting
)

// Search is the state of one file's search. Call Round and Record in turn, until it is finished.
type Search struct {
	hashedSize, searchedSize int64
	sizes                    blockSizes
	// givesUp lets the samples alone end the search.
	givesUp bool

	step      step
	blockSize int64
	blocks    []Match // those of this round, each with the shift at which it is expected
	samples   []sample
	matches   []Match // sorted by offset
}

// NewSearch compares two versions of a file, down to blocks of minBlock bytes. A small file gets smaller ones.
func NewSearch(hashedSize, searchedSize, minBlock int64) *Search {
	sizes := sizesForVersions(hashedSize, minBlock)
	s := &Search{hashedSize: hashedSize, searchedSize: searchedSize, sizes: sizes, givesUp: true}
	s.begin()
	return s
}

// NewZeroSearch compares a file, which is the hashed one, with one of the same size that holds only zeros. A file on
// this machine is cut into the smallest blocks at once, as they cost no programs there.
func NewZeroSearch(size int64, isLocal bool) *Search {
	s := &Search{hashedSize: size, searchedSize: size, sizes: sizesForZeros(size, isLocal)}
	s.begin()
	return s
}

func (s *Search) begin() {
	if s.sizes.first > s.sizes.last {
		s.takeSamples()
	} else {
		s.cutFirst()
	}
}

// IsFinished reports whether no round is left.
func (s *Search) IsFinished() bool { return len(s.blocks) == 0 }

// Round returns the blocks to hash.
func (s *Search) Round() Round {
	var round Round
	for _, block := range s.blocks {
		round.Hashed = append(round.Hashed, block.Range)
		if s.fitsSearched(block) {
			round.Searched = append(round.Searched, block.searched())
		}
	}
	return round
}

func (s *Search) fitsSearched(block Match) bool { return block.searched().End() <= s.searchedSize }

// Record takes the answer to the last round, and prepares the next.
func (s *Search) Record(answer Answer) {
	round := s.Round()
	if len(answer.Hashed) != len(round.Hashed) || len(answer.Searched) != len(round.Searched) {
		s.finish()
		return
	}
	found, missing := s.compareExpected(answer)
	switch s.step {
	case sampling:
		s.recordSamples(found, missing, answer)
	case tryingPrefix:
		if len(found) > 0 {
			s.addMatches(found)
			s.finish()
		} else {
			s.cutFirst()
		}
	case cutting:
		s.addMatches(found)
		s.addMatches(s.findShifted(answer, missing))
		s.cutSmaller()
	}
}

// Matches returns what was found, sorted by offset. Two matches can overlap.
func (s *Search) Matches() []Match { return s.matches }

func (s *Search) finish() { s.blocks = nil }

// block is a range of the hashed file with its sum.
type block struct {
	fstree.Range
	sum blockhash.Sum
}

// compareExpected tells the blocks that are where they were expected from those that are not.
func (s *Search) compareExpected(answer Answer) (found []Match, missing []block) {
	searchedSums := answer.Searched
	for i, expected := range s.blocks {
		isThere := false
		if s.fitsSearched(expected) {
			isThere = searchedSums[0] == answer.Hashed[i]
			searchedSums = searchedSums[1:]
		}
		if isThere {
			found = append(found, expected)
		} else {
			missing = append(missing, block{expected.Range, answer.Hashed[i]})
		}
	}
	return found, missing
}

// addMatches joins those that continue each other, which keeps the list short.
func (s *Search) addMatches(matches []Match) {
	all := slices.Concat(s.matches, matches)
	slices.SortFunc(all, func(a, b Match) int { return compareOffsets(a.Range, b.Range) })
	s.matches = nil
	for _, match := range all {
		last := len(s.matches) - 1
		if last >= 0 && s.matches[last].End() == match.Offset && s.matches[last].Shift == match.Shift {
			s.matches[last].Size += match.Size
		} else {
			s.matches = append(s.matches, match)
		}
	}
}
