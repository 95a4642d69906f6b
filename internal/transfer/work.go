package transfer

import (
	"path"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// work is one attempt's copy of a plan, with what the attempt finds out. The plan itself stays as it was made, and
// need not be kept in memory beside it.
type work struct {
	items                itemList
	obstacles, deletions []string

	lockedDirs, lockedExtras, existingDirs []fstree.Entry

	stageDirs []string // the stages that hold several entries, and are empty after the commit
	lostFiles bool     // some have vanished from the source

	counter           *byteCounter
	firstPassFiles    int // how many files were sent before any was sent again
	firstPassDuration time.Duration
}

// newWork uses root as the item of the plan's root. So the caller sees the size, mode and digest that it ends up with.
func newWork(todo plan.Plan, root *item) *work {
	w := &work{
		items:        make(itemList, 0, todo.StepCount()),
		obstacles:    todo.Obstacles(),
		deletions:    todo.Deletions(),
		lockedDirs:   todo.LockedDirs(),
		lockedExtras: todo.LockedExtras(),
		existingDirs: todo.ExistingDirs(),
	}
	for step := range todo.Steps() {
		if step.Want.Path == root.Want.Path {
			w.items = append(w.items, root)
		} else {
			w.items = append(w.items, newItem(step))
		}
	}
	return w
}

func (w *work) transfersOf(kind fstree.Kind) itemList {
	return w.items.where(func(it *item) bool { return it.Transfers(kind) })
}

// item follows one step of a plan through an attempt. It holds a copy of the step, whose size, mode and digest become
// those that the attempt finds.
type item struct {
	plan.Step
	stagePath string // where a new entry waits for the commit

	// These are for a file.
	stagedBytes    int64        // how many an earlier attempt or read has left in the stage
	stamp          fstree.Stamp // the source's, before it was read
	comparedDigest string       // the source's at that time, if it was needed
	fullyStaged    bool         // an earlier attempt has staged all of it
	isBuilt        bool         // some of it has not come from the source
	isReadAgain    bool         // what was staged of it did not match the source
	unproven       bool         // its size and the source's stamps do not prove that it is like the source
	grew           bool         // the last read got the beginning of a source that has only grown since
	oftenReplaced  bool         // its source gets a new inode again and again
	vanished       bool         // its source was removed
}

func newItem(step plan.Step) *item {
	it := &item{Step: step, stamp: step.Want.Stamp()}
	if step.Action == plan.Transfer { // the source may change before it is read again
		it.Digest = ""
		it.comparedDigest = step.Digest
	}
	return it
}

// isOwnStage reports whether the entry waits under a temporary name in the very directory where it shall be.
func (it *item) isOwnStage() bool { return path.Dir(it.stagePath) == path.Dir(it.Want.Path) }

// isStagedElsewhere reports whether the file waits in a directory such as /tmp, because its own is read-only.
func (it *item) isStagedElsewhere() bool { return path.IsAbs(it.stagePath) }

// replacesFile reports whether a file takes the place of another.
func (it *item) replacesFile() bool { return it.Transfers(fstree.File) && it.Have.Kind == fstree.File }

// isAppendedTo reports whether a file only gets what its source has grown by.
func (it *item) isAppendedTo() bool { return it.isReadAgain && it.stagedBytes > 0 }

func (it *item) destPath() string   { return it.Want.Path }
func (it *item) sourcePath() string { return it.SourcePath }
func (it *item) stagedPath() string { return it.stagePath }

// itemList keeps the order of the plan, which has each directory before its entries.
type itemList []*item

func (items itemList) where(keep func(*item) bool) itemList {
	var kept itemList
	for _, it := range items {
		if keep(it) {
			kept = append(kept, it)
		}
	}
	return kept
}

func (items itemList) paths(pathOf func(*item) string) []string {
	paths := make([]string, len(items))
	for i, it := range items {
		paths[i] = pathOf(it)
	}
	return paths
}

func sizeOf(files itemList) (size int64) {
	for _, it := range files {
		size += it.Want.Size
	}
	return size
}
