package transfer

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/stream"
)

// downloader fetches small files in batches, and then singly all that is still missing. So whatever a batch
// stumbles over, such as a hard link or a file that grows, is either fetched after all or fails with a precise reason.
type downloader struct {
	from     *remoteFS
	to       *localFS
	gauge    *gauge
	arrived  *odometer
	rules    filestamp.Rules
	listedAt time.Time // by the container's clock
	received map[*step]bool
	steady   map[*step]bool // the container has found the inode that it read unchanged
	deflater deflater
	shrinks  atomic.Bool // the last piece did, or would have
}

func (d *downloader) download(files []*step) error {
	if len(files) > 1 {
		if err := d.read(files, d.askInBatches); err != nil {
			return err
		}
	}
	missing := pick.Where(files, func(s *step) bool { return !d.received[s] })
	if len(missing) == 0 {
		return nil
	}
	return d.read(missing, d.askSingly)
}

// read has ask fetch files, and looks at those that it has asked for in the same exchange. Their stamps are
// compared with those of the listing.
func (d *downloader) read(files []*step, ask func([]*step, sender) ([]*step, error)) error {
	var after *remoteStat
	err := d.from.exchange(func(send sender) (err error) {
		files, err = ask(files, send)
		after = d.from.newStat(statFollowing, pick.Each(files, sourceOf))
		for i := 0; err == nil && i < len(after.requests); i++ {
			err = send(after.requests[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	found, err := after.entries()
	for i, now := range found {
		if s := files[i]; d.received[s] && !d.steady[s] {
			s.vanished = s.vanished || now.kind != file
			s.suspect = s.suspect || !d.from.clock.isInProc(now) && !d.rules.Trusts(s.before, now.stamp(), d.listedAt, s.size)
		}
	}
	return err
}

func (d *downloader) askSingly(files []*step, send sender) ([]*step, error) {
	for _, s := range files {
		d.received[s] = true // or it has vanished, or the exchange fails
		ask := d.askForSmall
		if s.size > smallFile {
			ask = d.askForLarge
		}
		if err := ask(s, send); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (d *downloader) askInBatches(files []*step, send sender) ([]*step, error) {
	files = pick.Where(files, func(s *step) bool { return !s.replaced })
	// tar believes the size of a file in /proc, and GNU tar reads a backslash as an escape.
	archived := pick.Where(files, func(s *step) bool {
		operand := d.from.operand(s.source)
		return d.from.has("tar") && s.size <= smallFile && !s.mayMisreport() && operand[0] == '.' && !strings.Contains(operand, `\`)
	})
	empty := pick.Where(files, func(s *step) bool { return s.size == 0 })
	for _, kind := range []struct {
		files []*step
		ask   func([]*step) request
	}{{archived, d.archiveOf}, {empty, d.emptinessOf}} {
		for rest := kind.files; len(rest) > 0; {
			n := 0
			for size, length := int64(0), 0; n < min(len(rest), batchSize) && size < d.gauge.pieceSize() && length < batchBytes; n++ {
				size, length = size+rest[n].size, length+len(rest[n].source)
			}
			if err := send(kind.ask(rest[:n])); err != nil {
				return nil, err
			}
			rest = rest[n:]
		}
	}
	return slices.Concat(archived, empty), nil
}

func (d *downloader) write(s *step, fresh bool, content io.Reader) (int64, error) {
	return d.to.write(s, fresh, io.TeeReader(content, d.arrived))
}

func (d *downloader) operandOf(s *step) string { return d.from.operand(s.source) }

// emptinessOf finds out with one cat that files which claim to be empty are.
func (d *downloader) emptinessOf(batch []*step) request {
	return examine(1, func(output string) (err error) {
		for i := 0; err == nil && output == "" && i < len(batch); i++ {
			_, err = d.write(batch[i], true, strings.NewReader(""))
			d.received[batch[i]] = true
		}
		return err
	}, append([]string{"cat"}, pick.Each(batch, d.operandOf)...)...)
}

func (d *downloader) archiveOf(batch []*step) request {
	const headerSize = 512
	awaited := map[string]*step{}
	var size int64
	for _, s := range batch {
		awaited[d.operandOf(s)], size = s, size+s.size+headerSize
	}
	unpacked := map[*step]int64{}
	r := d.piece(size, append([]string{"tar", "-cf", "-"}, pick.Each(batch, d.operandOf)...), func(output io.Reader) error {
		// A damaged archive is as good as a short one, and a lost stream is reported by the next read.
		for archive := tar.NewReader(io.LimitReader(output, maxUnannounced)); ; {
			header, err := archive.Next()
			if err != nil {
				return nil //nolint:nilerr // see above
			}
			// A name in the archive only selects among the planned files; it is never a path to write to.
			name := "./" + strings.TrimPrefix(header.Name, "./")
			if s := awaited[name]; s != nil && header.Typeflag == tar.TypeReg && header.Size <= smallFile {
				delete(awaited, name)
				if n, err := d.write(s, true, archive); err == nil {
					unpacked[s] = n
				} else if errors.As(err, new(*fs.PathError)) {
					return err
				}
			}
		}
	}, func() error { // tar pads a file that shrank, and only its status tells
		for s, size := range unpacked {
			s.size, d.received[s] = size, true
		}
		return nil
	})
	r.declined = ignore
	return r
}

// declinedFor lets a file go that has vanished since it was listed.
func declinedFor(s *step) func(*ContainerError) error {
	return func(e *ContainerError) error {
		s.vanished = true
		return ignoreAbsent(e)
	}
}

func (d *downloader) askForSmall(s *step, send sender) error {
	use := func(output io.Reader) (err error) {
		if s.size, err = d.write(s, true, io.LimitReader(output, maxUnannounced+1)); s.size > maxUnannounced {
			return errEndless(s.source)
		}
		return err
	}
	if !s.replaced {
		r := d.piece(s.size, []string{"cat", d.operandOf(s)}, use, nil)
		r.declined = declinedFor(s)
		return send(r)
	}
	words := []string{"steady", d.operandOf(s), fmt.Sprint(d.rules.Quiet.Seconds())}
	r := d.piece(s.size, words, use, func() error { d.steady[s] = true; return nil })
	r.declined = func(*ContainerError) error { s.suspect = true; return nil }
	return send(r)
}

// growthAllowed is how far past its listed size a file is read, so that a log is copied to its end, but
// one that grows faster than the link is not followed for ever.
const growthAllowed = 16 << 20

func (d *downloader) askForLarge(s *step, send sender) error {
	seeks, listed, start := d.from.has("exact"), s.size, s.kept
	if !seeks {
		start = 0
	}
	got := start
	for at, end := start, listed+growthAllowed; at < end; {
		offset, size := at, end-at
		if piece := d.gauge.pieceSize(); seeks && d.gauge.watching() && at+piece < listed {
			size = piece
		}
		r := d.piece(min(size, listed-at), []string{"get", d.operandOf(s), decimal(at), decimal(size)}, func(output io.Reader) error {
			if got != offset { // the file ended in an earlier piece
				return nil
			}
			n, err := d.write(s, offset == 0, io.LimitReader(output, size))
			got += n
			s.size = got
			return err
		}, nil)
		r.declined, at = declinedFor(s), at+size
		if err := send(r); err != nil {
			return err
		}
	}
	return nil
}

// piece asks for a command's output, compressed if that pays. What use has read counts only once done is called.
func (d *downloader) piece(size int64, words []string, use func(io.Reader) error, done func() error) request {
	compressed := d.gauge.wants(size, d.shrinks.Load)
	if compressed {
		words = slices.Concat([]string{"piped", "zip"}, words)
	}
	var damaged error // left for the exit status to explain
	r, sample := request{words: words}, &stream.FirstBytes{}
	if d.gauge.mode == "auto" && size >= minCompressed && d.gauge.watching() {
		r.window, sample.Limit = pieceWindow, sampleSize
	}
	r.output = func(output io.Reader) error {
		if compressed {
			if output, damaged = gzip.NewReader(output); damaged != nil {
				return nil //nolint:nilerr // see damaged
			}
		}
		err := use(io.TeeReader(output, sample))
		if len(sample.Kept) > 0 {
			d.shrinks.Store(d.deflater.shrinks(bytes.NewReader(sample.Kept), int64(len(sample.Kept))))
		}
		if errors.Is(err, io.ErrUnexpectedEOF) && !isCut(err) {
			damaged, err = err, nil
		}
		return err
	}
	r.succeeded = func(took time.Duration) error {
		if d.gauge.record(size, took); damaged != nil || done == nil {
			return damaged
		}
		return done()
	}
	return r
}
