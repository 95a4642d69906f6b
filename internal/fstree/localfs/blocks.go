package localfs

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
)

// Open implements fstree.Opener. A search can take long, so reads fail once the copy has been stopped.
func (t *tree) Open(name string) (fstree.OpenFile, error) {
	f, err := t.openToRead(name)
	if err != nil {
		return nil, err
	}
	return stoppableFile{f, t.ctx}, nil
}

type stoppableFile struct {
	fstree.OpenFile
	ctx context.Context
}

func (f stoppableFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.ctx.Err() != nil {
		return 0, context.Cause(f.ctx)
	}
	return f.OpenFile.ReadAt(p, offset)
}

// BlockHashes implements fstree.BlockHasher.
func (t *tree) BlockHashes() []blockhash.Hash { return blockhash.All() }

// BlockSums implements fstree.BlockHasher.
func (t *tree) BlockSums(hash blockhash.Hash, files []fstree.FileRanges) ([][]blockhash.Sum, error) {
	sums := blockSums(t, hash, files)
	return sums, context.Cause(t.ctx)
}

func blockSums(tree fstree.Opener, hash blockhash.Hash, files []fstree.FileRanges) [][]blockhash.Sum {
	summer := hash.NewSummer()
	sums := make([][]blockhash.Sum, len(files))
	for i, file := range files {
		err := forEachRange(tree, file, func(_ int64, data *io.SectionReader) error {
			sum, err := summer.Sum(data)
			sums[i] = append(sums[i], sum)
			return err
		})
		if err != nil {
			sums[i] = nil
		}
	}
	return sums
}

// ReadRanges implements fstree.Sender. Each range is one chunk.
func (s *Source) ReadRanges(files []fstree.FileRanges, sink fstree.Sink) error {
	return readRanges(s, files, sink)
}

func readRanges(tree fstree.Opener, files []fstree.FileRanges, sink fstree.Sink) error {
	for i, file := range files {
		err := forEachRange(tree, file, func(offset int64, data *io.SectionReader) error {
			_, err := sink(fstree.Chunk{File: i, Offset: offset, Data: data})
			return err
		})
		if errors.Is(err, fstree.ErrShortChunk) {
			return &fstree.ChangedError{Paths: []string{file.Path}}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forEachRange does nothing for a file that is missing.
func forEachRange(tree fstree.Opener, file fstree.FileRanges, use func(int64, *io.SectionReader) error) error {
	f, err := tree.Open(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	for _, r := range file.Ranges {
		if err := use(r.Offset, io.NewSectionReader(f, r.Offset, r.Size)); err != nil {
			return err
		}
	}
	return nil
}
