package transfer

import (
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// summary collects a copy's result over its attempts.
type summary struct {
	Result
	fewestSteps int // the fewest that any plan so far has had
	// discarded has travelled, but was read again as it did not match its source.
	discarded int64
	savings   map[string]saving // by path at the destination

	// These are of the last plan.
	root              *item
	losesOwner        bool
	unchangeableModes []string
	unchangeableTimes []string
}

// saving is how much of a staged file did not have to travel.
type saving struct{ reused, holes int64 }

// recordPlan notes what a plan will do. Once a commit has begun, a later plan holds only the rest of the work, so the
// figures and the diff stay those of the earlier one.
func (c *copier) recordPlan(todo plan.Plan) (err error) {
	logPlan(c.options.Log, todo)
	s := &c.summary
	if steps := todo.StepCount() + len(todo.Deletions()); s.root == nil || steps < s.fewestSteps {
		s.fewestSteps = steps
	}
	s.root = newItem(todo.Root())
	s.losesOwner = todo.LosesOwner()
	s.unchangeableModes = todo.UnchangeableModes()
	s.unchangeableTimes = todo.UnchangeableTimes()
	if c.record.state != notStarted {
		return nil
	}

	s.Files, s.Bytes = todo.Files()
	s.BytesTransferred = s.Bytes
	s.ChangedFiles = nil
	for step := range todo.Steps() {
		s.ChangedFiles = c.appendIfFile(s.ChangedFiles, step)
	}
	deleted := sortedSet(todo.Obstacles(), todo.Deletions(), c.record.deletedBefore)
	s.Deleted = relToRoot(todo.Placement(), deleted)
	if c.options.Diff != nil {
		s.Changes, err = listChanges(todo, deleted, c.src.Tree, c.dst.Tree, *c.options.Diff)
	}
	return err
}

func sortedSet(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func relToRoot(at plan.Placement, paths []string) []string {
	relative := make([]string, len(paths))
	for i, name := range paths {
		relative[i] = at.RelToRoot(name)
	}
	return relative
}

// recordStaged corrects the figures for files that were built, or have grown or vanished since the plan.
func (c *copier) recordStaged(w *work) {
	if c.record.state != notStarted {
		return
	}
	s, files := &c.summary, w.transfersOf(fstree.File)
	s.Files = len(files)
	s.Bytes = sizeOf(files)
	s.BytesTransferred = s.Bytes + s.discarded
	s.BytesReused = 0
	for _, it := range files {
		saved := s.savings[it.Want.Path]
		s.BytesTransferred -= saved.reused + saved.holes
		s.BytesReused += saved.reused
	}
	if !w.lostFiles {
		return
	}
	s.ChangedFiles = s.ChangedFiles[:0]
	for _, it := range w.items {
		s.ChangedFiles = c.appendIfFile(s.ChangedFiles, it.Step)
	}
}

// appendIfFile adds the name that Result.ChangedFiles has for a step, unless that is about a directory.
func (c *copier) appendIfFile(names []string, step plan.Step) []string {
	switch {
	case step.Want.Kind == fstree.Dir:
		return names
	case c.destDir.sourceIsDir:
		return append(names, c.destDir.RelToRoot(step.Want.Path))
	default:
		return append(names, path.Base(step.Want.Path))
	}
}

func (c *copier) failedResult() Result {
	result := Result{Changed: c.record.changed, Backups: c.summary.Backups}
	if c.destDir != nil {
		result.SourceIsDir = c.destDir.sourceIsDir
		result.Deleted = relToRoot(c.destDir.Placement, sortedSet(c.record.deletedBefore))
	}
	return result
}

// result adds what only a copy that has succeeded can tell.
func (c *copier) result() Result {
	s, at := c.summary, c.destDir.Placement
	if s.losesOwner && !c.options.UnnamedSource {
		c.options.Warn(&OwnerLostWarning{Dir: at.Base})
	}
	if len(s.unchangeableModes) > 0 {
		c.options.Warn(fmt.Errorf("in %s, the mode of %s is not the source's, and cannot be changed",
			at.Base, fstree.QuotePaths(s.unchangeableModes)))
	}
	if len(s.unchangeableTimes) > 0 {
		c.options.Warn(fmt.Errorf("in %s, the modification time of %s is not the source's, and cannot be changed",
			at.Base, fstree.QuotePaths(s.unchangeableTimes)))
	}
	result := s.Result
	result.Changed = c.record.changed
	result.SourceIsDir = c.destDir.sourceIsDir
	if !result.Changed { // The file system has ignored each new mode, owner and time.
		result.ChangedFiles = nil
	}
	slices.Sort(result.ChangedFiles)
	if !result.SourceIsDir {
		file := s.root.Want
		result.File = &File{Path: at.FullPath(file.Path), Size: file.Size, Mode: file.Mode, Checksum: s.root.Digest}
	}
	return result
}

func logPlan(log hclog.Logger, todo plan.Plan) {
	at, deletions := todo.Placement(), todo.Deletions()
	files, bytes := todo.Files()
	log.Info("planned",
		"base", at.Base, "entries", todo.StepCount(), "files", files, "bytes", bytes, "removals", len(deletions))
	if !log.IsTrace() {
		return
	}
	for step := range todo.Steps() {
		want := step.Want
		log.Trace("planned entry", "path", at.FullPath(want.Path), "kind", want.Kind.String(),
			"arrives", step.Action == plan.Transfer, "bytes", want.Size, "mode", fmt.Sprintf("%04o", want.Mode))
	}
	for _, path := range deletions {
		log.Trace("planned removal", "path", at.FullPath(path))
	}
}
