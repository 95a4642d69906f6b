package transfer

import (
	"path"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
)

// resume keeps what earlier attempts have staged, as far as it fits the plan, and removes the rest. Links always go,
// so that nothing can be written through one. It returns the directories that are kept.
func (d *destDir) resume(w *work, earlierStages []string, log hclog.Logger) (map[string]bool, error) {
	listing, err := fstree.List(d.Tree, earlierStages)
	if err != nil {
		return nil, err
	}
	byStagePath := map[string]*item{}
	for _, it := range w.items {
		byStagePath[it.stagePath] = it
	}
	isStageDir := map[string]bool{}
	for _, dir := range w.stageDirs {
		isStageDir[dir] = true
	}

	keptDirs := map[string]bool{}
	var toRemove []string
	var files, bytes int64
	for _, entry := range listing {
		it := byStagePath[entry.Path]
		fits := it != nil && it.Want.Kind == entry.Kind && !d.stages.outdated[it.SourcePath]
		switch {
		case entry.Kind == fstree.Dir && (fits || isStageDir[entry.Path]):
			keptDirs[entry.Path] = true
		case entry.Kind == fstree.File && fits && canResume(entry, it.Want.Size):
			it.stagedBytes = entry.Size
			it.fullyStaged = entry.Size == it.Want.Size
			it.unproven = true
			files++
			bytes += entry.Size
		default:
			toRemove = append(toRemove, entry.Path)
		}
	}
	clear(d.stages.outdated)
	d.stages.mostStaged = max(d.stages.mostStaged, files+bytes)
	log.Info("resuming", "files", files, "staged", bytes)
	return keptDirs, d.Remove(toRemove)
}

// canResume reports whether a staged file is complete, or the beginning of a large one that can be appended to.
func canResume(staged fstree.Entry, size int64) bool {
	if staged.Size == size {
		return true
	}
	return size > fstree.SmallFileSize && staged.Size < size && staged.Mode&fstree.OwnerWrite != 0
}

// removeAbandonedStages clears away what copies that lost their destination have left where this one stages. It goes
// by the ctime, as a stage in use may have its source's modification time.
func (d *destDir) removeAbandonedStages(scanned scanInfo, minAge time.Duration, log hclog.Logger) error {
	stages, err := d.otherStages(scanned.stagesInBase)
	if err != nil {
		return err
	}
	isRecent := func(e fstree.Entry) bool { return time.Since(time.Unix(0, e.ChangeTime)) <= minAge }
	for _, stage := range stages {
		if !fstree.IsTemp(stage.Path) || isRecent(stage) || !scanned.dest.User.MayChmod(stage) {
			continue
		}
		listing, err := fstree.List(d.Tree, []string{stage.Path})
		if err == nil && !slices.ContainsFunc(listing, isRecent) {
			log.Info("removing a stale stage", "path", d.FullPath(stage.Path))
			err = d.Remove([]string{stage.Path})
		}
		// A stage that cannot be removed must not keep every later copy from working.
		if fstree.IsDisconnect(err) {
			return err
		}
	}
	return nil
}

// otherStages lists the stages in the directories where this copy is about to make its own.
func (d *destDir) otherStages(inBase fstree.Pending[[]fstree.Entry]) ([]fstree.Entry, error) {
	var dirs []string
	stagesInBase := false
	for _, stage := range d.stages.all() {
		if dir := path.Dir(stage); dir == "." {
			stagesInBase = true
		} else {
			dirs = append(dirs, dir)
		}
	}
	stages, err := d.ListStages(sortedSet(dirs))()
	if err != nil || !stagesInBase {
		return stages, err
	}
	more, err := inBase()
	return append(stages, more...), err
}
