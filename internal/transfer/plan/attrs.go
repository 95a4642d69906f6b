package plan

import (
	"time"

	"ferry.kube/internal/fstree"
)

// Options say what a plan may do, and what modes, owners and times it aims at.
type Options struct {
	AttrOptions
	// Owner is the one that all entries must get, or fstree.NoOwner.
	Owner fstree.Owner
	// IgnoreExisting leaves every entry as it is that the destination has.
	IgnoreExisting bool
	// Delete says that the comparison has the extras.
	Delete bool
}

// AttrOptions say how a source's modes, owners and times carry over.
type AttrOptions struct {
	Modes             ModePolicy
	FileMode, DirMode ModeOption
	// PreserveOwner keeps the source's owners where the user may, as tar does.
	PreserveOwner bool
	// PreserveSetID keeps the set-user-ID and set-group-ID bits. They are a hazard from a source that is not trusted.
	PreserveSetID bool
	// PreserveTimes keeps the modification times of files and directories where the user may.
	PreserveTimes bool
}

// ModePolicy says what mode an entry gets if none is asked for.
type ModePolicy uint8

const (
	// PreserveModes takes the source's.
	PreserveModes ModePolicy = iota
	// MaskModes takes the source's, less the umask. An existing directory keeps its own.
	MaskModes
	// DefaultModes ignores the source's. An existing entry keeps its own, and a new one gets what the umask leaves.
	DefaultModes
)

// ModeOption is a mode that was asked for, so that the copy fails without it.
type ModeOption struct {
	// Change applies to the mode that the entry would get without it.
	Change fstree.ModeChange
	// Preserve asks for the source's mode, whatever the policy is.
	Preserve bool
}

func (o AttrOptions) modeOption(kind fstree.Kind) ModeOption {
	switch kind {
	case fstree.File:
		return o.FileMode
	case fstree.Dir:
		return o.DirMode
	default:
		return ModeOption{}
	}
}

// RequiresMode reports whether a mode was asked for, for entries of a kind.
func (o AttrOptions) RequiresMode(kind fstree.Kind) bool {
	option := o.modeOption(kind)
	return option.Change.IsSet() || option.Preserve
}

// InPlace returns want for an entry that cannot be replaced. It keeps its mode and owner, but for what was asked for.
func (o Options) InPlace(want, have fstree.Entry) fstree.Entry {
	want.Owner = o.Owner
	if !o.RequiresMode(want.Kind) {
		want.Mode = have.Mode
	}
	return want
}

// ModeDiffers reports whether an entry needs a chmod. A link has no mode of its own.
func ModeDiffers(want, have fstree.Entry) bool {
	return want.Kind != fstree.Link && want.Mode != have.Mode
}

// TimeDiffers reports whether an entry needs another modification time.
func TimeDiffers(want, have fstree.Entry) bool {
	return !want.ModTime.IsZero() && !fstree.SameTime(want.ModTime, have.ModTime)
}

// AttrsDiffer reports whether an entry needs another mode, owner or modification time.
func AttrsDiffer(want, have fstree.Entry) bool {
	return ModeDiffers(want, have) || want.Owner.Changes(have.Owner) || TimeDiffers(want, have)
}

// withAttrs returns a pair's entry with the mode and owner to set, and without a time. stays says that its inode is not
// replaced. losesOwner says that the owner falls short of the source's.
func (b *builder) withAttrs(index int, stays bool) (want fstree.Entry, losesOwner bool) {
	pair := &b.Pairs[index]
	want = pair.Want
	want.ModTime = time.Time{}
	want.Owner, losesOwner = b.ownerFor(pair, stays)
	want.Mode = b.modeFor(index, stays, losesOwner)
	return want, losesOwner
}

func (b *builder) ownerFor(pair *Pair, stays bool) (owner fstree.Owner, losesOwner bool) {
	user, asked := b.Dest.User, b.options.Owner
	present := user.Owner
	if stays {
		present = pair.Have.Owner
	}
	if b.options.PreserveOwner && pair.SourcePath != "" {
		preserved := asked.Or(pair.Want.Owner)
		if user.MayChown(present, preserved) {
			return preserved, false
		}
		losesOwner = asked.UID == fstree.NoID
	}
	// A file that replaces another takes its owner, or at least its group.
	if !stays && pair.Have.Kind == fstree.File && pair.Want.Kind == fstree.File {
		groupOnly := fstree.Owner{UID: fstree.NoID, GID: pair.Have.Owner.GID}
		for _, inherited := range []fstree.Owner{asked.Or(pair.Have.Owner), asked.Or(groupOnly)} {
			if user.MayChown(present, inherited) {
				return inherited, losesOwner
			}
		}
	}
	return asked, losesOwner
}

func (b *builder) modeFor(index int, stays, losesOwner bool) uint32 {
	pair := &b.Pairs[index]
	isDir := pair.Want.Kind == fstree.Dir
	mode := b.modeByPolicy(pair, stays, losesOwner)
	if isDir {
		mode |= b.setGIDBits[index]
	}
	return b.options.modeOption(pair.Want.Kind).Change.Apply(mode, isDir, b.Dest.Umask)
}

func (b *builder) modeByPolicy(pair *Pair, stays, losesOwner bool) uint32 {
	want, have, options := pair.Want, pair.Have, b.options
	isDir := want.Kind == fstree.Dir
	switch {
	case pair.SourcePath == "":
		return 0o777 &^ b.Dest.Umask
	case options.Modes == PreserveModes || options.modeOption(want.Kind).Preserve:
		// A file with a set-ID bit is a hazard under another owner than the source's.
		hasOtherOwner := losesOwner || !options.PreserveOwner
		if !options.PreserveSetID || (!isDir && hasOtherOwner) {
			return want.Mode &^ fstree.SetIDs
		}
		return want.Mode
	case stays && (isDir || options.Modes == DefaultModes):
		return have.Mode
	case options.Modes == MaskModes:
		return want.Mode & 0o777 &^ b.Dest.Umask
	case have.Kind == want.Kind:
		return have.Mode &^ fstree.SetIDs
	case isDir:
		return 0o777 &^ b.Dest.Umask
	default:
		return 0o666 &^ b.Dest.Umask
	}
}

// setGIDBits returns the set-group-ID bit that the directory of each pair has, or would inherit. By that bit a
// shared volume hands its group on.
func setGIDBits(pairs []Pair) []uint32 {
	bits := make([]uint32, len(pairs))
	for i := range pairs {
		bits[i] = bits[pairs[i].Parent]
		if have := pairs[i].Have; have.Kind == fstree.Dir {
			bits[i] = have.Mode & fstree.SetGID
		}
	}
	return bits
}
