package command

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxOutput bounds stdout and stderr together. Ansible holds several copies of a result.
	maxOutput = 256 << 20
	// keptOfTooMuch is enough to see what the output was.
	keptOfTooMuch = 64 << 10
	// pieceSize keeps a long output from being copied each time that it outgrows its room.
	pieceSize = 1 << 20
)

var errTooMuchOutput = fmt.Errorf("it is more than the %d MiB that a result may hold; set stdout_file to stream stdout to a file", maxOutput>>20)

// capture holds one output in memory.
type capture struct {
	room   *int
	pieces []string
	last   strings.Builder
}

func newCaptures() (stdout, stderr *capture) {
	room := new(maxOutput)
	return &capture{room: room}, &capture{room: room}
}

func (c *capture) Write(p []byte) (int, error) {
	if *c.room -= len(p); *c.room < 0 {
		return 0, errTooMuchOutput
	}
	if c.last.Len() >= pieceSize {
		c.pieces = append(c.pieces, c.last.String())
		c.last.Reset()
		c.last.Grow(pieceSize + len(p))
	}
	return c.last.Write(p)
}

func (c *capture) String() string {
	pieces := append(slices.Clone(c.pieces), c.last.String())
	if first := pieces[0]; *c.room < 0 {
		return strings.Clone(first[:min(len(first), keptOfTooMuch)])
	}
	return strings.Join(pieces, "")
}
