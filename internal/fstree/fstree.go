// Package fstree describes a file tree, wherever it is, and has the interfaces through which a copy reads and
// writes one. The packages localfs and podfs implement them, and fstreetest has the tests that both pass.
//
// Every call takes a batch, because each can cost a round trip. Paths use slashes, and any byte but NUL may be in a
// name. A relative path starts at the directory of the last Chdir. A tree serves one goroutine at a time.
package fstree

import (
	"context"
	"time"
)

// Tree is what both ends of a copy can do.
type Tree interface {
	Connection
	Lister
	Reader
	BlockHasher
}

// Source is the tree that a copy reads. All that it says is untrusted.
type Source interface {
	Tree
	Sender
}

// Destination is the tree that a copy writes to.
type Destination interface {
	Tree
	Inspector
	// Writer gives access to the calls that change the tree. A dry run never asks for it.
	Writer() Writer
}

// Writer changes a tree.
type Writer interface {
	Stager
	Committer
}

// Pending waits for the answer to a question that was asked earlier. The question travels with the next call, so
// the answer costs no round trip if another call comes between.
type Pending[T any] func() (T, error)

// Connection is the way to a tree. Any call can fail with a *DisconnectError, and a failed call may leave the
// connection unusable. Reconnect is the way on from both.
type Connection interface {
	// Connect comes before all other calls. They stop when ctx ends.
	Connect(ctx context.Context) error
	// Reconnect starts anew, in the first working directory, and stops what the last connection still does. It
	// keeps trying for timeout, unless it knows that the tree is gone (ErrExited, ErrGone). On a
	// tree that was never connected, it is Connect.
	Reconnect(ctx context.Context, timeout time.Duration) error
	// Close ends the connection, even after ctx has ended. With undo, it first carries out the last Cleanup.
	Close(ctx context.Context, undo bool) error
}

// Lister describes a tree's entries. What vanishes meanwhile is left out.
type Lister interface {
	// Chdir sets the working directory. The tree stays in that directory wherever it is moved.
	Chdir(dir string) error
	// DirMoved asks whether the path of the last Chdir leads elsewhere now.
	DirMoved() Pending[bool]
	// Stat returns an entry for each path. Its kind is Missing if there is none, or if the user may not reach it.
	// Any other failure is an error.
	Stat(paths []string, followLinks bool) ([]Entry, error)
	// ReadDirs describes what is directly in each directory, and adds that to count.
	ReadDirs(dirs []string, count *EntryCounter) ([]Entry, error)
	// ReadLinks returns the target of each link, or "" for one that cannot be read.
	ReadLinks(paths []string) ([]string, error)
}

// RecursiveLister is a Lister that can list a whole tree faster than level by level. List uses it.
type RecursiveLister interface {
	ListRecursively(roots []string) ([]Entry, error)
}

// Reader reads files in order to compare them. A file that cannot be read is left out, which is no error.
type Reader interface {
	// Digests reports each file's SHA-256 in hex, as soon as it is known.
	Digests(files []Extent, found func(path, digest string)) error
	// ReadHeads returns at most limit bytes of each file, by path.
	ReadHeads(paths []string, limit int64) (map[string]string, error)
}

// Sender gives out the files of a source.
type Sender interface {
	// FindRoot describes what the path of a source, as the user wrote it, leads to. It fails with a *NotFoundError
	// if that is nothing. A listing begins with it.
	FindRoot(path string) (Entry, error)
	// Stamps follows links. It also returns a time before the stamps were read, by the tree's own clock.
	Stamps(paths []string) ([]Stamp, time.Time, error)
	// ReadFiles gives the files' content to sink, and returns a result for each file.
	ReadFiles(files []FileRead, rules StampRules, sink Sink) ([]ReadResult, error)
	// ReadRanges gives parts of files to sink, in their order, and each in one chunk or several. It proves nothing:
	// what a file has lost meanwhile is left out.
	ReadRanges(files []FileRanges, sink Sink) error
}

// ListingChecker is a Sender that can tell, at little cost, whether a listing of it can be copied. So a dry run
// fails where the copy would.
type ListingChecker interface {
	// CheckListing takes the entries that were found since FindRoot, with paths relative to the root.
	CheckListing(listing []Entry) error
}

// Inspector tells what a destination permits.
type Inspector interface {
	// Info asks about the user and the file systems, as seen from the working directory.
	Info() Pending[Info]
	// RealPaths returns the absolute path that each link to a directory leads to, or "" if that is not known.
	RealPaths(links []string) (map[string]string, error)
	// LookUpID returns the number of a user or group, and whether the name is known.
	LookUpID(in Database, name string) (id uint32, found bool, err error)
}

// Info is what differs between destinations.
type Info struct {
	WorkingDir string // absolute and free of links, or "" if it is not known
	User       User
	Umask      uint32
	Mounts     MountTable
	TempDirs   []string // absolute, and in the order in which to try them
}

// Stager makes new entries under temporary names, called stages.
type Stager interface {
	// SetCleanup says what to undo if the copy fails or its client disappears.
	SetCleanup(Cleanup)
	// ListStages asks for the entries with temporary names, of any copy, that lie directly in the directories.
	ListStages(dirs []string) Pending[[]Entry]
	// Create makes private directories and links. A directory must come before its entries. Create may delay the
	// work until the next call, which then reports a failure.
	Create(entries []Entry) error
	// TryMkdir makes private directories at once. It tries all, and reports a failure as a *RejectedError.
	TryMkdir(paths []string) error
	// TryOpen finds out whether files can be written, and creates those that are missing. It tries all, and
	// reports a failure as a *RejectedError.
	TryOpen(paths []string) error
	// CopyFiles makes private copies of files within the tree. It tries all, and reports a failure as a
	// *RejectedError.
	CopyFiles(copies []FileCopy) error
	// WriteFiles stores what produce gives to the sink. onWritten is told of bytes once they have arrived, and may
	// be called on another goroutine. Like Create, WriteFiles may delay a small write.
	WriteFiles(files []FileWrite, onWritten func(bytes int64), produce func(Sink) error) error
}

// FileCopy names a file, and the path for its copy.
type FileCopy struct{ From, To string }

// Cleanup undoes what a copy has done before its commit.
type Cleanup struct {
	Stages []string // to remove
	Modes  Modes    // to restore
}

// Modes groups paths by the mode that they shall have.
type Modes map[uint32][]string

// Owners groups paths by the owner that they shall have.
type Owners map[Owner][]string

// Committer changes the entries of a tree. Each call but Overwrite tries all that it is given, and reports the
// first failure as a *RejectedError.
type Committer interface {
	// Rename moves entries within one file system. Without replace, it rejects a target that exists.
	Rename(renames []Rename, replace bool) error
	// Overwrite writes one file's content into another, which keeps its inode. That is not atomic.
	Overwrite(from, to string) error
	// Remove takes a directory with all that it holds. A path that is missing is no failure.
	Remove(paths []string) error
	// Chmod sets all twelve bits.
	Chmod(Modes) error
	// Chown does not follow links.
	Chown(Owners) error
	// SetTimes gives each file or directory its entry's modification time, in whole seconds at least.
	SetTimes(entries []Entry) error
	// Sync returns when the files and directories are on the disk. They must be readable.
	Sync(paths []string) error
}

// Rename is one move. If a link is at To, From has the same last name.
type Rename struct {
	From, To     string
	ReplacesLink bool
}
