package podfs

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

// ReadFiles implements fstree.Sender. It fetches small files in batches, and then singly all that is still missing.
// So a file that fails in a batch, such as a hard link or a file that grows, is either fetched after all or fails
// with a precise reason.
func (f *FS) ReadFiles(
	files []fstree.FileRead, rules fstree.StampRules, sink fstree.Sink,
) ([]fstree.ReadResult, error) {
	d := &downloader{fs: f, bandwidth: f.linkEstimator(0), rules: rules, sink: sink}
	downloads := make([]*download, len(files))
	for i, file := range files {
		downloads[i] = &download{FileRead: file, index: i, result: fstree.ReadResult{Size: file.Size}}
	}
	if len(downloads) > 1 {
		if err := d.fetch(downloads, d.requestBatches); err != nil {
			return nil, err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(downloads), func(file *download) bool { return file.received })
	if len(missing) > 0 {
		if err := d.fetch(missing, d.requestEach); err != nil {
			return nil, err
		}
	}
	results := make([]fstree.ReadResult, len(files))
	for i, file := range downloads {
		results[i] = file.result
	}
	return results, nil
}

// download is one file on its way.
type download struct {
	fstree.FileRead
	index  int
	result fstree.ReadResult

	received bool
	// provenByScript says that the container has found the inode that it read unchanged.
	provenByScript bool
}

// downloader builds its requests on one goroutine, and their handlers run on another as the replies arrive. A file's
// bytes go from the reply to Request.OnOutput, then to commandOutput.store, and then to the sink.
type downloader struct {
	fs        *FS
	bandwidth *linkEstimator
	rules     fstree.StampRules
	sink      fstree.Sink

	compressor compressor
	shrinks    atomic.Bool // whether gzip made a sample of the last output smaller
}

// requestSender sends the requests for some of the files, and returns those.
type requestSender func(files []*download, send shell.Sender) (requested []*download, err error)

// fetch calls sendRequests, and then stats the requested files in the same exchange, to see whether they have changed.
func (d *downloader) fetch(files []*download, sendRequests requestSender) error {
	var requested []*download
	var stat *statBatch
	err := d.fs.exchange(func(send shell.Sender) (err error) {
		requested, err = sendRequests(files, send)
		if err != nil {
			return err
		}
		stat = d.fs.newStatBatch(pathsOf(requested), "-L")
		for _, batch := range stat.requests {
			if err := send(batch); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	entries, err := stat.entries()
	for i, now := range entries {
		d.checkUnchanged(requested[i], now)
	}
	return err
}

func pathsOf(files []*download) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// checkUnchanged compares a file's entry after the read with its stamp in the listing.
func (d *downloader) checkUnchanged(file *download, now fstree.Entry) {
	if !file.received || file.provenByScript {
		return
	}
	if now.Kind != fstree.File {
		file.result.Vanished = true
	}
	clock := d.fs.clock
	if !clock.isInProc(now) && !d.rules.Trusts(file.Stamp, now.Stamp(), clock.now, file.result.Size) {
		file.result.Unproven = true
	}
}

func (d *downloader) requestEach(files []*download, send shell.Sender) ([]*download, error) {
	for _, file := range files {
		// This is set early. A file that has vanished is marked as such, and any other failure ends the read.
		file.received = true
		var err error
		if file.Size > fstree.SmallFileSize {
			err = d.requestLarge(file, send)
		} else {
			err = send(d.smallFileRequest(file))
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// acceptVanished is the OnFailure of a file that may have been removed since it was listed.
func (file *download) acceptVanished(exit *shell.ExitError) error {
	file.result.Vanished = true
	return ignoreMissing(exit)
}

func (d *downloader) smallFileRequest(file *download) shell.Request {
	store := func(content io.Reader) (err error) {
		limited := io.LimitReader(content, fstree.MaxUnlistedSize+1)
		file.result.Size, err = d.sink(fstree.Chunk{File: file.index, Data: limited, IsLast: true})
		if file.result.Size > fstree.MaxUnlistedSize {
			return &fstree.EndlessFileError{Path: file.Path}
		}
		return err
	}
	operand := d.fs.operand(file.Path)
	if !file.OftenReplaced {
		request := d.outputRequest(commandOutput{size: file.Size, words: catWords(operand), store: store})
		request.OnFailure = file.acceptVanished
		return request
	}
	words := []string{"read_if_unchanged", operand, fmt.Sprint(d.rules.QuietPeriod.Seconds())}
	markProven := func() { file.provenByScript = true }
	request := d.outputRequest(commandOutput{size: file.Size, words: words, store: store, onSuccess: markProven})
	request.OnFailure = noteFailure(&file.result.Unproven)
	return request
}

// maxGrowth is how far past its listed size a file is read, so that a log is copied to its end, but one that grows
// faster than the link is not followed for ever.
const maxGrowth = 16 << 20

// requestLarge asks for a file in pieces while that is of use, and then for all the rest at once.
func (d *downloader) requestLarge(file *download, send shell.Sender) error {
	canSeek := d.fs.session.ReadsExactly()
	var start int64
	if canSeek || d.fs.session.Has("tail") { // tail may read all that it skips, which pays only once
		start = file.Offset
	}
	storedUpTo := start
	for next, end := start, file.Size+maxGrowth; next < end; {
		offset, size := next, end-next
		pieceSize := d.bandwidth.bufferedPieceSize()
		if canSeek && d.bandwidth.downloadsInPieces() && offset+pieceSize < file.Size {
			size = pieceSize
		}
		store := func(content io.Reader) error {
			if storedUpTo != offset { // the file ended in an earlier piece
				return nil
			}
			n, err := d.sink(fstree.Chunk{File: file.index, Offset: offset, Data: io.LimitReader(content, size)})
			storedUpTo += n
			file.result.Size = storedUpTo
			return err
		}
		words := []string{"read_range", d.fs.operand(file.Path), decimal(offset), decimal(size)}
		request := d.outputRequest(commandOutput{size: min(size, file.Size-offset), words: words, store: store})
		request.OnFailure = file.acceptVanished
		if err := send(request); err != nil {
			return err
		}
		next += size
	}
	return nil
}

// commandOutput is the content that one request brings: a file, a range of one, or an archive of many.
type commandOutput struct {
	size  int64 // as far as it is known
	words []string
	store func(io.Reader) error
	// onSuccess may be nil. What store has read counts only once the command has succeeded.
	onSuccess func()
}

// outputRequest asks for a command's output, compressed if that pays.
func (d *downloader) outputRequest(p commandOutput) shell.Request {
	request := shell.Request{Words: p.words}
	isCompressed := d.bandwidth.shouldCompress(p.size, d.shrinks.Load)
	if isCompressed {
		request.Words = slices.Concat([]string{"piped", "compress"}, p.words)
	}
	sample := &stream.FirstBytes{}
	if d.bandwidth.compression == CompressIfSlow && p.size >= minCompressedSize && d.bandwidth.mayCompress() {
		sample.Limit = sampleSize
	}
	if sample.Limit > 0 || d.bandwidth.limit > 0 {
		request.Window = window(p.size)
	}

	// If the command has failed, its exit status explains damaged output better than the damage does.
	var damage error
	request.OnOutput = func(output io.Reader) error {
		if isCompressed {
			output, damage = gzip.NewReader(output)
			if damage != nil {
				return nil //nolint:nilerr // see damage
			}
		}
		err := p.store(io.TeeReader(output, sample))
		if len(sample.Kept) > 0 {
			d.shrinks.Store(d.compressor.shrinks(sectionOf(sample.Kept)))
		}
		if errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, new(*shell.DisconnectError)) {
			damage = err
			return nil
		}
		return err
	}
	request.OnSuccess = func(waited time.Duration) error {
		d.bandwidth.record(p.size, waited)
		if damage == nil && p.onSuccess != nil {
			p.onSuccess()
		}
		return damage
	}
	return request
}
