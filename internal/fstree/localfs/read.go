package localfs

import (
	"context"
	"io"
	"os"
	"syscall"

	"ferry.kube/internal/fstree"
)

// openToRead does not wait for a writer if the file has become a FIFO.
func (t *tree) openToRead(name string) (*os.File, error) {
	return t.dirFor(name).OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// readHead returns what parse makes of a file's first bytes.
func (t *tree) readHead(name string, limit int64, parse func(io.Reader) (string, error)) (string, error) {
	f, err := t.openToRead(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	stopWatching := context.AfterFunc(t.ctx, func() { _ = f.Close() })
	defer stopWatching()
	return parse(io.LimitReader(f, limit))
}

// Digests implements fstree.Reader.
func (t *tree) Digests(files []fstree.Extent, found func(path, digest string)) error {
	for _, file := range files {
		limit := file.Size
		if !file.IsPrefix {
			limit += fstree.MaxUnlistedSize
		}
		if digest, err := t.readHead(file.Path, limit, fstree.Digest); err == nil {
			found(file.Path, digest)
		}
		if t.ctx.Err() != nil {
			break
		}
	}
	return context.Cause(t.ctx)
}

// ReadHeads implements fstree.Reader.
func (t *tree) ReadHeads(paths []string, limit int64) (map[string]string, error) {
	heads := map[string]string{}
	for _, name := range paths {
		if head, err := t.readHead(name, limit, readString); err == nil {
			heads[name] = head
		}
	}
	return heads, nil
}

func readString(r io.Reader) (string, error) {
	data, err := io.ReadAll(r)
	return string(data), err
}
