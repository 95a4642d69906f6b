package command

import (
	"slices"
	"strings"
)

// MaxOutput bounds what is held of stdout and stderr together. A caller may need several copies of it.
const MaxOutput = 256 << 20

const (
	// keptOnOverflow is enough to see what the output was.
	keptOnOverflow = 64 << 10
	// chunkSize keeps a long output from being copied each time that it outgrows its buffer.
	chunkSize = 1 << 20
)

// capture holds one output in memory.
type capture struct {
	remaining *int // shared by both outputs, and negative after an overflow
	chunks    []string
	last      strings.Builder
}

func newCaptures() (stdout, stderr *capture) {
	remaining := new(MaxOutput)
	return &capture{remaining: remaining}, &capture{remaining: remaining}
}

func (c *capture) Write(p []byte) (int, error) {
	*c.remaining -= len(p)
	if *c.remaining < 0 {
		return 0, ErrOutputTooLarge
	}
	if c.last.Len() >= chunkSize {
		c.chunks = append(c.chunks, c.last.String())
		c.last.Reset()
		c.last.Grow(chunkSize + len(p))
	}
	return c.last.Write(p)
}

func (c *capture) String() string {
	chunks := append(slices.Clone(c.chunks), c.last.String())
	if *c.remaining < 0 {
		first := chunks[0]
		return strings.Clone(first[:min(len(first), keptOnOverflow)])
	}
	return strings.Join(chunks, "")
}
