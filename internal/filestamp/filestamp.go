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

// Watch looks at files until the one that changed last has had its quiet time. It returns the last stamps, and
// says of each file whether it is being rewritten: it has changed meanwhile in another way than by growing.
// A writer that truncates a file and fills it again looks like a log for a moment, so there are several looks.
func (r Rules) Watch(ctx context.Context, look Look) (last []Stamp, rewritten []bool, _ error) {
	const looks = 5
	last, now, err := look()
	if err != nil {
		return nil, nil, err
	}
	var wait time.Duration
	for _, stamp := range last {
		age := max(now.Sub(time.Unix(0, stamp.Changed)), 0)
		wait = max(wait, r.Quiet-age)
	}
	rewritten = make([]bool, len(last))
	for i := 0; wait > 0 && i < looks; i++ {
		select {
		case <-time.After(wait / looks):
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
		next, _, err := look()
		if err != nil {
			return nil, nil, err
		}
		for n, stamp := range next {
			rewritten[n] = rewritten[n] || (stamp != last[n] && !stamp.GrewFrom(last[n]))
		}
		last = next
	}
	return last, rewritten, nil
}

// GrewFrom reports whether this is the same file as earlier, and longer.
func (s Stamp) GrewFrom(earlier Stamp) bool { return s.Inode == earlier.Inode && s.Size > earlier.Size }
