// Package plan decides what a copy does: a comparison of two trees goes in, and a value comes out. It does no I/O.
// A dry run, a diff and the real run share the one value, so they agree.
package plan

import (
	"iter"
	"slices"

	"ferry.kube/internal/fstree"
)

// Action is what a step does to its path.
type Action uint8

// A plan lists no step whose action is Keep.
const (
	Keep     Action = iota
	SetAttrs        // the entry stays, and gets another mode, owner or time
	Transfer        // a new entry is staged, and takes the path
)

// Step is one entry as it shall be at the destination. Its paths are relative to the plan's base.
type Step struct {
	Action Action
	Want   fstree.Entry
	Have   fstree.Entry // what is there now, and stays there until the commit
	// SourcePath is by what path to read the entry. It is "" for a directory on the way to the copy's root.
	SourcePath string
	Digest     string // the source's checksum, if the two files were compared by that
	// NeedsOwnRename says that the entry is put in place by itself, and not as a part of a new directory.
	NeedsOwnRename bool
	// ViaLink says that the path leads through a link at the destination, or is that link.
	ViaLink bool
}

// Transfers reports whether the step brings a new entry of a kind.
func (s Step) Transfers(kind fstree.Kind) bool { return s.Action == Transfer && s.Want.Kind == kind }

// Plan is all that a copy will do. It cannot be changed, as its methods return copies.
type Plan struct {
	placement         Placement
	root              Step
	steps             []Step
	obstacles         []string
	deletions         []string
	lockedDirs        []fstree.Entry
	lockedExtras      []fstree.Entry
	existingDirs      []fstree.Entry
	losesOwner        bool
	unchangeableModes []string
	unchangeableTimes []string
}

// Placement says where the copy goes.
func (p Plan) Placement() Placement { return p.placement }

// IsEmpty reports whether the destination is right already.
func (p Plan) IsEmpty() bool { return len(p.steps) == 0 && len(p.deletions) == 0 }

// Root returns the step for the source's root, even if its action is Keep.
func (p Plan) Root() Step { return p.root }

// Steps yields each directory before its entries.
func (p Plan) Steps() iter.Seq[Step] { return slices.Values(p.steps) }

// StepCount returns how many steps there are.
func (p Plan) StepCount() int { return len(p.steps) }

// Files returns how many regular files travel, and their sizes in all.
func (p Plan) Files() (count int, bytes int64) {
	for _, step := range p.steps {
		if step.Transfers(fstree.File) {
			count++
			bytes += step.Want.Size
		}
	}
	return count, bytes
}

// Obstacles returns what must be deleted before the renames, as an entry of another kind takes its path.
func (p Plan) Obstacles() []string { return slices.Clone(p.obstacles) }

// Deletions returns what is deleted last, as the source lacks it. A directory stands for all that it holds.
func (p Plan) Deletions() []string { return slices.Clone(p.deletions) }

// LockedDirs returns the directories that need more permissions for the time of the copy, such as those of a
// read-only tree.
func (p Plan) LockedDirs() []fstree.Entry { return slices.Clone(p.lockedDirs) }

// LockedExtras returns the directories that need more permissions before they can be deleted.
func (p Plan) LockedExtras() []fstree.Entry { return slices.Clone(p.lockedExtras) }

// ExistingDirs returns the directories beneath the base that the plan counts on. The path of a link to one ends
// in "/.".
func (p Plan) ExistingDirs() []fstree.Entry { return slices.Clone(p.existingDirs) }

// LosesOwner reports whether an entry arrives without its source's owner, as the user may not give it away.
func (p Plan) LosesOwner() bool { return p.losesOwner }

// UnchangeableModes returns the paths that stay with another mode than the source's, as the user cannot change it.
func (p Plan) UnchangeableModes() []string { return slices.Clone(p.unchangeableModes) }

// UnchangeableTimes is like UnchangeableModes, for modification times.
func (p Plan) UnchangeableTimes() []string { return slices.Clone(p.unchangeableTimes) }
