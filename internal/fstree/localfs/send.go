package localfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"ferry.kube/internal/fstree"
)

// ReadFiles implements fstree.Sender. Each file is one chunk.
func (s *Source) ReadFiles(
	files []fstree.FileRead, rules fstree.StampRules, sink fstree.Sink,
) ([]fstree.ReadResult, error) {
	results := make([]fstree.ReadResult, len(files))
	for i, file := range files {
		if s.ctx.Err() != nil {
			return nil, context.Cause(s.ctx)
		}
		var err error
		results[i], err = s.sendFile(i, file, rules, sink)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (s *Source) sendFile(
	index int, file fstree.FileRead, rules fstree.StampRules, sink fstree.Sink,
) (fstree.ReadResult, error) {
	f, err := s.openToRead(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return fstree.ReadResult{Vanished: true}, nil
	}
	if err != nil {
		return fstree.ReadResult{}, err
	}
	defer f.Close()

	openedAt := time.Now()
	before, err := f.Stat()
	if err != nil {
		return fstree.ReadResult{}, err
	}
	if file.OftenReplaced {
		time.Sleep(rules.QuietPeriod)
	}
	size, err := sendContent(f, before, fstree.Chunk{File: index, Offset: file.Offset, IsLast: true}, sink)
	if errors.Is(err, fstree.ErrShortChunk) {
		return fstree.ReadResult{}, &fstree.ChangedError{Paths: []string{file.Path}}
	}
	if err != nil {
		return fstree.ReadResult{}, err
	}

	after, err := f.Stat()
	proven := err == nil
	if proven && file.OftenReplaced {
		proven = isSameVersion(before, after)
	} else if proven {
		proven = rules.Trusts(fstree.StampOf(before), fstree.StampOf(after), openedAt, size)
	}
	return fstree.ReadResult{Size: size, Unproven: !proven}, nil
}

// sendContent fills a chunk with the rest of a file, and returns the file's size. It fails with
// fstree.ErrShortChunk if the file has shrunk, or is no regular file any more.
func sendContent(f *os.File, info fs.FileInfo, chunk fstree.Chunk, sink fstree.Sink) (int64, error) {
	if !info.Mode().IsRegular() {
		return 0, fstree.ErrShortChunk
	}
	content, size, err := contentOf(f, info.Size())
	if err != nil {
		return 0, err
	}
	if size < chunk.Offset {
		return 0, fstree.ErrShortChunk
	}
	chunk.Data = io.NewSectionReader(content, chunk.Offset, size-chunk.Offset)
	sent, err := sink(chunk)
	if err == nil && chunk.Offset+sent < size {
		return 0, fstree.ErrShortChunk
	}
	return size, err
}

// contentOf reads a small file whole, so that its size is true even if it changes or, as in /proc, is reported
// wrongly. A large file is sent up to the size that it had when it was opened.
func contentOf(f *os.File, statSize int64) (content io.ReaderAt, size int64, err error) {
	if statSize > fstree.SmallFileSize {
		return f, statSize, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, statSize+bytes.MinRead))
	size, err = data.ReadFrom(io.LimitReader(f, fstree.MaxUnlistedSize+1))
	if size > fstree.MaxUnlistedSize {
		return nil, 0, &fstree.EndlessFileError{Path: f.Name()}
	}
	return bytes.NewReader(data.Bytes()), size, err
}

// isSameVersion is for an open file whose path may have gone to another inode. To lose its last link changes its
// ctime, so then the modification time must do.
func isSameVersion(before, after fs.FileInfo) bool {
	isUnlinked := after.Sys().(*syscall.Stat_t).Nlink == 0
	if !isUnlinked && fstree.StampOf(after) != fstree.StampOf(before) {
		return false
	}
	return after.Size() == before.Size() && after.ModTime().Equal(before.ModTime())
}
