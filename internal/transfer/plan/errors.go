package plan

import (
	"cmp"
	"fmt"

	"ferry.kube/internal/fstree"
)

// ConflictError means that an entry of another kind is in the way.
type ConflictError struct {
	Path       string
	Want, Have fstree.Kind
	// DeleteWouldHelp says that the copy is of a directory, and could delete the entry if it were told to.
	DeleteWouldHelp bool
	// IsSpared says that the copy deletes, but not this entry or something in it.
	IsSpared bool
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s is %v, and the source has %v there", e.Path, e.Have, e.Want)
}

func (b *builder) conflictAt(pair *Pair) error {
	couldDelete := b.Pairs[b.Root].Want.Kind == fstree.Dir && !b.options.IgnoreExisting
	return &ConflictError{
		Path: b.Placement.FullPath(pair.Want.Path), Want: pair.Want.Kind, Have: pair.Have.Kind,
		DeleteWouldHelp: couldDelete && !b.options.Delete, IsSpared: couldDelete && b.options.Delete,
	}
}

// ReadOnlyError is a change that the copy would have to make on a read-only mount.
type ReadOnlyError struct {
	Path, MountPoint string
	Replaces         bool
}

func (e *ReadOnlyError) Error() string { return e.OnVolume("") }

// OnVolume returns the error's text with the name of what is mounted, which may be "".
func (e *ReadOnlyError) OnVolume(volume string) string {
	change := "cannot be changed"
	if e.Replaces {
		change = "can be neither replaced nor written"
	}
	return fmt.Sprintf("%s %s: Read-only file system: it is on %s, which is mounted read-only at %s",
		e.Path, change, cmp.Or(volume, "a volume"), e.MountPoint)
}

// UnsearchableError means that a copy which ignores existing entries cannot tell which there are.
type UnsearchableError struct {
	Dir  string
	Mode uint32
}

func (e *UnsearchableError) Error() string {
	return fmt.Sprintf("cannot tell what exists in %s, as its mode is %04o", e.Dir, e.Mode)
}
