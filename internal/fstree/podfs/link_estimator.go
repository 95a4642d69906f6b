package podfs

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

// Compression says which data is compressed on its way.
type Compression uint8

const (
	// CompressIfSlow compresses what shrinks, once the link has proved slower than gzip.
	CompressIfSlow Compression = iota
	// CompressAlways compresses all data.
	CompressAlways
	// CompressNever compresses none.
	CompressNever
)

// Data travels in pieces, one for each request.
const (
	// gzipRate is in bytes a second, a little under what gzip -1 manages in a container. It cannot help a faster link.
	gzipRate = 25 << 20
	// A link is slow once it has fallen slowLag behind that rate, and fast once it has carried fastAfter without.
	slowLag   = 100 * time.Millisecond
	fastAfter = 16 << 20

	minPiece = 256 << 10
	// laggingPiece is for a link that is falling behind. The pieces under way when it proves slow go uncompressed.
	laggingPiece = 1 << 20
	// maxBufferedPiece is for what is collected in memory, and maxPiece for what goes straight from a file. Each
	// piece costs the container some processes, during which the stream stands still.
	maxBufferedPiece = 4 << 20
	maxPiece         = 32 << 20
	// pieceTime keeps an upload's progress moving on a slow link, as that counts whole pieces.
	pieceTime = 2 * time.Second
	// limitedPiecesPerSecond sizes the pieces under a limit, as each of a download comes at the link's full speed.
	limitedPiecesPerSecond = 8
	// pieceWindow keeps the link busy, but lets the timing of one piece decide on the next but one.
	pieceWindow = 2
	// compressedWindow is wider, as one piece is being compressed and another decompressed while the rest travel.
	compressedWindow = 4
	// minCompressedSize is the least that is worth a process.
	minCompressedSize = 32 << 10
)

// linkEstimator times the pieces, and decides on the size and the compression of the next ones.
type linkEstimator struct {
	compression Compression
	limit       int64 // in bytes a second, or 0

	mu       sync.Mutex
	measured int64         // how many bytes were timed, up to fastAfter
	lag      time.Duration // how much longer they took than gzip would have
	isSlow   bool
	// bytesPerPiece is what the link carries in pieceTime, going by the last piece. 0 is unknown.
	bytesPerPiece int64
}

// linkEstimator returns the one for all of the tree's files. firstPiece is the size to begin with, or 0 for any.
func (f *FS) linkEstimator(firstPiece int64) *linkEstimator {
	if f.bandwidth != nil {
		return f.bandwidth
	}
	f.bandwidth = &linkEstimator{
		compression: f.config.Compression, limit: f.config.Limiter.BytesPerSecond(), bytesPerPiece: firstPiece,
	}
	if !f.session.Has("gzip") {
		f.bandwidth.compression = CompressNever
		if f.config.Compression == CompressAlways {
			f.config.Warn(errors.New("the container has no gzip, so the copy is not compressed"))
		}
	}
	return f.bandwidth
}

// mayCompress reports whether any further piece may be compressed.
func (l *linkEstimator) mayCompress() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.compression == CompressIfSlow {
		return l.isSlow || l.measured < fastAfter
	}
	return l.compression == CompressAlways
}

// downloadsInPieces reports whether a download must ask for little at a time. Under a limit that keeps the container
// from filling the network's buffers at full speed.
func (l *linkEstimator) downloadsInPieces() bool { return l.limit > 0 || l.mayCompress() }

// window is how many pieces of a size may be under way. Small ones would otherwise leave a far link idle.
func window(size int64) int {
	return int(max(pieceWindow, pieceWindow*minPiece/max(size, minCompressedSize)))
}

// bufferedPieceSize starts small, so that little goes uncompressed over a slow link.
func (l *linkEstimator) bufferedPieceSize() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	size := min(cmp.Or(l.bytesPerPiece, maxBufferedPiece), maxBufferedPiece)
	if l.limit > 0 {
		size = min(size, l.limit/limitedPiecesPerSecond)
	}
	if l.compression == CompressIfSlow {
		size = min(size, 2*l.measured)
		if !l.isSlow && l.measured < fastAfter && l.lag > slowLag/4 {
			size = min(size, laggingPiece)
		}
	}
	return max(size, minPiece)
}

// filePieceSize is for a large upload, whose pieces can grow once none of them will be compressed.
func (l *linkEstimator) filePieceSize() int64 {
	if l.mayCompress() {
		return l.bufferedPieceSize()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(l.bytesPerPiece, minPiece)
}

// shouldCompress decides on one piece. shrinks is called only if its answer matters.
func (l *linkEstimator) shouldCompress(size int64, shrinks func() bool) bool {
	if l.compression != CompressIfSlow {
		return l.compression == CompressAlways
	}
	l.mu.Lock()
	isSlow := l.isSlow
	l.mu.Unlock()
	return isSlow && size >= minCompressedSize && shrinks()
}

// record takes a piece's size before compression, and how long its reply was waited for.
func (l *linkEstimator) record(size int64, took time.Duration) {
	if size < minCompressedSize {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A reply that was waiting already says little about the link, so one piece cannot make the next huge.
	growth := min(pieceTime.Seconds()/took.Seconds(), 8)
	l.bytesPerPiece = int64(min(float64(size)*growth, maxPiece))
	if l.measured >= fastAfter {
		return
	}
	l.measured += size
	l.lag += took - time.Duration(float64(size)/gzipRate*float64(time.Second))
	if l.lag > slowLag {
		l.isSlow = true
	}
}
