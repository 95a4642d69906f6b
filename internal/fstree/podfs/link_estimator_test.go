package podfs

import (
	"testing"
	"time"
)

// carry records a piece over a link of rate bytes a second.
func carry(link *linkEstimator, size, rate int64) {
	link.record(size, time.Duration(size)*time.Second/time.Duration(rate))
}

func TestPiecesFitASlowLink(t *testing.T) {
	for rate, want := range map[int64]int64{1 << 10: minPiece, 512 << 10: 1 << 20, 100 << 20: maxBufferedPiece} {
		link := &linkEstimator{compression: CompressNever}
		carry(link, maxBufferedPiece, rate)
		if got := link.bufferedPieceSize(); got != want {
			t.Errorf("at %d bytes a second a piece has %d, want %d", rate, got, want)
		}
	}
}

func TestLittleGoesUncompressedOverASlowLink(t *testing.T) {
	for rate := int64(1); rate <= 12; rate++ { // in MiB a second
		link := &linkEstimator{compression: CompressIfSlow}
		var uncompressed int64
		var underWay []int64
		for !link.shouldCompress(maxBufferedPiece, func() bool { return true }) && uncompressed < fastAfter {
			size := link.filePieceSize()
			uncompressed += size
			underWay = append(underWay, size)
			if len(underWay) == pieceWindow {
				carry(link, underWay[0], rate<<20)
				underWay = underWay[1:]
			}
		}
		if uncompressed > 4<<20 {
			t.Errorf("at %d MiB/s, %d bytes went uncompressed", rate, uncompressed)
		}
	}
}

func TestWhatIsCompressed(t *testing.T) {
	for _, c := range []struct {
		compression   Compression
		rate          int64 // in MiB a second
		shrinks, want bool
	}{
		{CompressIfSlow, 1, true, true},
		{CompressIfSlow, 15, true, true},
		{CompressIfSlow, 1, false, false},
		{CompressIfSlow, 40, true, false},
		{CompressAlways, 900, false, true},
		{CompressNever, 1, true, false},
	} {
		link := &linkEstimator{compression: c.compression}
		for range 20 {
			carry(link, link.bufferedPieceSize(), c.rate<<20)
		}
		if got := link.shouldCompress(maxBufferedPiece, func() bool { return c.shrinks }); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
