package transfer

import (
	"errors"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/delta"
)

// DeltaMode says which files are built from the blocks of their old versions.
type DeltaMode uint8

// Where a tree cannot hash blocks, every file is sent whole.
const (
	DeltaIfFaster DeltaMode = iota
	DeltaAlways
	DeltaNever
)

// These are warnings.
var (
	ErrNoDelta  = errors.New("files are sent whole, as the container lacks sha256sum or a dd that can seek")
	ErrNoSparse = errors.New("runs of zeros are sent, as the container lacks sha256sum or a dd that can seek")
)

// A group of files shares the round trips of a search. These limits bound the memory for its blocks.
const (
	maxGroupFiles = 1024
	maxGroupBytes = 1 << 30
)

// send brings the content of files to their stages. It builds those of which some part need not travel, and sends the
// others whole.
func (c *copier) send(files itemList, counter *byteCounter) error {
	for _, it := range files {
		it.isBuilt = false
		if it.stagedBytes == 0 {
			delete(c.summary.savings, it.Want.Path)
		}
	}
	for rest := c.searchable(files); len(rest) > 0; {
		group := firstGroup(rest)
		layouts, err := c.findLayouts(group)
		if err != nil {
			return err
		}
		if err := c.buildFiles(group, layouts, counter); err != nil {
			return err
		}
		rest = rest[len(group):]
	}
	return c.sendWhole(files.where(func(it *item) bool { return !it.isBuilt }), counter)
}

// searchable returns the files that may have holes, or blocks of an old version.
func (c *copier) searchable(files itemList) itemList {
	files = files.where(func(it *item) bool { return c.mayHaveHoles(it) || c.mayReuse(it) })
	if len(files) == 0 || c.commonHash() != "" {
		return files
	}
	if c.options.Delta == DeltaAlways {
		c.options.Warn(ErrNoDelta)
	}
	if c.options.Sparse {
		c.options.Warn(ErrNoSparse)
	}
	return nil
}

func (c *copier) mayHaveHoles(it *item) bool {
	return c.options.Sparse && it.Want.Size >= delta.MinHole && !it.isAppendedTo()
}

// mayReuse reports whether a file's old version is worth a look. After a checksum that did not match, it is not.
func (c *copier) mayReuse(it *item) bool {
	if !it.replacesFile() || it.isReadAgain {
		return false
	}
	shorter := min(it.Want.Size, it.Have.Size)
	switch c.options.Delta {
	case DeltaIfFaster:
		return shorter > fstree.SmallFileSize
	case DeltaAlways:
		return shorter >= delta.SmallestBlock
	default:
		return false
	}
}

func firstGroup(files itemList) itemList {
	var bytes int64
	for i, it := range files {
		if i == maxGroupFiles || bytes >= maxGroupBytes {
			return files[:i]
		}
		bytes += max(it.Want.Size, it.Have.Size)
	}
	return files
}

// sendWhole is where the bytes of most files travel. The destination's WriteFiles provides a sink, and the source's
// ReadFiles gives it each file in chunks. A download goes from podfs/download.go to localfs/receive.go, and an upload
// from localfs/send.go to podfs/upload.go.
func (c *copier) sendWhole(files itemList, counter *byteCounter) error {
	if len(files) == 0 {
		return nil
	}
	reads := make([]fstree.FileRead, len(files))
	writes := make([]fstree.FileWrite, len(files))
	for i, it := range files {
		reads[i] = fstree.FileRead{
			Path: it.SourcePath, Size: it.Want.Size, Offset: it.stagedBytes, Stamp: it.stamp,
			OftenReplaced: it.oftenReplaced,
		}
		writes[i] = c.fileWrite(it)
	}

	var results []fstree.ReadResult
	err := c.writeFiles(writes, counter, func(sink fstree.Sink) (err error) {
		results, err = c.src.Tree.ReadFiles(reads, c.options.limits.stamps, sink)
		return err
	})
	if err != nil {
		return err
	}

	for i, it := range files {
		it.Want.Size = results[i].Size
		it.vanished = results[i].Vanished
		if results[i].Unproven {
			it.unproven = true
		}
	}
	return nil
}

func (c *copier) fileWrite(it *item) fstree.FileWrite {
	return fstree.FileWrite{
		Path: it.stagePath, Offset: it.stagedBytes, Mode: it.Want.Mode, ModTime: it.Want.ModTime, ViaLink: it.ViaLink,
		InStageDir: !it.isOwnStage() && !it.isStagedElsewhere(), HasFills: it.isBuilt, Sparse: c.options.Sparse,
	}
}

func (c *copier) writeFiles(files []fstree.FileWrite, counter *byteCounter, produce func(fstree.Sink) error) error {
	c.options.OnProgress(Progress{Phase: Transferring, Transferred: counter.snapshot})
	return c.destDir.WriteFiles(files, counter.add, produce)
}
