package command

import (
	"bufio"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"ferry.kube/internal/fstree"
)

func openInputFile(ctx context.Context, path string) (input io.ReadCloser, size int64, err error) {
	// A FIFO would block the opening, and could not be read once for each pod.
	if info, err := os.Stat(path); err == nil && info.Mode()&(fs.ModeDir|fs.ModeNamedPipe) != 0 {
		return nil, 0, &InputNotFileError{Path: path}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, &OpenInputError{Err: err}
	}
	openedAt := time.Now()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(&OpenInputError{Err: err}, file.Close())
	}
	if !info.Mode().IsRegular() {
		return file, 0, nil
	}
	return &inputFile{
		ctx:      ctx,
		file:     file,
		in:       bufio.NewReader(file),
		openedAt: openedAt,
		stamp:    fstree.StampOf(info),
	}, info.Size(), nil
}

// inputFile yields its last bytes only if all that was read is one version of the file. So a command never sees
// the end of an input that was truncated or rewritten.
type inputFile struct {
	ctx      context.Context
	file     *os.File
	in       *bufio.Reader
	openedAt time.Time

	mu        sync.Mutex   // A Read can outlast the command.
	stamp     fstree.Stamp // of the version that is being read
	bytesRead int64
	hash      maphash.Hash // of those bytes
	grew      bool         // after its end was first reached
	atEOF     bool
}

func (f *inputFile) Close() error { return f.file.Close() }

func (f *inputFile) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.atEOF {
		return 0, io.EOF
	}
	n, err := io.ReadFull(f.in, p) // A plain Read would give only the little that Peek has buffered.
	f.bytesRead += int64(n)
	_, _ = f.hash.Write(p[:n]) // It cannot fail.
	if err == nil {
		_, err = f.in.Peek(1)
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return n, err
	}
	latest, err := f.verify(f.bytesRead)
	if err != nil {
		return 0, err
	}
	// A file that was caught just after its truncation has grown too, but only once.
	if latest.Size > f.bytesRead && latest != f.stamp && !f.grew {
		f.stamp = latest
		f.grew = true
		return n, nil
	}
	f.atEOF = true
	return n, io.EOF
}

// verifyPartialRead is for a command that has exited before the end of its input.
func (f *inputFile) verifyPartialRead() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.atEOF {
		return nil
	}
	_, err := f.verify(max(f.bytesRead, f.stamp.Size))
	return err
}

// verify fails unless what was read belongs to one version, whose end was found at size. It accepts a file that has
// only grown, as a log does, and returns its latest stamp.
func (f *inputFile) verify(size int64) (fstree.Stamp, error) {
	rules := fstree.DefaultStampRules
	stamps, _, err := f.readStamps()
	if err != nil {
		return fstree.Stamp{}, err
	}
	if rules.Trusts(f.stamp, stamps[0], f.openedAt, size) {
		return stamps[0], nil
	}

	histories, err := rules.Watch(f.ctx, f.readStamps)
	if err == nil && histories[0].OnlyTouched() { // That may have been once, as by chmod or a rename over it.
		histories, err = rules.Watch(f.ctx, f.readStamps)
	}
	if err != nil {
		return fstree.Stamp{}, err
	}
	unchanged, err := f.rereadMatches()
	if err != nil {
		return fstree.Stamp{}, err
	}
	if !unchanged || histories[0].Rewritten() || size < f.stamp.Size {
		return fstree.Stamp{}, &InputChangedError{Path: f.file.Name()}
	}
	return histories[0].Last, nil
}

// rereadMatches reports whether the file still begins with the bytes that were read.
func (f *inputFile) rereadMatches() (bool, error) {
	var hash maphash.Hash
	hash.SetSeed(f.hash.Seed())
	_, err := io.Copy(&hash, io.NewSectionReader(f.file, 0, f.bytesRead))
	return hash.Sum64() == f.hash.Sum64(), err
}

// readStamps returns the file's one stamp, in the form that StampRules.Watch takes.
func (f *inputFile) readStamps() ([]fstree.Stamp, time.Time, error) {
	info, err := f.file.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	return []fstree.Stamp{fstree.StampOf(info)}, time.Now(), nil
}
