package localfs

import (
	"bytes"
	"io"
	"os"
	"slices"

	"ferry.kube/internal/fstree"
)

// zeroBlock has the size of a block in the common file systems. No hole is smaller.
var zeroBlock [4 << 10]byte

// appendSparse leaves a hole for each block of the file that would hold only zeros. The file must be open for
// appending.
func appendSparse(f *os.File, data io.Reader) (int64, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	return fstree.CopyData(&sparseWriter{file: f, size: size}, data)
}

type sparseWriter struct {
	file *os.File
	size int64
}

func (w *sparseWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		length, isZero := w.firstRun(rest)
		w.size += int64(length)
		var err error
		if isZero {
			err = w.file.Truncate(w.size)
		} else {
			_, err = w.file.Write(rest[:length])
		}
		if err != nil {
			return 0, err
		}
		rest = rest[length:]
	}
	return len(data), nil
}

// firstRun measures the blocks at the start of data that all hold only zeros, or all do not.
func (w *sparseWriter) firstRun(data []byte) (length int, isZero bool) {
	holdsZeros := func(block []byte) bool { return bytes.Equal(block, zeroBlock[:len(block)]) }
	length = min(len(data), len(zeroBlock)-int(w.size%int64(len(zeroBlock))))
	isZero = holdsZeros(data[:length])
	for block := range slices.Chunk(data[length:], len(zeroBlock)) {
		if holdsZeros(block) != isZero {
			break
		}
		length += len(block)
	}
	return length, isZero
}
