package delta

import (
	"slices"

	"ferry.kube/internal/fstree"
)

// Origin says where a segment's bytes come from.
type Origin uint8

// Only the first travels.
const (
	Sent Origin = iota
	Reused
	Hole
)

// Segment is a range of the new file.
type Segment struct {
	fstree.Range
	Origin    Origin
	OldOffset int64 // of one that is Reused
}

// Layout has the segments of a new file, in order and without a gap.
type Layout []Segment

// Reverse returns matches as seen from the searched file, sorted by their offsets there.
func Reverse(matches []Match) []Match {
	reversed := make([]Match, len(matches))
	for i, match := range matches {
		reversed[i] = Match{match.searched(), -match.Shift}
	}
	slices.SortFunc(reversed, func(a, b Match) int { return compareOffsets(a.Range, b.Range) })
	return reversed
}

// NewLayout takes the matches with zeros and those with the old file, both as seen from the new file. A hole comes
// first, as a copy of it would be filled.
func NewLayout(size int64, zeros, old []Match) Layout {
	var layout Layout
	for offset := int64(0); offset < size; offset = layout[len(layout)-1].End() {
		zeros, old = endingAfter(offset, zeros), endingAfter(offset, old)
		nextHole, nextReuse := firstOffset(zeros, size), firstOffset(old, size)
		segment := Segment{Range: fstree.Range{Offset: offset}}
		switch {
		case nextHole <= offset:
			segment.Origin = Hole
			segment.Size = zeros[0].End() - offset
		case nextReuse <= offset:
			segment.Origin = Reused
			segment.OldOffset = offset + old[0].Shift
			segment.Size = min(old[0].End(), nextHole) - offset
		default:
			segment.Size = min(nextReuse, nextHole) - offset
		}
		layout = append(layout, segment)
	}
	return layout
}

func endingAfter(offset int64, matches []Match) []Match {
	for len(matches) > 0 && matches[0].End() <= offset {
		matches = matches[1:]
	}
	return matches
}

func firstOffset(matches []Match, otherwise int64) int64 {
	if len(matches) == 0 {
		return otherwise
	}
	return matches[0].Offset
}

// Bytes adds up the segments of one origin.
func (l Layout) Bytes(origin Origin) (total int64) {
	for _, segment := range l {
		if segment.Origin == origin {
			total += segment.Size
		}
	}
	return total
}

// From returns what remains to be done for a file that has its first bytes already.
func (l Layout) From(offset int64) Layout {
	rest := slices.DeleteFunc(slices.Clone(l), func(segment Segment) bool { return segment.End() <= offset })
	if len(rest) > 0 {
		done := offset - rest[0].Offset
		rest[0].Offset += done
		rest[0].Size -= done
		rest[0].OldOffset += done
	}
	return rest
}
