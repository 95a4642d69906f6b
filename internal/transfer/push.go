package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"ferry.kube/internal/filestamp"
)

// Push copies a local path into the container.
func (c Copier) Push(ctx context.Context, localPath, remotePath string) (Outcome, error) {
	local := &localSource{newLocalView(ctx), localPath}
	if _, err := local.find(); err != nil {
		return Outcome{}, err
	}
	return c.push(ctx, local, remotePath)
}

// PushContent writes a file in the container.
func (c Copier) PushContent(ctx context.Context, content, remotePath string) (Outcome, error) {
	return c.push(ctx, literal(content), remotePath)
}

func (c Copier) push(ctx context.Context, from originals, remotePath string) (Outcome, error) {
	j, err := newJob(c, true)
	if err != nil {
		return Outcome{}, err
	}
	j.dest, j.to = j.remote, parsePath(remotePath)
	j.survey = func() (source, error) {
		j.remote.askWho()
		return from.survey(j.policy.rules, c.Warn)
	}
	j.carry = func(files []*step, arrived *odometer) error {
		u := uploader{from: from, to: j.remote, gauge: j.gauge(), arrived: arrived, rules: j.policy.stampRules}
		return u.upload(files)
	}
	return j.run(ctx)
}

// uploader sends small files in archives where the container can unpack them, and any other file raw.
type uploader struct {
	from     originals
	to       *remoteFS
	gauge    *gauge
	arrived  *odometer
	rules    filestamp.Rules
	send     sender
	deflater deflater
	// An archive is collected in memory, as the container must be told its length first.
	archive *tar.Writer
	buffer  bytes.Buffer
	packed  int64 // the sizes of its files
}

func (u *uploader) upload(files []*step) error {
	if len(files) == 1 {
		return u.uploadLone(files[0])
	}
	return u.to.exchange(func(send sender) error {
		u.send = send
		for _, s := range files {
			if err := u.with(s, u.packOrSend); err != nil {
				return err
			}
		}
		return u.sendArchive()
	})
}

// uploadLone saves two round trips: the mode, and a content that is one small piece, go along with the next exchange.
func (u *uploader) uploadLone(s *step) error {
	err := u.with(s, func(s *step, content io.ReaderAt) error {
		if s.size >= minCompressed {
			return u.to.exchange(func(send sender) error { u.send = send; return u.sendFile(s, content) })
		}
		u.send = func(r request) error { u.to.queue(r); return nil } // it is in memory
		return u.sendFile(s, content)
	})
	// The proof must be able to read it. It does not have its group yet, and away from its place it stays private.
	if groupIsAnyone := s.mode>>3&7 == s.mode&7; err == nil && s.mode != 0o600 && s.mode&ownerRead != 0 && groupIsAnyone && !s.stagedAway() {
		u.to.queue(request{words: []string{"chmod", fmt.Sprintf("%05o", s.mode&0o777), u.to.operand(s.staged)}, declined: ignore})
	}
	return err
}

// with gives use a step's content, and notes in the step what has become of its source.
func (u *uploader) with(s *step, use func(*step, io.ReaderAt) error) error {
	var pause time.Duration
	if s.replaced {
		pause = u.rules.Quiet
	}
	content, err := u.from.load(s.source, pause)
	if s.vanished = errors.Is(err, fs.ErrNotExist); s.vanished {
		return nil
	} else if err != nil {
		return err
	}
	s.size = content.size
	err = use(s, content)
	s.suspect = !content.close(u.rules, s.replaced) || s.suspect
	if errors.Is(err, errShort) || s.size < s.kept {
		return changedError{s.source}
	}
	return err
}

func (u *uploader) packOrSend(s *step, content io.ReaderAt) error {
	// A recent GNU tar refuses to unpack through a link.
	if s.size > smallFile || s.kept > 0 || s.linked || s.stagedAway() || !u.to.has("tar") {
		return u.sendFile(s, content)
	}
	return u.pack(s, content)
}

func (u *uploader) sendFile(s *step, content io.ReaderAt) error {
	for at, operand := s.kept, u.to.operand(s.staged); ; {
		size := min(max(s.size-at, 0), u.gauge.rawPieceSize())
		err := u.sendPiece(io.NewSectionReader(content, at, size), size, func(size string, compressed bool) []string {
			if compressed {
				return []string{"feed", size, "unzip", operand}
			}
			return []string{"put", size, operand}
		})
		if at += size; err != nil || at >= s.size {
			return err
		}
	}
}

func (u *uploader) pack(s *step, content io.ReaderAt) error {
	if u.archive == nil {
		u.buffer.Reset()
		u.archive, u.packed = tar.NewWriter(&u.buffer), 0
	}
	u.packed += s.size
	mode := s.mode&0o777 | ownerRead // the proof must be able to read it
	// GNU's format carries long names and any bytes in them, and busybox reads it.
	header := &tar.Header{Typeflag: tar.TypeReg, Format: tar.FormatGNU, Name: u.to.operand(s.staged), Size: s.size, Mode: int64(mode)}
	if err := u.archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err := pour(u.archive, io.NewSectionReader(content, 0, s.size)); err != nil || int64(u.buffer.Len()) < u.gauge.pieceSize() {
		return err
	}
	return u.sendArchive()
}

func (u *uploader) sendArchive() error {
	if u.archive == nil {
		return nil
	}
	err := u.archive.Close()
	if u.archive = nil; err != nil {
		return err
	}
	return u.sendPiece(io.NewSectionReader(bytes.NewReader(u.buffer.Bytes()), 0, int64(u.buffer.Len())), u.packed, func(size string, compressed bool) []string {
		if compressed {
			return []string{"feed", size, "unzip_untar"}
		}
		return []string{"feed", size, "untar"}
	})
}

// sendPiece counts content, the files' share of the piece, when the container has it. Buffers can hold minutes of a slow link.
func (u *uploader) sendPiece(piece *io.SectionReader, content int64, words func(size string, compressed bool) []string) error {
	plain := piece.Size()
	size := plain
	r := request{payload: &exactly{piece, size}}
	if size >= minCompressed {
		r.window = pieceWindow
	}
	compressed := u.gauge.wants(size, func() bool { return u.deflater.shrinks(piece, size) })
	r.succeeded = func(took time.Duration) error {
		u.gauge.record(plain, took)
		u.arrived.moved.Add(content)
		return nil
	}
	if compressed {
		packed, err := u.deflater.deflate(r.payload)
		if err != nil {
			return err
		}
		r.payload, size, r.window = packed, int64(packed.Len()), packedWindow
	}
	r.words = words(decimal(size), compressed)
	return u.send(r)
}

var errShort = errors.New("the file ended early")

// exactly yields the number of bytes that was announced, or fails.
type exactly struct {
	from io.Reader
	left int64
}

func (e *exactly) Read(p []byte) (int, error) {
	n, err := e.from.Read(p)
	if e.left -= int64(n); errors.Is(err, io.EOF) && e.left > 0 {
		err = errShort
	}
	return n, err
}
