package command

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
)

// openInput returns nil if the command gets no input. As in ansible.builtin.command, an empty text is none.
func (o Options) openInput() (io.ReadCloser, error) {
	switch {
	case o.StdinFile != nil:
		return openInputFile(*o.StdinFile)
	case o.Stdin == nil || *o.Stdin == "":
		return nil, nil
	case o.StdinAddNewline:
		return io.NopCloser(strings.NewReader(*o.Stdin + "\n")), nil
	default:
		return io.NopCloser(strings.NewReader(*o.Stdin)), nil
	}
}

func openInputFile(path string) (io.ReadCloser, error) {
	// A FIFO would block the opening, and could not be read once for each pod.
	if info, err := os.Stat(path); err == nil && info.Mode()&(fs.ModeDir|fs.ModeNamedPipe) != 0 {
		return nil, fmt.Errorf("stdin_file %s is a directory or a pipe, and must be a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("stdin_file cannot be read: %w", err)
	}
	return f, nil
}

// meteredInput remembers whether it was read to its end.
type meteredInput struct {
	io.Reader
	exhausted atomic.Bool
}

func (m *meteredInput) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.exhausted.Store(errors.Is(err, io.EOF))
	return n, err
}
