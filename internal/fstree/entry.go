package fstree

import (
	"cmp"
	"time"
)

// Kind is the type of an entry.
type Kind uint8

// The zero value stands for a path at which there is nothing.
const (
	Missing Kind = iota
	File
	Dir
	Link
	Special // a device, socket or FIFO
)

func (k Kind) String() string {
	return [...]string{"missing", "a file", "a directory", "a symbolic link", "a device, socket or FIFO"}[k]
}

// Mode bits as POSIX has them; fs.FileMode numbers them differently.
const (
	SetUID      = 0o4000
	SetGID      = 0o2000
	SetIDs      = SetUID | SetGID
	Sticky      = 0o1000
	OwnerAll    = 0o700
	OwnerRead   = 0o400
	OwnerWrite  = 0o200
	OwnerSearch = 0o100
	allModeBits = 0o7777
)

// ModeForOtherGroup is the mode for a file's copy that cannot keep the file's group. Its group gets no more than others
// do.
func ModeForOtherGroup(mode uint32) uint32 { return mode &^ (0o070 &^ (mode << 3)) }

// Entry describes one name in a tree.
type Entry struct {
	Path       string
	Target     string    // of a link, once it was read
	Size       int64     // of a file
	ModTime    time.Time // zero if it is not known, or in a plan, if it is not to be set
	ChangeTime int64     // the ctime, in Unix nanoseconds
	ID         FileID
	Owner      Owner
	Mode       uint32
	Kind       Kind
}

// FileID tells whether two paths lead to one file.
type FileID struct{ Device, Inode uint64 }

// WithStat returns the entry with the kind, mode and size that st_mode and st_size stand for.
func (e Entry) WithStat(rawMode uint32, size int64) Entry {
	e.Mode = rawMode & allModeBits
	switch rawMode &^ allModeBits {
	case 0o100000:
		e.Kind = File
		e.Size = size
	case 0o040000:
		e.Kind = Dir
	case 0o120000:
		e.Kind = Link
	default:
		e.Kind = Special
	}
	return e
}

// Stamp is zero for anything but a file.
func (e Entry) Stamp() Stamp {
	if e.Kind != File {
		return Stamp{}
	}
	return Stamp{Size: e.Size, Inode: e.ID.Inode, ChangeTime: e.ChangeTime}
}

// Stamps returns the stamp of each entry.
func Stamps(entries []Entry) []Stamp {
	stamps := make([]Stamp, len(entries))
	for i, e := range entries {
		stamps[i] = e.Stamp()
	}
	return stamps
}

// Paths returns the path of each entry.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return paths
}

// ComparePaths orders entries by their paths.
func ComparePaths(a, b Entry) int { return cmp.Compare(a.Path, b.Path) }

// PathsOf returns the paths of the entries of one kind.
func PathsOf(kind Kind, entries []Entry) []string {
	var paths []string
	for _, e := range entries {
		if e.Kind == kind {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// ModesOf groups entries by their modes, with extra bits added to each.
func ModesOf(entries []Entry, extra uint32) Modes {
	modes := Modes{}
	for _, e := range entries {
		modes[e.Mode|extra] = append(modes[e.Mode|extra], e.Path)
	}
	return modes
}
