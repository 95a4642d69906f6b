package podfs

import (
	"bufio"
	"io"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
	"ferry.kube/internal/shell"
)

// BlockHashes implements fstree.BlockHasher. Only dd can seek. Without sha256sum, a file that is built from blocks
// would have to travel after all, to be proved.
func (f *FS) BlockHashes() []blockhash.Hash {
	if !f.session.ReadsExactly() || !f.session.Has("sha256sum") {
		return nil
	}
	return slices.DeleteFunc(blockhash.All(), func(hash blockhash.Hash) bool { return !f.session.Has(string(hash)) })
}

// BlockSums implements fstree.BlockHasher.
func (f *FS) BlockSums(hash blockhash.Hash, files []fstree.FileRanges) ([][]blockhash.Sum, error) {
	sums := make([][]blockhash.Sum, len(files))
	var requests []shell.Request
	for i, file := range files {
		for blocks := file.Ranges; len(blocks) > 0; {
			count := ascendingCount(blocks)
			requests = append(requests, f.sumsRequest(hash, file.Path, blocks[:count], &sums[i]))
			blocks = blocks[count:]
		}
	}
	err := f.do(requests...)
	for i, file := range files {
		if len(sums[i]) != len(file.Ranges) {
			sums[i] = nil
		}
	}
	return sums, err
}

// ascendingCount returns how many blocks fit into one request, which can only seek forward.
func ascendingCount(blocks []fstree.Range) int {
	count := 1
	for count < min(len(blocks), shell.BatchSize) && blocks[count].Offset >= blocks[count-1].End() {
		count++
	}
	return count
}

// sumsRequest appends to sums what it can read, and no more than one for each block.
func (f *FS) sumsRequest(hash blockhash.Hash, path string, blocks []fstree.Range, sums *[]blockhash.Sum) shell.Request {
	request := optional("block_sums", f.operand(path), string(hash))
	request.Window = shell.BatchWindow
	var position int64
	for _, block := range blocks {
		request.Words = append(request.Words, decimal(block.Offset-position)+" "+decimal(block.Size))
		request.ExtraTimeout = max(request.ExtraTimeout, hashingTime(block.Size))
		position = block.End()
	}
	request.OnOutput = func(output io.Reader) error {
		lines := bufio.NewScanner(output)
		for n := 0; n < len(blocks) && lines.Scan(); n++ {
			if sum, ok := hash.Parse(lines.Text()); ok {
				*sums = append(*sums, sum)
			}
		}
		return lines.Err()
	}
	return request
}

// ReadRanges implements fstree.Sender.
func (f *FS) ReadRanges(files []fstree.FileRanges, sink fstree.Sink) error {
	d := &downloader{fs: f, bandwidth: f.linkEstimator(0), sink: sink}
	return f.exchange(func(send shell.Sender) error {
		for i, file := range files {
			for _, r := range file.Ranges {
				if err := d.requestRange(i, file.Path, r, send); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (d *downloader) requestRange(index int, path string, r fstree.Range, send shell.Sender) error {
	for next := r.Offset; next < r.End(); {
		offset, size := next, r.End()-next
		if d.bandwidth.downloadsInPieces() {
			size = min(size, d.bandwidth.bufferedPieceSize())
		}
		store := func(content io.Reader) error {
			_, err := d.sink(fstree.Chunk{File: index, Offset: offset, Data: io.LimitReader(content, size)})
			return err
		}
		words := []string{"read_range", d.fs.operand(path), decimal(offset), decimal(size)}
		request := d.outputRequest(commandOutput{size: size, words: words, store: store})
		request.OnFailure = ignoreMissing
		request.Window = window(size)
		if err := send(request); err != nil {
			return err
		}
		next += size
	}
	return nil
}

// maxFillPiece is how much one request copies. While it does, the script reads no input, and the runtime may answer no
// ping. So the replies must show that the link is alive.
const maxFillPiece = 16 << 20

// appendFill has the container supply a chunk.
func (u *uploader) appendFill(file fstree.FileWrite, chunk fstree.Chunk) error {
	fill, operand := chunk.Fill, u.fs.operand(file.Path)
	if fill.Path == "" {
		return u.send(command("append_hole", decimal(chunk.Offset+fill.Size), operand))
	}
	for offset := fill.Offset; offset < fill.End(); offset += maxFillPiece {
		size := min(fill.End()-offset, maxFillPiece)
		request := command("append_range", u.fs.operand(fill.Path), decimal(offset), decimal(size), operand)
		request.OnFailure = ignoreMissing
		if err := u.send(request); err != nil {
			return err
		}
	}
	return nil
}
