package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

const (
	archiveSize = 4 << 20
	// exitReport is how long the kubelet may take to report that a container has exited.
	exitReport = 20 * time.Second
)

// Push copies source into the container.
func (c Copier) Push(ctx context.Context, source Source, remotePath string) (changed bool, err error) {
	remote, err := openRemote(ctx, c.Runner)
	if err != nil {
		return false, err
	}
	isContent := source.origin.name == ""
	d := &delivery{dest: remote, warn: c.Warn, wantOwners: !c.NoPreserve && !isContent}
	d.plan, err = survey(remote, source.manifest, source.origin, parsePath(remotePath), uploadPolicy(c.NoPreserve, remote.umask), c.Warn)
	if err == nil {
		err = c.execute(d, func(files []*step) error { return upload(remote.shell, source, files) })
	}
	sweepErr := remote.close(ctx, err != nil)
	if err == nil {
		return d.changed, nil // a container that ends as soon as it has the file cannot confirm the quit
	}
	if _, lost := errors.AsType[*lostError](err); lost && (d.renames > 0 || d.committed) {
		return true, c.unconfirmed(ctx, d, remote, err, sweepErr)
	}
	if sweepErr != nil {
		c.warnOfLeftovers(remote, sweepErr)
	}
	if _, fromContainer := errors.AsType[*ContainerError](err); fromContainer && d.plan != nil {
		err = fmt.Errorf("in %s: %w", d.plan.base, err) // its programs name paths relative to that
	}
	return d.changed, err
}

// unconfirmed judges a copy whose stream ended after the order to commit. An init container that waits for
// a file exits as soon as it appears, and takes the stream with it. Its clean exit vouches for one rename,
// but not for others that it may have cut short.
func (c Copier) unconfirmed(ctx context.Context, d *delivery, remote *remoteFS, cause, sweepErr error) error {
	ctx, cancel := context.WithTimeout(ctx, exitReport)
	defer cancel()
	exited := sweepErr != nil && c.ExitedCleanly(ctx)
	if sweepErr != nil && (!exited || len(d.plan.holders) > 0 || d.renames > 1) {
		c.warnOfLeftovers(remote, sweepErr)
	}
	switch {
	case exited && (d.committed || (d.renames == 1 && !d.declined)):
		c.Warn("the container exited cleanly as the copy was put in place, so that last step went unconfirmed")
		return nil
	case exited:
		return fmt.Errorf("the container exited while %d entries were being put in place in %s, so some may be missing; "+
			"have it wait for a file that a later task copies", d.renames, d.plan.base)
	default:
		return fmt.Errorf("%w. The copy had arrived and was being put in place, so each file in %s is the old or the new one; run the task again",
			cause, d.plan.base)
	}
}

// upload sends small files in archives where the container can unpack them, and any other file raw.
func upload(to *shell, source Source, files []*step) error {
	return to.exchange(func(yield func(request, error) bool) {
		var archive archiver
		for _, s := range files {
			content, size, err := source.open(s.source)
			if err != nil {
				yield(request{}, err)
				return
			}
			s.size = size
			more := true
			// A recent GNU tar refuses to unpack through a link.
			if size > smallFile || len(files) == 1 || s.linked || !to.has("tar") {
				more = yield(request{words: []string{"put", strconv.FormatInt(size, 10), operand(s.staged)}, payload: content}, nil)
			} else if err := archive.add(s, content); err != nil {
				more = yield(request{}, err)
			} else if archive.buffer.Len() >= archiveSize {
				more = yield(archive.finish())
			}
			if _ = content.Close(); !more {
				return
			}
		}
		if archive.writer != nil {
			yield(archive.finish())
		}
	})
}

// archiver collects files in memory, as the container must be told an archive's length first.
type archiver struct {
	buffer bytes.Buffer
	writer *tar.Writer
}

func (a *archiver) add(s *step, content io.Reader) error {
	if a.writer == nil {
		a.buffer.Reset()
		a.writer = tar.NewWriter(&a.buffer)
	}
	// GNU's format carries long names and any bytes in them, and busybox reads it.
	header := &tar.Header{Typeflag: tar.TypeReg, Format: tar.FormatGNU, Name: operand(s.staged), Size: s.size, Mode: int64(s.mode & 0o777)}
	if err := a.writer.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(a.writer, content)
	return err
}

func (a *archiver) finish() (request, error) {
	err := a.writer.Close()
	a.writer = nil
	return request{words: []string{"unpack", strconv.Itoa(a.buffer.Len())}, payload: &a.buffer}, err
}
