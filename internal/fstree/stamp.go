package fstree

import (
	"context"
	"io/fs"
	"syscall"
	"time"

	"ferry.kube/internal/retry"
)

// Stamp holds the parts of a file's status that tell whether it has changed while it was read. The modification
// time would not do, as a writer can put it back. The zero value stands for a file that is missing.
type Stamp struct {
	Size       int64
	Inode      uint64
	ChangeTime int64 // the ctime, in Unix nanoseconds
}

// StampOf returns the stamp of a local file.
func StampOf(info fs.FileInfo) Stamp {
	raw := info.Sys().(*syscall.Stat_t)
	return Stamp{Size: info.Size(), Inode: raw.Ino, ChangeTime: ctime(raw)}
}

// StampRules say how far stamps are trusted.
type StampRules struct {
	// RacyAge is the age below which an unchanged stamp proves nothing, as in git. A file system may count in
	// steps of two seconds, and a long write sets the ctime only as it begins.
	RacyAge time.Duration
	// QuietPeriod is how long a file must have stayed as it is, or only grown, before its content counts as one
	// version.
	QuietPeriod time.Duration
}

// DefaultStampRules hold for all but tests.
var DefaultStampRules = StampRules{RacyAge: 3 * time.Second, QuietPeriod: 250 * time.Millisecond}

// Trusts reports whether the stamps around a read of size bytes prove that it got one whole version. now is a
// time before the read, by the clock of the file's machine.
func (r StampRules) Trusts(before, after Stamp, now time.Time, size int64) bool {
	if before != after {
		return false
	}
	if size != before.Size { // a file in /proc or /sys is made for each read, so no second one could confirm it
		return MayMisreportSize(before.Size)
	}
	return r.RacyAge == 0 || now.Sub(time.Unix(0, before.ChangeTime)) >= r.RacyAge
}

// MayMisreportSize reports whether a size proves nothing: files in /proc claim to be empty, and those in /sys to be
// one page long.
func MayMisreportSize(size int64) bool { return size%4096 == 0 && size <= 64<<10 }

// FileHistory is what became of a file while it was watched.
type FileHistory struct {
	Last         Stamp
	Grew, Shrank bool
	Touched      bool // it has changed, at the same size
	Replaced     bool // by another inode
}

// Rewritten reports whether the file has changed in another way than by growing.
func (h FileHistory) Rewritten() bool { return h.Shrank || h.Touched || h.Replaced }

// OnlyTouched reports whether the file has changed, but kept its inode and its size.
func (h FileHistory) OnlyTouched() bool { return h.Touched && !h.Grew && !h.Shrank && !h.Replaced }

func (h *FileHistory) add(now Stamp) {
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

// samples is how often Watch reads the stamps again. Once would not do: a writer that truncates a file and fills it
// again is like a log for a moment.
const samples = 5

// Watch reads the stamps of some files until the one that changed last has had its quiet period. readStamps also
// returns the time on the files' machine.
func (r StampRules) Watch(ctx context.Context, readStamps func() ([]Stamp, time.Time, error)) ([]FileHistory, error) {
	stamps, now, err := readStamps()
	if err != nil {
		return nil, err
	}
	var period time.Duration
	histories := make([]FileHistory, len(stamps))
	for i, stamp := range stamps {
		histories[i].Last = stamp
		age := max(now.Sub(time.Unix(0, stamp.ChangeTime)), 0)
		period = max(period, r.QuietPeriod-age)
	}
	if period == 0 {
		return histories, nil
	}
	for range samples {
		if err := retry.Sleep(ctx, period/samples); err != nil {
			return nil, err
		}
		stamps, _, err := readStamps()
		if err != nil {
			return nil, err
		}
		for i, stamp := range stamps {
			histories[i].add(stamp)
		}
	}
	return histories, nil
}
