package command

import (
	"fmt"
	"io"
	"sync/atomic"
)

// ioErrorTrap holds the first failure to read a command's input or to write its output. It keeps that from the
// stream, which would close at once, and leave the command blocked in a write for ever.
type ioErrorTrap struct {
	first   atomic.Pointer[error]
	onError func(error) // called for the first only
}

func (t *ioErrorTrap) report(cause error) {
	var err error = &LocalIOError{cause}
	if t.first.CompareAndSwap(nil, &err) {
		t.onError(err)
	}
}

func (t *ioErrorTrap) err() error {
	if err := t.first.Load(); err != nil {
		return *err
	}
	return nil
}

// guard reports the errors of w to the trap, and discards all output after the first.
func (t *ioErrorTrap) guard(w io.Writer) writeFunc {
	return func(p []byte) {
		if t.err() != nil {
			return
		}
		if _, err := w.Write(p); err != nil {
			t.report(fmt.Errorf("writing the command's output: %w", err))
		}
	}
}

// writeFunc is an io.Writer that cannot fail.
type writeFunc func([]byte)

func (f writeFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
