package podfs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// writer is the fstree.Writer of an FS.
type writer struct{ *FS }

// Writer implements fstree.Destination.
func (f *FS) Writer() fstree.Writer { return writer{f} }

var saysNotWritable = regexp.MustCompile(`(?i)resource busy|not permitted|permission denied|read-only file system`)

// tryAll runs all requests, and returns the first failure as a *fstree.RejectedError.
func (f *FS) tryAll(requests ...shell.Request) error {
	var first *shell.ExitError
	for i := range requests {
		requests[i].OnFailure = func(exit *shell.ExitError) error {
			first = cmp.Or(first, exit)
			return nil
		}
	}
	if err := f.do(requests...); err != nil || first == nil {
		return err
	}
	f.useContainerPaths(first)
	return &fstree.RejectedError{Err: first, NotWritable: saysNotWritable.MatchString(first.Error())}
}

// batches returns the requests that give all paths to one command. Names that are not UTF-8 come last, and apart. Some
// versions of uutils refuse a whole command for one of those.
func (f *FS) batches(paths []string, words ...string) []shell.Request {
	var valid, invalid []string
	for _, operand := range f.operands(paths) {
		if utf8.ValidString(operand) {
			valid = append(valid, operand)
		} else {
			invalid = append(invalid, operand)
		}
	}
	return append(shell.Batches(command(words...), valid), shell.Batches(command(words...), invalid)...)
}

// stageList returns the stages as the script takes them.
func (f *FS) stageList() string {
	return strings.TrimSuffix(shell.EscapeLines(f.operands(f.cleanup.Stages)), "\n")
}

func (w writer) SetCleanup(cleanup fstree.Cleanup) {
	w.cleanup = cleanup
	w.session.Queue(shell.Request{Words: []string{"set_stages", w.stageList()}, InMainShell: true})
}

func (w writer) ListStages(dirs []string) fstree.Pending[[]fstree.Entry] {
	var stages []fstree.Entry
	requests := w.dirRequests(stagesInDirs, dirs, &fstree.EntryCounter{}, &stages)
	return later(w.FS, requests, func() []fstree.Entry { return stages })
}

func (w writer) Create(entries []fstree.Entry) error {
	w.session.Queue(w.batches(fstree.PathsOf(fstree.Dir, entries), "mkdir")...)
	for _, entry := range entries {
		if entry.Kind == fstree.Link {
			w.session.Queue(command("ln", "-s", "--", entry.Target, w.operand(entry.Path)))
		}
	}
	return nil
}

func (w writer) TryMkdir(paths []string) error { return w.tryAll(w.batches(paths, "mkdir")...) }

func (w writer) TryOpen(paths []string) error {
	requests := make([]shell.Request, len(paths))
	for i, name := range paths {
		requests[i] = command("try_open", w.operand(name))
	}
	return w.tryAll(requests...)
}

func (w writer) CopyFiles(copies []fstree.FileCopy) error {
	requests := make([]shell.Request, len(copies))
	for i, c := range copies {
		requests[i] = command(w.copyWords(c.From, c.To)...)
		requests[i].Window = shell.BatchWindow
	}
	return w.tryAll(requests...)
}

func (w writer) copyWords(from, to string) []string {
	return append([]string{"write_to", w.operand(to)}, catWords(w.operand(from))...)
}

// Rename needs one mv for all that goes into a directory under its own name.
func (w writer) Rename(renames []fstree.Rename, replace bool) error {
	move := "move_new"
	if replace {
		move = "move_over"
	}
	var requests []shell.Request
	byTargetDir := map[string][]string{}
	for _, rename := range renames {
		if path.Base(rename.From) == path.Base(rename.To) {
			dir := path.Dir(rename.To)
			byTargetDir[dir] = append(byTargetDir[dir], rename.From)
		} else {
			requests = append(requests, command("rename", move, w.operand(rename.From), w.operand(rename.To)))
		}
	}
	for dir, paths := range byTargetDir {
		requests = append(requests, shell.Batches(command(move), w.operands(paths), w.operand(dir)+"/")...)
	}
	rejection, err := fstree.SplitRejection(w.tryAll(requests...))
	if rejection == nil {
		return err
	}
	// The caller finds out what has moved after all.
	return cmp.Or(w.replaceLinks(renames), error(rejection))
}

// replaceLinks is for busybox's mv, which refuses to replace a link that it cannot follow, such as one to itself.
func (w writer) replaceLinks(renames []fstree.Rename) error {
	var requests []shell.Request
	for _, rename := range renames {
		if rename.ReplacesLink {
			requests = append(requests, optional("replace_link", w.operand(rename.From), w.operand(rename.To)))
		}
	}
	return w.do(requests...)
}

func (w writer) Overwrite(from, to string) error {
	return w.do(command(append([]string{"ignoring_term"}, w.copyWords(from, to)...)...))
}

func (w writer) Remove(paths []string) error { return w.tryAll(w.batches(paths, "rm", "-rf")...) }

func (w writer) Chmod(modes fstree.Modes) error {
	var requests []shell.Request
	for mode, paths := range modes {
		requests = append(requests, w.batches(paths, "set_mode", modeOperand(mode))...)
	}
	return w.tryAll(requests...)
}

// modeOperand has five digits, or GNU's chmod would leave a directory's set-group-ID bit alone.
func modeOperand(mode uint32) string { return fmt.Sprintf("%05o", mode) }

func (w writer) Chown(owners fstree.Owners) error {
	var requests []shell.Request
	for owner, paths := range owners {
		requests = append(requests, w.batches(paths, "chown", "-h", owner.String())...)
	}
	return w.tryAll(requests...)
}

func (w writer) SetTimes(entries []fstree.Entry) error {
	items := make([]string, len(entries))
	for i, entry := range entries {
		items[i] = timeOperand(entry.ModTime) + " " + w.operand(entry.Path)
	}
	return w.tryAll(shell.Batches(command("set_times"), items)...)
}

// timeOperand leaves the fraction out before 1970, where touch would count it backwards.
func timeOperand(t time.Time) string {
	if t.Unix() < 0 {
		t = t.Truncate(time.Second)
	}
	return fmt.Sprintf("%d.%09d", t.Unix(), t.Nanosecond())
}

// Sync works with an old sync too, which ignores its operands and writes out all file systems.
func (w writer) Sync(paths []string) error { return w.tryAll(w.batches(paths, "sync")...) }
