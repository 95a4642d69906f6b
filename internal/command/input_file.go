package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"ferry.kube/internal/filestamp"
)

func openInputFile(ctx context.Context, path string) (io.ReadCloser, error) {
	// A FIFO would block the opening, and could not be read once for each pod.
	if info, err := os.Stat(path); err == nil && info.Mode()&(fs.ModeDir|fs.ModeNamedPipe) != 0 {
		return nil, fmt.Errorf("stdin_file %s is a directory or a pipe, and must be a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("stdin_file cannot be read: %w", err)
	}
	openedAt := time.Now()
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("stdin_file cannot be read: %w", err), f.Close())
	}
	if !info.Mode().IsRegular() {
		return f, nil
	}
	return &inputFile{ctx: ctx, file: f, in: bufio.NewReader(f), before: filestamp.Of(info), openedAt: openedAt}, nil
}

// inputFile yields its last bytes only if all that was read is one version of the file. So a command never sees
// the end of an input that was truncated or rewritten.
type inputFile struct {
	ctx      context.Context
	file     *os.File
	in       *bufio.Reader
	before   filestamp.Stamp
	openedAt time.Time

	mu    sync.Mutex // a Read can outlast the command
	size  int64      // of what was read
	hash  maphash.Hash
	grew  bool // after its end was first reached
	ended bool
}

func (f *inputFile) Close() error { return f.file.Close() }

func (f *inputFile) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return 0, io.EOF
	}
	n, err := io.ReadFull(f.in, p) // a plain Read would give only the little that Peek has buffered
	f.size += int64(n)
	_, _ = f.hash.Write(p[:n]) // it cannot fail
	if err == nil {
		_, err = f.in.Peek(1)
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return n, err
	}
	now, err := f.check(f.size)
	if err != nil {
		return 0, err
	}
	// A file that was caught just after its truncation has grown too, but only once.
	if now.Size > f.size && now != f.before && !f.grew {
		f.before, f.grew = now, true
		return n, nil
	}
	f.ended = true
	return n, io.EOF
}

// checkPart is for a command that has exited before the end of its input.
func (f *inputFile) checkPart() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return nil
	}
	_, err := f.check(max(f.size, f.before.Size))
	return err
}

// check fails unless what was read belongs to one version, whose end was found at size. It passes a file that has
// only grown, as a log does, and returns its last stamp.
func (f *inputFile) check(size int64) (filestamp.Stamp, error) {
	after, _, err := f.look()
	if err != nil {
		return filestamp.Stamp{}, err
	}
	if filestamp.Standard.Trusts(f.before, after[0], f.openedAt, size) {
		return after[0], nil
	}
	histories, err := filestamp.Standard.Watch(f.ctx, f.look)
	if err == nil && histories[0].OnlyTouched() { // that may have been once, as by chmod or a rename over it
		histories, err = filestamp.Standard.Watch(f.ctx, f.look)
	}
	if err != nil {
		return filestamp.Stamp{}, err
	}
	var again maphash.Hash
	again.SetSeed(f.hash.Seed())
	_, err = io.Copy(&again, io.NewSectionReader(f.file, 0, f.size))
	if err == nil && (histories[0].Rewritten() || size < f.before.Size || again.Sum64() != f.hash.Sum64()) {
		err = fmt.Errorf("stdin_file %s was truncated or rewritten while it was read; stop what writes it, or send a copy", f.file.Name())
	}
	return histories[0].Last, err
}

func (f *inputFile) look() ([]filestamp.Stamp, time.Time, error) {
	info, err := f.file.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	return []filestamp.Stamp{filestamp.Of(info)}, time.Now(), nil
}
