package command

import (
	"fmt"
	"io"
	"sync/atomic"
)

// fault is the first failure to read a command's input or to write its output. It is kept from the stream,
// which would close at once, and leave the command blocked in a write for ever.
type fault struct {
	first atomic.Pointer[error]
	react func(error)
}

func (f *fault) report(err error) {
	if f.first.CompareAndSwap(nil, &err) {
		f.react(err)
	}
}

func (f *fault) err() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}

// outlet discards the output that follows a fault.
func (f *fault) outlet(to io.Writer) io.Writer {
	return sink(func(p []byte) {
		if f.err() != nil {
			return
		}
		if _, err := to.Write(p); err != nil {
			f.report(fmt.Errorf("writing the command's output: %w", err))
		}
	})
}

// sink is a writer that cannot fail.
type sink func([]byte)

func (s sink) Write(p []byte) (int, error) {
	s(p)
	return len(p), nil
}
