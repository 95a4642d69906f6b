package transfer

import (
	"cmp"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/delta"
)

// buildFiles stages each file that has a part which need not travel. A stage only ever grows at its end, so a later
// attempt can continue it. The old file is only read.
func (c *copier) buildFiles(files itemList, layouts []delta.Layout, counter *byteCounter) error {
	var reads []fstree.FileRanges
	var writes []fstree.FileWrite
	builder := fileBuilder{counter: counter}
	for i, it := range files {
		saved := saving{reused: layouts[i].Bytes(delta.Reused), holes: layouts[i].Bytes(delta.Hole)}
		if saved == (saving{}) {
			continue
		}
		c.options.Log.Debug("building a file", "path", c.destDir.FullPath(it.Want.Path),
			"bytes", it.Want.Size, "reused", saved.reused, "holes", saved.holes, "segments", len(layouts[i]))
		c.summary.savings[it.Want.Path] = saved
		it.isBuilt = true
		it.unproven = true // the sums of blocks have only proposed its content
		ranges := builder.add(len(writes), it.Want.Path, layouts[i].From(it.stagedBytes))
		reads = append(reads, fstree.FileRanges{Path: it.SourcePath, Ranges: ranges})
		writes = append(writes, c.fileWrite(it))
	}
	if len(writes) == 0 {
		return nil
	}
	return c.writeFiles(writes, counter, func(sink fstree.Sink) error {
		builder.sink = sink
		if err := c.src.Tree.ReadRanges(reads, builder.write); err != nil {
			return err
		}
		return builder.fillBefore(fstree.Chunk{File: len(writes)})
	})
}

// fileBuilder puts the chunks that the destination supplies between those that come from the source.
type fileBuilder struct {
	sink    fstree.Sink
	fills   []fstree.Chunk // those that are still to come, in order
	counter *byteCounter
}

// add takes a file's layout, and returns the ranges to read from the source.
func (b *fileBuilder) add(file int, oldPath string, layout delta.Layout) (toSend []fstree.Range) {
	for _, segment := range layout {
		chunk := fstree.Chunk{File: file, Offset: segment.Offset}
		chunk.Fill.Size = segment.Size
		switch segment.Origin {
		case delta.Sent:
			toSend = append(toSend, segment.Range)
			continue
		case delta.Reused:
			chunk.Fill.Path = oldPath
			chunk.Fill.Offset = segment.OldOffset
		}
		b.fills = append(b.fills, chunk)
	}
	return toSend
}

// write is the fstree.Sink for the source.
func (b *fileBuilder) write(chunk fstree.Chunk) (int64, error) {
	if err := b.fillBefore(chunk); err != nil {
		return 0, err
	}
	return b.sink(chunk)
}

func (b *fileBuilder) fillBefore(next fstree.Chunk) error {
	isBefore := func(fill fstree.Chunk) bool {
		return cmp.Or(cmp.Compare(fill.File, next.File), cmp.Compare(fill.Offset, next.Offset)) < 0
	}
	for len(b.fills) > 0 && isBefore(b.fills[0]) {
		if _, err := b.sink(b.fills[0]); err != nil {
			return err
		}
		b.counter.skip(b.fills[0].Fill.Size)
		b.fills = b.fills[1:]
	}
	return nil
}
