package shell

import (
	"bytes"
	"cmp"
	"sync"
)

// pipeSize holds what a fast link brings while a few files are created.
const pipeSize = 1 << 20

// bufferedPipe is io.Pipe with a buffer. Without one, the stream and the reader of the replies would take turns at
// each frame of 32 KiB, and waking each other would cost more than the data.
type bufferedPipe struct {
	mu      sync.Mutex
	changed sync.Cond
	buffer  bytes.Buffer
	err     error
}

func newBufferedPipe() *bufferedPipe {
	p := &bufferedPipe{}
	p.changed.L = &p.mu
	return p
}

func (p *bufferedPipe) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.err == nil && p.buffer.Len() >= pipeSize {
		p.changed.Wait()
	}
	if p.err != nil {
		return 0, p.err
	}
	p.changed.Broadcast()
	return p.buffer.Write(data)
}

// Read returns what was written before the pipe was closed, and only then the cause.
func (p *bufferedPipe) Read(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.buffer.Len() == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.changed.Wait()
	}
	p.changed.Broadcast()
	return p.buffer.Read(data)
}

func (p *bufferedPipe) closeWithError(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = cmp.Or(p.err, cause)
	p.changed.Broadcast()
}
