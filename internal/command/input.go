package command

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
)

// openInput returns nil if the command gets no input. As in ansible.builtin.command, an empty text is none.
func (o Options) openInput(ctx context.Context) (io.ReadCloser, error) {
	switch {
	case o.StdinFile != nil:
		return openInputFile(ctx, *o.StdinFile)
	case o.Stdin == nil || *o.Stdin == "":
		return nil, nil
	case o.StdinAddNewline:
		return io.NopCloser(strings.NewReader(*o.Stdin + "\n")), nil
	default:
		return io.NopCloser(strings.NewReader(*o.Stdin)), nil
	}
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
