package podfs

import (
	"bytes"
	"io"

	// The standard library's gzip takes twice the time, which a link of 100 Mbit/s waits for.
	"github.com/klauspost/compress/gzip"
)

// sampleSize is how much of a piece tells whether it shrinks.
const sampleSize = 64 << 10

// compressor compresses into memory, as the container must be told a payload's length first.
type compressor struct {
	buffer bytes.Buffer
	writer *gzip.Writer
}

// compress returns a buffer that is valid until the next call.
func (c *compressor) compress(content io.Reader) (*bytes.Buffer, error) {
	if c.writer == nil {
		c.writer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	}
	c.buffer.Reset()
	c.writer.Reset(&c.buffer)
	if _, err := io.Copy(c.writer, content); err != nil {
		return nil, err
	}
	return &c.buffer, c.writer.Close()
}

// shrinks judges data by a sample.
func (c *compressor) shrinks(content *io.SectionReader) bool {
	size := min(content.Size(), sampleSize)
	compressed, err := c.compress(io.NewSectionReader(content, 0, size))
	return err == nil && int64(compressed.Len()) < size*9/10
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
