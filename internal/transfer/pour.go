package transfer

import (
	"io"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// pour is io.Copy without a new buffer each time, which would cost more than one of many small files does.
func pour(to io.Writer, from io.Reader) (int64, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{to}, from, buffer[:]) // a file's ReadFrom would make one
}
