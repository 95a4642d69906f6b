package podfs

import (
	"fmt"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// statBatch is a stat of many paths, whose requests can go with any exchange.
type statBatch struct {
	requests        []shell.Request
	paths, operands []string
	// A map of entries would take much more memory than these two.
	found   []fstree.Entry
	indexOf map[string]int   // in found, by operand. Two paths can have the same operand.
	miss    *shell.ExitError // why a path was not found
}

func (f *FS) newStatBatch(paths []string, options ...string) *statBatch {
	b := &statBatch{
		paths: paths, operands: f.operands(paths),
		found: make([]fstree.Entry, len(paths)), indexOf: make(map[string]int, len(paths)),
	}
	for i, operand := range b.operands {
		b.indexOf[operand] = i
	}
	template := shell.Request{Words: append([]string{"describe"}, options...), OnFailure: b.acceptMiss}
	b.requests = f.entryRequests(template, &fstree.EntryCounter{}, b.store, b.operands)
	return b
}

func (b *statBatch) store(entry fstree.Entry) error {
	if i, isAsked := b.indexOf[entry.Path]; isAsked {
		entry.Path = b.paths[i]
		b.found[i] = entry
	}
	return nil
}

func (b *statBatch) acceptMiss(exit *shell.ExitError) error {
	if !exit.OnlyMissingOrDenied() { // such as an I/O error, which does not mean "missing"
		return exit
	}
	b.miss = exit
	return nil
}

// entries may be called once the requests are answered.
func (b *statBatch) entries() ([]fstree.Entry, error) {
	entries := b.found
	for i, name := range b.paths {
		entries[i] = entries[b.indexOf[b.operands[i]]]
		if entries[i].Kind == fstree.Missing && b.miss == nil {
			return nil, fmt.Errorf("the container's stat printed nothing about %s", name)
		}
		entries[i].Path = name
	}
	return entries, nil
}

// Stat implements fstree.Lister.
func (f *FS) Stat(paths []string, followLinks bool) ([]fstree.Entry, error) {
	if err := f.checkNotHidden(paths); err != nil {
		return nil, err
	}
	entries, _, err := f.stat(paths, followLinks)
	return entries, err
}

// stat also returns why a path was not found, if one was not.
func (f *FS) stat(paths []string, followLinks bool) ([]fstree.Entry, *shell.ExitError, error) {
	var options []string
	if followLinks && f.helperRoot == nil {
		options = []string{"-L"}
	} else if followLinks {
		if err := f.resolveLinks(paths); err != nil {
			return nil, nil, err
		}
	}
	batch, err := withExactNames(f, func() (*statBatch, error) {
		batch := f.newStatBatch(paths, options...)
		return batch, f.do(batch.requests...)
	})
	if err != nil {
		return nil, nil, err
	}
	entries, err := batch.entries()
	for i, entry := range entries {
		if followLinks && entry.Kind == fstree.Link { // resolveLinks has given up on a loop
			entries[i] = fstree.Entry{Path: entry.Path}
		}
	}
	return entries, batch.miss, err
}

// FindRoot implements fstree.Sender. It also reads the container's clock, by which ReadFiles judges the listing's
// stamps.
func (f *FS) FindRoot(written string) (fstree.Entry, error) {
	at := fstree.ParsePath(written)
	f.queueClock(&f.clock)
	found, miss, err := f.stat([]string{at.Path}, true)
	switch {
	case err != nil:
		return fstree.Entry{}, err
	case miss != nil && shell.SaysDenied(miss.Error()):
		f.useContainerPaths(miss)
		return fstree.Entry{}, miss
	case found[0].Kind == fstree.Missing || (at.IsDir && found[0].Kind != fstree.Dir):
		return fstree.Entry{}, &fstree.NotFoundError{Path: written}
	default:
		return found[0], nil
	}
}

// Stamps implements fstree.Sender.
func (f *FS) Stamps(paths []string) ([]fstree.Stamp, time.Time, error) {
	if len(paths) == 0 {
		return nil, time.Time{}, nil
	}
	var clock containerClock
	f.queueClock(&clock)
	batch := f.newStatBatch(paths, "-L")
	if err := f.do(batch.requests...); err != nil {
		return nil, time.Time{}, err
	}
	entries, err := batch.entries()
	return fstree.Stamps(entries), clock.now, err
}

// containerClock is a reading of the container's time. Without /proc, it is that of this machine.
type containerClock struct {
	now        time.Time
	hasProc    bool
	procDevice uint64
}

// queueClock has the next exchange set clock. That needs no date program: the files of a new process in /proc are as
// old as it is.
func (f *FS) queueClock(clock *containerClock) {
	*clock = containerClock{now: time.Now()}
	set := func(entry fstree.Entry) error {
		*clock = containerClock{now: time.Unix(0, entry.ChangeTime), hasProc: true, procDevice: entry.ID.Device}
		return nil
	}
	stat := optional("describe", "-L")
	f.session.Queue(f.entryRequests(stat, &fstree.EntryCounter{}, set, []string{"/proc/self/stat"})...)
}

// isInProc holds for a file that is made for each read, and whose inode may be too.
func (c containerClock) isInProc(entry fstree.Entry) bool {
	return c.hasProc && entry.ID.Device == c.procDevice
}
