package localfs

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/blockhash"
)

// Text is a fstree.Source of one private file, held in memory. Every path leads to that file.
type Text string

// Connect implements fstree.Connection.
func (Text) Connect(context.Context) error { return nil }

// Reconnect implements fstree.Connection.
func (Text) Reconnect(context.Context, time.Duration) error { return nil }

// Close implements fstree.Connection.
func (Text) Close(context.Context, bool) error { return nil }

// Chdir implements fstree.Lister.
func (Text) Chdir(string) error { return syscall.ENOTDIR }

// DirMoved implements fstree.Lister.
func (Text) DirMoved() fstree.Pending[bool] { return func() (bool, error) { return false, nil } }

// ReadDirs implements fstree.Lister.
func (Text) ReadDirs([]string, *fstree.EntryCounter) ([]fstree.Entry, error) {
	return nil, syscall.ENOTDIR
}

// ReadLinks implements fstree.Lister.
func (Text) ReadLinks(paths []string) ([]string, error) { return make([]string, len(paths)), nil }

func (t Text) entry(path string) fstree.Entry {
	return fstree.Entry{
		Path: path, Kind: fstree.File, Mode: 0o600, Size: int64(len(t)), Owner: processOwner(),
		ID: fstree.FileID{Inode: 1},
	}
}

// FindRoot implements fstree.Sender.
func (t Text) FindRoot(path string) (fstree.Entry, error) { return t.entry(path), nil }

// Stat implements fstree.Lister.
func (t Text) Stat(paths []string, _ bool) ([]fstree.Entry, error) {
	entries := make([]fstree.Entry, len(paths))
	for i, path := range paths {
		entries[i] = t.entry(path)
	}
	return entries, nil
}

// Stamps implements fstree.Sender.
func (t Text) Stamps(paths []string) ([]fstree.Stamp, time.Time, error) {
	return slices.Repeat([]fstree.Stamp{t.entry("").Stamp()}, len(paths)), time.Now(), nil
}

func (t Text) head(limit int64) string { return string(t[:min(int64(len(t)), limit)]) }

// Digests implements fstree.Reader.
func (t Text) Digests(files []fstree.Extent, found func(path, digest string)) error {
	for _, file := range files {
		content := string(t)
		if file.IsPrefix {
			content = t.head(file.Size)
		}
		digest, _ := fstree.Digest(strings.NewReader(content)) // it is in memory
		found(file.Path, digest)
	}
	return nil
}

// ReadHeads implements fstree.Reader.
func (t Text) ReadHeads(paths []string, limit int64) (map[string]string, error) {
	heads := map[string]string{}
	for _, path := range paths {
		heads[path] = t.head(limit)
	}
	return heads, nil
}

// ReadFiles implements fstree.Sender.
func (t Text) ReadFiles(files []fstree.FileRead, _ fstree.StampRules, sink fstree.Sink) ([]fstree.ReadResult, error) {
	size := int64(len(t))
	for i, file := range files {
		data := io.NewSectionReader(strings.NewReader(string(t)), file.Offset, size-file.Offset)
		if _, err := sink(fstree.Chunk{File: i, Offset: file.Offset, Data: data, IsLast: true}); err != nil {
			return nil, err
		}
	}
	return slices.Repeat([]fstree.ReadResult{{Size: size}}, len(files)), nil
}

// ReadRanges implements fstree.Sender.
func (t Text) ReadRanges(files []fstree.FileRanges, sink fstree.Sink) error {
	return readRanges(t, files, sink)
}

// BlockHashes implements fstree.BlockHasher.
func (Text) BlockHashes() []blockhash.Hash { return blockhash.All() }

// BlockSums implements fstree.BlockHasher.
func (t Text) BlockSums(hash blockhash.Hash, files []fstree.FileRanges) ([][]blockhash.Sum, error) {
	return blockSums(t, hash, files), nil
}

// Open implements fstree.Opener.
func (t Text) Open(string) (fstree.OpenFile, error) {
	return openText{strings.NewReader(string(t))}, nil
}

type openText struct{ io.ReaderAt }

func (openText) Close() error { return nil }

func processOwner() fstree.Owner {
	return fstree.Owner{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
}
