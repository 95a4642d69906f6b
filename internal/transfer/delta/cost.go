package delta

import "time"

// Speeds say what it costs to send bytes, and to search for them. The rates are in bytes a second.
type Speeds struct {
	Link      float64
	RoundTrip time.Duration
	// Hashing is that of SHA-256. To hash blocks and then copy them takes about as long.
	Hashing float64
}

// Assumed holds where nothing is measured. Its link is slow, so that a search saves bytes rather than time.
var Assumed = Speeds{Link: 2 << 20, Hashing: 128 << 20}

const (
	// fastLink is the rate from which no search pays. One that finds nothing has read the whole file once more, and
	// would then add too much to the time of sending it.
	fastLink = 64 << 20
	// blockTime is what it takes a container to start the programs for one block.
	blockTime = 1500 * time.Microsecond
	// A search has about this many blocks in the smallest file, and this many round trips for all files together.
	blocksPerFile = 64
	roundTrips    = 8
)

// Candidate is a new file that has an old version.
type Candidate struct {
	OldSize, NewSize int64
	Holes            int64 // how much of the new file does not travel anyway
}

// Worthwhile reports for each file whether a search is likely to save time. It counts on four fifths of the shorter
// version being in the other.
func (s Speeds) Worthwhile(files []Candidate) []bool {
	worthwhile := make([]bool, len(files))
	var total float64
	for i, file := range files {
		reusable := 0.8 * float64(min(file.OldSize, file.NewSize-file.Holes))
		hashed := float64(max(file.OldSize, file.NewSize) + file.NewSize)
		saved := reusable/s.Link - hashed/s.Hashing - blocksPerFile*blockTime.Seconds()
		if saved > 0 {
			worthwhile[i] = true
			total += saved
		}
	}
	if s.Link >= fastLink || total <= roundTrips*s.RoundTrip.Seconds() {
		clear(worthwhile)
	}
	return worthwhile
}

// MinBlock is the size at which a search stops. The slower the link, the longer it pays to look for the edges of a
// change. It is never large, as a fast link's bytes may cost money too.
func (s Speeds) MinBlock() int64 {
	switch {
	case s.Link < 1<<20:
		return SmallestBlock
	case s.Link < 4<<20:
		return 16 << 10
	default:
		return 64 << 10
	}
}
