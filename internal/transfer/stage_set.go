package transfer

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// stageSet remembers all that a copy has done at the destination before its commit. So each attempt finds what the
// one before has left, and a failure can be undone.
type stageSet struct {
	writer fstree.Writer

	ownStages map[string]string // by the path of an entry that is its own stage
	stageDirs map[string]string // by the directory that receives what they hold
	unlocked  []fstree.Entry    // directories, with the modes to restore
	outdated  map[string]bool   // by source path: what is staged of it is of no use

	mostStaged int64 // the most files and bytes, added up, that an attempt has taken over
}

func newStageSet(writer fstree.Writer) *stageSet {
	return &stageSet{
		writer: writer, ownStages: map[string]string{}, stageDirs: map[string]string{}, outdated: map[string]bool{},
	}
}

func newStagePath(dir string) string { return path.Join(dir, fstree.TempName()) }

func (s *stageSet) all() []string {
	return slices.Concat(slices.Sorted(maps.Values(s.ownStages)), slices.Sorted(maps.Values(s.stageDirs)))
}

// registerCleanup must come before a stage is made, or a directory is unlocked.
func (s *stageSet) registerCleanup() {
	s.writer.SetCleanup(fstree.Cleanup{Stages: s.all(), Modes: fstree.ModesOf(s.unlocked, 0)})
}

func (s *stageSet) markOutdated(sourcePaths []string) {
	for _, path := range sourcePaths {
		s.outdated[path] = true
	}
}

// assign gives each new entry its place to wait, and returns the stage directories in use.
//
// A stage lies in the very directory that its entries move into. So no rename crosses a mount or quota boundary,
// where mv would silently copy, and new files inherit that directory's group and default ACL. Each stage has a name
// of its own, because two directories can be one through a link.
func (s *stageSet) assign(items itemList) (stageDirs []string) {
	renamesInto := map[string]int{}
	for _, it := range items {
		if it.NeedsOwnRename {
			renamesInto[path.Dir(it.Want.Path)]++
		}
	}
	waitingDirOf := map[string]string{} // where the entries of a directory wait
	for _, it := range items {
		if it.Action != plan.Transfer {
			continue
		}
		name, dir := it.Want.Path, path.Dir(it.Want.Path)
		// A single entry waits under a temporary name, with no directory around it. So nothing needs removing if
		// a container exits as soon as it appears. That does not work with a link: mv would follow one at the
		// target, unless it is told to move into the target's directory.
		isLone := s.ownStages[name] != "" || (renamesInto[dir] == 1 && s.stageDirs[dir] == "")
		involvesLink := it.Want.Kind == fstree.Link || it.Have.Kind == fstree.Link
		if isLone && it.NeedsOwnRename && !involvesLink {
			s.ownStages[name] = cmp.Or(s.ownStages[name], newStagePath(dir))
			it.stagePath = s.ownStages[name]
		} else {
			if waitingDirOf[dir] == "" {
				s.stageDirs[dir] = cmp.Or(s.stageDirs[dir], newStagePath(dir))
				waitingDirOf[dir] = s.stageDirs[dir]
				stageDirs = append(stageDirs, s.stageDirs[dir])
			}
			it.stagePath = waitingDirOf[dir] + "/" + path.Base(name)
		}
		if it.Want.Kind == fstree.Dir {
			waitingDirOf[name] = it.stagePath
		}
	}
	return stageDirs
}

// unlock gives the owner all permissions in these directories. It does so again in those of earlier attempts, which
// may still hold stages even if this plan puts nothing there.
func (s *stageSet) unlock(dirs []fstree.Entry) error {
	byPath := map[string]fstree.Entry{}
	for _, dir := range slices.Concat(s.unlocked, dirs) {
		byPath[dir.Path] = dir
	}
	s.unlocked = slices.SortedFunc(maps.Values(byPath), fstree.ComparePaths)
	s.registerCleanup()
	// If a rejection matters, staging fails next.
	return unlockDirs(s.writer, s.unlocked)
}

// relock restores the modes of the unlocked directories.
func (s *stageSet) relock() error { return relockDirs(s.writer, s.unlocked) }

// undo removes the stages and restores the modes at once, and leaves nothing for Close to do.
func (s *stageSet) undo() error {
	if err := s.writer.Remove(s.all()); err != nil {
		return err
	}
	if err := s.relock(); err != nil {
		return err
	}
	s.writer.SetCleanup(fstree.Cleanup{})
	return nil
}

// unlockDirs gives the owner all permissions in the directories. A rejection is no error.
func unlockDirs(tree fstree.Committer, dirs []fstree.Entry) error {
	return fstree.IgnoreRejection(tree.Chmod(fstree.ModesOf(dirs, fstree.OwnerAll)))
}

// relockDirs undoes unlockDirs.
func relockDirs(tree fstree.Committer, dirs []fstree.Entry) error {
	return fstree.IgnoreRejection(tree.Chmod(fstree.ModesOf(dirs, 0)))
}
