// Package filestamp tells from a file's size, inode and ctime whether it has changed while it was read. The
// modification time would not do, as a writer can put it back.
package filestamp

import (
	"context"
	"io/fs"
	"syscall"
	"time"
)

// Stamp is one look at a file. The zero value stands for a file that is missing.
type Stamp struct {
	Size    int64
	Inode   uint64
	Changed int64 // the ctime, in Unix nanoseconds
}

// Of returns the stamp of a local file.
func Of(info fs.FileInfo) Stamp {
	raw := info.Sys().(*syscall.Stat_t)
	return Stamp{Size: info.Size(), Inode: raw.Ino, Changed: ctime(raw)}
}

// Rules say how far stamps are trusted.
type Rules struct {
	// Racy is the age below which an unchanged stamp proves nothing, as git has it. A file system may count in
	// steps of two seconds, and a long write sets the ctime only as it begins.
	Racy time.Duration
	// Quiet is how long a file must have stayed as it is, or only grown, before its content counts as a whole version.
	Quiet time.Duration
}

// Standard holds for all but tests.
var Standard = Rules{Racy: 3 * time.Second, Quiet: 250 * time.Millisecond}

// Trusts reports whether the stamps around a read of size bytes prove that it got one whole version. now is a
// time before the read, by the clock of the file's machine.
func (r Rules) Trusts(before, after Stamp, now time.Time, size int64) bool {
	if before != after {
		return false
	}
	if size != before.Size { // a file in /proc or /sys is made for each read, so no second one could confirm it
		return MayMisreport(before.Size)
	}
	return r.Racy == 0 || now.Sub(time.Unix(0, before.Changed)) >= r.Racy
}

// MayMisreport says that a size proves nothing: files in /proc claim to be empty, and those in /sys one page long.
func MayMisreport(size int64) bool { return size%4096 == 0 && size <= 64<<10 }

// Look returns the stamps of some files, and the time on their machine.
type Look func() ([]Stamp, time.Time, error)

// History is what became of a file while it was watched.
type History struct {
	Last         Stamp
	Grew, Shrank bool
	Touched      bool // it has changed, at the same size
	Replaced     bool // by another inode
}

// Rewritten reports whether the file has changed in another way than by growing.
func (h History) Rewritten() bool { return h.Shrank || h.Touched || h.Replaced }

// OnlyTouched reports whether the file has changed, but kept its inode and its size.
func (h History) OnlyTouched() bool { return h.Touched && !h.Grew && !h.Shrank && !h.Replaced }

func (h *History) add(now Stamp) {
	switch {
	case now == h.Last:
	case now.Inode != h.Last.Inode:
		h.Replaced = true
	case now.Size > h.Last.Size:
		h.Grew = true
	case now.Size < h.Last.Size:
		h.Shrank = true
	default:
		h.Touched = true
	}
	h.Last = now
}

// Watch looks at files until the one that changed last has had its quiet time.
func (r Rules) Watch(ctx context.Context, look Look) ([]History, error) {
	stamps, now, err := look()
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	histories := make([]History, len(stamps))
	for i, stamp := range stamps {
		age := max(now.Sub(time.Unix(0, stamp.Changed)), 0)
		histories[i].Last, wait = stamp, max(wait, r.Quiet-age)
	}
	return histories, sample(ctx, wait, func() error {
		stamps, _, err := look()
		for i := 0; err == nil && i < len(stamps); i++ {
			histories[i].add(stamps[i])
		}
		return err
	})
}

// sample calls look several times over a period. Two looks would not do: a writer that truncates a file and fills
// it again is like a log for a moment.
func sample(ctx context.Context, period time.Duration, look func() error) error {
	const looks = 5
	for i := 0; period > 0 && i < looks; i++ {
		select {
		case <-time.After(period / looks):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := look(); err != nil {
			return err
		}
	}
	return nil
}
