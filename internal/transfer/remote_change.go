package transfer

import (
	"time"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

var statFollowing = []string{"describe", "-L"}

// containerClock is a reading of the container's time. The zero value stands for a container without /proc.
type containerClock struct{ proc entry }

// readClock goes with the next exchange. It needs no date program: the files of a new process in /proc are as old as it is.
func (r *remoteFS) readClock() {
	note := func(e entry) error { r.clock = containerClock{e}; return nil }
	r.queue(describing(request{words: statFollowing, declined: ignore}, &census{}, note, []string{"/proc/self/stat"})...)
}

func (c containerClock) now() time.Time {
	if c.proc.kind == missing {
		return time.Now()
	}
	return time.Unix(0, c.proc.changed)
}

// isInProc holds for a file that is made for each read, and whose inode may be too.
func (c containerClock) isInProc(e entry) bool {
	return c.proc.kind != missing && e.id.device == c.proc.id.device
}

func (r *remoteFS) stamps(paths []string) ([]filestamp.Stamp, time.Time, error) {
	if len(paths) == 0 {
		return nil, time.Time{}, nil
	}
	r.readClock()
	answer := r.newStat(statFollowing, paths)
	if err := r.do(answer.requests...); err != nil {
		return nil, time.Time{}, err
	}
	found, err := answer.entries()
	return pick.Each(found, entry.stamp), r.clock.now(), err
}

func (r *remoteFS) moved() func() (bool, error) {
	var elsewhere, exited bool
	requests := []request{{words: []string{"here"}, declined: func(*ContainerError) error { elsewhere = true; return nil }}}
	var err error
	if r.lens != nil {
		elsewhere, err = r.leadsElsewhere()
		// A helper can outlive the process through which it looks, and then no path leads anywhere.
		requests = append(requests, request{words: []string{"test", "-d", r.lens.root()}, declined: func(*ContainerError) error { exited = true; return nil }})
	}
	wait := r.later(requests...)
	return func() (bool, error) {
		if err == nil {
			err = wait()
		}
		return err == nil && elsewhere && !exited, err
	}
}
