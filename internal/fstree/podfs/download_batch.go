package podfs

import (
	"archive/tar"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// requestBatches asks for the files that need no process of their own, and returns them.
func (d *downloader) requestBatches(files []*download, send shell.Sender) ([]*download, error) {
	var archived, empty []*download
	for _, file := range files {
		switch {
		case file.OftenReplaced:
			continue
		case file.Size == 0 && utf8.ValidString(d.fs.operand(file.Path)): // see catWords
			empty = append(empty, file)
		case d.canArchive(file):
			archived = append(archived, file)
		}
	}
	if err := d.requestInBatches(archived, d.archiveRequest, send); err != nil {
		return nil, err
	}
	return slices.Concat(archived, empty), d.requestInBatches(empty, d.emptyFilesRequest, send)
}

func (d *downloader) canArchive(file *download) bool {
	// tar believes the size of a file in /proc.
	if !d.fs.session.Has("tar") || file.Size > fstree.SmallFileSize || fstree.MayMisreportSize(file.Size) {
		return false
	}
	// tar changes an absolute name, and GNU tar reads a backslash as an escape.
	operand := d.fs.operand(file.Path)
	return strings.HasPrefix(operand, ".") && !strings.Contains(operand, `\`)
}

// requestInBatches sizes each batch only when its turn has come, as the link's estimate changes meanwhile.
func (d *downloader) requestInBatches(
	files []*download, requestFor func([]*download) shell.Request, send shell.Sender,
) error {
	for len(files) > 0 {
		count := firstBatchSize(files, d.bandwidth.bufferedPieceSize())
		if err := send(requestFor(files[:count])); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

func firstBatchSize(files []*download, pieceSize int64) int {
	var size int64
	pathBytes := 0
	for i, file := range files {
		if i == shell.BatchSize || size >= pieceSize || pathBytes >= shell.BatchBytes {
			return i
		}
		size += file.Size
		pathBytes += len(file.Path)
	}
	return len(files)
}

// emptyFilesRequest finds out with one cat that files which claim to be empty are.
func (d *downloader) emptyFilesRequest(files []*download) shell.Request {
	request := optional(append([]string{"cat"}, d.fs.operands(pathsOf(files))...)...)
	var hasOutput bool
	request.OnOutput = func(output io.Reader) error {
		n, err := io.Copy(io.Discard, io.LimitReader(output, 1))
		hasOutput = n > 0
		return err
	}
	request.OnSuccess = func(time.Duration) error {
		if hasOutput {
			return nil
		}
		for _, file := range files {
			if _, err := d.sink(fstree.Chunk{File: file.index, Data: sectionOf(nil), IsLast: true}); err != nil {
				return err
			}
			file.received = true
		}
		return nil
	}
	return request
}

func (d *downloader) archiveRequest(files []*download) shell.Request {
	const headerSize = 512
	operands := d.fs.operands(pathsOf(files))
	wanted := map[string]*download{}
	var size int64
	for i, file := range files {
		wanted[operands[i]] = file
		size += file.Size + headerSize
	}
	sizes := map[*download]int64{}
	request := d.outputRequest(commandOutput{
		size:  size,
		words: append([]string{"tar", "-cf", "-"}, operands...),
		store: func(archive io.Reader) error { return d.unpack(archive, wanted, sizes) },
		// tar pads a file that shrank, and only its status tells.
		onSuccess: func() {
			for file, size := range sizes {
				file.result.Size = size
				file.received = true
			}
		},
	})
	request.OnFailure = ignoreFailure
	return request
}

// unpack gives the wanted files of an archive to the sink, and notes their sizes. Only the sink's failure is an
// error: a damaged archive is as good as a short one, and a lost stream is reported by the next read.
func (d *downloader) unpack(output io.Reader, wanted map[string]*download, sizes map[*download]int64) error {
	archive := tar.NewReader(io.LimitReader(output, fstree.MaxUnlistedSize))
	for {
		header, err := archive.Next()
		if err != nil {
			return nil //nolint:nilerr // see above
		}
		// A name in the archive only selects among the wanted files. It is never a path to write to.
		name := "./" + strings.TrimPrefix(header.Name, "./")
		file := wanted[name]
		if file == nil || header.Typeflag != tar.TypeReg || header.Size > fstree.SmallFileSize {
			continue
		}
		delete(wanted, name)
		content := &failureRecorder{from: archive}
		size, err := d.sink(fstree.Chunk{File: file.index, Data: content, IsLast: true})
		if content.failed {
			return nil
		}
		if err != nil {
			return err
		}
		sizes[file] = size
	}
}

// failureRecorder tells a reader's failure from that of whatever reads it.
type failureRecorder struct {
	from   io.Reader
	failed bool
}

func (r *failureRecorder) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if err != nil && err != io.EOF { // an error that wraps io.EOF is the cause of a disconnect
		r.failed = true
	}
	return n, err
}
