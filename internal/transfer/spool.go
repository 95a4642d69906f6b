package transfer

import (
	"bytes"
	"cmp"
	"sync"
)

// spoolSize holds what a fast link brings while a few files are created.
const spoolSize = 1 << 20

// spool is a pipe with a buffer. Through io.Pipe, the stream and the reader of the replies would take turns at
// each frame of 32 KiB, and waking each other would cost more than the data.
type spool struct {
	mu      sync.Mutex
	changed sync.Cond
	buffer  bytes.Buffer
	err     error
}

func newSpool() *spool {
	s := &spool{}
	s.changed.L = &s.mu
	return s
}

func (s *spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && s.buffer.Len() >= spoolSize {
		s.changed.Wait()
	}
	if s.err != nil {
		return 0, s.err
	}
	s.changed.Broadcast()
	return s.buffer.Write(data)
}

// Read returns what was written before the spool was closed, and only then the cause.
func (s *spool) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.buffer.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.changed.Wait()
	}
	s.changed.Broadcast()
	return s.buffer.Read(p)
}

func (s *spool) close(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, cause)
	s.changed.Broadcast()
}
