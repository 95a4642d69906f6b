package transfer

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip" // the standard library's takes twice the time, which a link of 100 Mbit/s waits for
)

const (
	// gzipRate is in bytes a second, a little under what gzip -1 manages in a container. It cannot help a faster link.
	gzipRate = 25 << 20
	// A link is slow once it has fallen slowLag behind that rate, and fast once it has carried fastAfter without.
	slowLag   = 100 * time.Millisecond
	fastAfter = 16 << 20

	firstPiece = 256 << 10
	// doubtPiece is for a link that is falling behind. The pieces under way when it proves slow go uncompressed.
	doubtPiece = 1 << 20
	// maxPiece is for what is collected in memory, and maxRawPiece for what goes straight from a file. Each piece
	// costs the container some processes, during which the stream stands still.
	maxPiece    = 4 << 20
	maxRawPiece = 32 << 20
	// pieceTime keeps an upload's progress moving on a slow link, as that counts whole pieces.
	pieceTime = 2 * time.Second
	// pieceWindow keeps the link busy, but lets the timing of one piece decide on the next but one.
	pieceWindow = 2
	// packedWindow is wider, as one piece is being packed and another unpacked while the rest travel.
	packedWindow = 4
	// Less than this is not worth a process.
	minCompressed = 32 << 10
	sampleSize    = 64 << 10
)

// gauge decides what to compress, by timing the pieces in which data travels.
type gauge struct {
	mode string // the option compress

	mu      sync.Mutex
	carried int64
	lag     time.Duration
	slow    bool
	stride  int64 // what the link carries in pieceTime, going by the last piece
}

// watching reports whether any further piece may be compressed.
func (g *gauge) watching() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode == "always" || g.mode == "auto" && (g.slow || g.carried < fastAfter)
}

// pieceSize starts small, so that little goes uncompressed over a slow link.
func (g *gauge) pieceSize() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	size := min(cmp.Or(g.stride, maxPiece), maxPiece)
	if g.mode == "auto" {
		size = min(size, 2*g.carried)
		if !g.slow && g.carried < fastAfter && g.lag > slowLag/4 {
			size = min(size, doubtPiece)
		}
	}
	return max(size, firstPiece)
}

// rawPieceSize is for a large upload, whose pieces can grow once none of them will be compressed.
func (g *gauge) rawPieceSize() int64 {
	if g.watching() {
		return g.pieceSize()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return max(g.stride, firstPiece)
}

// wants reports whether to compress a piece. shrinks is asked only if it matters.
func (g *gauge) wants(size int64, shrinks func() bool) bool {
	g.mu.Lock()
	slow := g.slow
	g.mu.Unlock()
	return g.mode == "always" || g.mode == "auto" && slow && size >= minCompressed && shrinks()
}

func (g *gauge) record(size int64, took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if size < minCompressed {
		return
	}
	// A reply that was waiting already says little about the link, so one piece cannot make the next huge.
	g.stride = int64(min(float64(size)*min(pieceTime.Seconds()/took.Seconds(), 8), maxRawPiece))
	if g.carried < fastAfter {
		g.lag += took - time.Duration(float64(size)/gzipRate*float64(time.Second))
		g.carried, g.slow = g.carried+size, g.slow || g.lag > slowLag
	}
}

// deflater compresses into memory, as the container must be told a payload's length first.
type deflater struct {
	buffer bytes.Buffer
	writer *gzip.Writer
}

// deflate returns a buffer that is good until the next call.
func (d *deflater) deflate(content io.Reader) (*bytes.Buffer, error) {
	if d.writer == nil {
		d.writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	d.buffer.Reset()
	d.writer.Reset(&d.buffer)
	if _, err := io.Copy(d.writer, content); err != nil {
		return nil, err
	}
	return &d.buffer, d.writer.Close()
}

// shrinks judges data by a sample.
func (d *deflater) shrinks(content io.ReaderAt, size int64) bool {
	size = min(size, sampleSize)
	packed, err := d.deflate(io.NewSectionReader(content, 0, size))
	return err == nil && int64(packed.Len()) < size*9/10
}
