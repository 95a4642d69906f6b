package fstree

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"sync"
	"time"
)

const (
	// SmallFileSize is the size up to which a file is read whole and may travel in an archive. Only a larger
	// one is resumed.
	SmallFileSize = 1 << 20
	// MaxUnlistedSize is how much more than its listed size is read of a file. One in /proc claims to be empty.
	MaxUnlistedSize = 256 << 20
)

// Extent is a whole file that was listed with Size bytes, or with IsPrefix, its first Size bytes.
type Extent struct {
	Path     string
	Size     int64
	IsPrefix bool
}

// FileRead asks a source for a file.
type FileRead struct {
	Path   string
	Size   int64 // as listed
	Offset int64 // how much the destination has already; a source that cannot seek starts at 0
	Stamp  Stamp // as listed
	// OftenReplaced says that the path gets a new inode again and again, so that its stamp always differs. Then
	// the source judges the inode that it has opened.
	OftenReplaced bool
}

// ReadResult says what became of a FileRead.
type ReadResult struct {
	Size     int64 // where the content ended
	Vanished bool  // the file no longer exists
	Unproven bool  // its stamps do not prove that the content is one whole version
}

// FileWrite tells a destination where to stage a file.
type FileWrite struct {
	// Path is relative to the working directory. It is absolute only for a file that is staged in a directory such
	// as /tmp, where it must stay private.
	Path   string
	Offset int64 // how many bytes are staged already
	// Mode is the final one. The destination may set it at once where that is safe, to save a chmod.
	Mode uint32
	// ModTime is the final one, or zero. The destination may set it at once too.
	ModTime time.Time
	// InStageDir says that a private directory hides the file.
	InStageDir bool
	// ViaLink says that the path leads through a link.
	ViaLink bool
	// HasFills says that the file comes in many chunks, some of them with a Fill.
	HasFills bool
	// Sparse lets the destination make holes of the zeros in a chunk's data too.
	Sparse bool
}

// Chunk is a part of a file on its way from a source to a destination.
type Chunk struct {
	File int // its index among the reads and the writes
	// Offset is where the file ends so far, or 0 to begin the file anew.
	Offset int64
	// Data is valid only during the call. If it is an *io.SectionReader, the sink can do without a buffer.
	Data io.Reader
	// IsLast says that no chunk is appended to this one.
	IsLast bool
	// Fill takes the place of Data if that is nil.
	Fill Fill
}

// Fill is content that the destination supplies itself: a hole, or a range of one of its files. What that file has lost
// meanwhile is left out.
type Fill struct {
	Path string // "" for a hole
	Range
}

// Sink stores a chunk, and returns how many bytes its data had. It may fail with ErrShortChunk.
type Sink func(Chunk) (int64, error)

// Digest returns the SHA-256 of content, in hex.
func Digest(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := CopyData(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

type copyBuffer [256 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// CopyData is io.Copy without a new buffer for each call, which would cost more than a small file does.
func CopyData(to io.Writer, from io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	// The bare Writer hides a file's ReadFrom, which would make a buffer of its own.
	return io.CopyBuffer(struct{ io.Writer }{to}, from, buffer[:])
}
