package fstree

import (
	"io"
	"time"

	"ferry.kube/internal/fstree/blockhash"
)

// Range is a part of a file.
type Range struct{ Offset, Size int64 }

// End is the offset of the first byte after the range.
func (r Range) End() int64 { return r.Offset + r.Size }

// FileRanges names parts of one file. None is empty.
type FileRanges struct {
	Path   string
	Ranges []Range
}

// BlockHasher hashes parts of files, so that a copy can find those that need not travel.
type BlockHasher interface {
	// BlockHashes returns what BlockSums can compute. With none, the tree need not support ReadRanges or a chunk with
	// a Fill either.
	BlockHashes() []blockhash.Hash
	// BlockSums returns a sum for each range of each file, or none for a file that cannot be read. A range that is
	// not all there has the sum of what is.
	BlockSums(hash blockhash.Hash, files []FileRanges) ([][]blockhash.Sum, error)
}

// Opener is a tree on this machine. Its files can be searched at every offset, as reading them costs no traffic.
type Opener interface {
	Open(path string) (OpenFile, error)
}

// OpenFile is a file's content.
type OpenFile interface {
	io.ReaderAt
	io.Closer
}

// Remote is a tree behind a link. It can time that link and its own hashing, with made-up data. Each time includes
// one round trip.
type Remote interface {
	TimeRoundTrip() (time.Duration, error)
	// TimeLink returns how long some bytes take to travel.
	TimeLink(bytes int64, direction Direction) (time.Duration, error)
	// TimeHashing returns how long the SHA-256 of some bytes takes.
	TimeHashing(bytes int64) (time.Duration, error)
	// BandwidthLimit is in bytes a second, or 0. TimeLink does not show it, as a few bytes pass a limiter at once.
	BandwidthLimit() int64
}

// Direction is the way that bytes take, as seen from this machine.
type Direction uint8

// A source is downloaded from, and a destination is uploaded to.
const (
	Download Direction = iota
	Upload
)
