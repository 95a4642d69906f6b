package localfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"ferry.kube/internal/fstree"
)

func (w writer) WriteFiles(files []fstree.FileWrite, onWritten func(int64), produce func(fstree.Sink) error) error {
	r := &receiver{dest: w.Destination, files: files, onWritten: onWritten}
	defer r.closeParent()
	return produce(r.write)
}

// receiver writes chunks to their staged files.
type receiver struct {
	dest      *Destination
	files     []fstree.FileWrite
	onWritten byteReporter

	// parent is the directory last written to. It spares each file the walk from the root, which opens every
	// directory on the way.
	parent     *os.Root
	parentPath string
}

// write is a fstree.Sink.
func (r *receiver) write(chunk fstree.Chunk) (int64, error) {
	flag := os.O_WRONLY | os.O_APPEND
	if chunk.Offset == 0 {
		flag |= os.O_CREATE | os.O_TRUNC
	}
	file := r.files[chunk.File]
	f, err := r.open(file, flag)
	if err != nil {
		return 0, err
	}
	var n int64
	if chunk.Data != nil {
		n, err = appendData(f, io.TeeReader(chunk.Data, r.onWritten), file.Sparse)
	} else {
		err = r.appendFill(f, chunk, file.Sparse)
	}
	return n, errors.Join(err, f.Close())
}

func (r *receiver) appendFill(f *os.File, chunk fstree.Chunk, sparse bool) error {
	fill := chunk.Fill
	if fill.Path == "" {
		return f.Truncate(chunk.Offset + fill.Size)
	}
	old := fstree.FileRanges{Path: fill.Path, Ranges: []fstree.Range{fill.Range}}
	return forEachRange(r.dest, old, func(_ int64, data *io.SectionReader) error {
		_, err := appendData(f, data, sparse)
		return err
	})
}

func appendData(f *os.File, data io.Reader, sparse bool) (int64, error) {
	if sparse {
		return appendSparse(f, data)
	}
	return fstree.CopyData(f, data)
}

func (r *receiver) open(file fstree.FileWrite, flag int) (*os.File, error) {
	if !file.InStageDir {
		f, err := r.dest.dirFor(file.Path).OpenFile(file.Path, flag, 0o600)
		return f, withFullPath(err, file.Path)
	}
	if err := r.openParent(path.Dir(file.Path)); err != nil {
		return nil, err
	}
	// Its stage hides the file, so it can have its final mode at once, and may need no chmod.
	f, err := r.parent.OpenFile(path.Base(file.Path), flag, 0o600|fs.FileMode(file.Mode).Perm())
	return f, withFullPath(err, file.Path)
}

func (r *receiver) openParent(dir string) (err error) {
	if r.parent != nil && r.parentPath == dir {
		return nil
	}
	r.closeParent()
	r.parentPath = dir
	r.parent, err = r.dest.root.OpenRoot(dir)
	return err
}

func (r *receiver) closeParent() {
	if r.parent != nil {
		_ = r.parent.Close()
		r.parent = nil
	}
}

// byteReporter is a writer that only reports how much it was given.
type byteReporter func(bytes int64)

func (report byteReporter) Write(data []byte) (int, error) {
	report(int64(len(data)))
	return len(data), nil
}
