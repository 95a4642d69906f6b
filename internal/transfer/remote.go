package transfer

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

// remoteFS is a container's file system, as a source or a destination.
type remoteFS struct {
	*shell
	runner stream.Runner
	dir    string
	stages []string
	modes  map[uint32][]string
	unseen *ContainerError // why the last stat missed a path
}

func openRemote(ctx context.Context, runner stream.Runner) (*remoteFS, error) {
	s, err := openShell(ctx, runner)
	return &remoteFS{shell: s, runner: runner}, err
}

func collect(listing *[]entry) func(io.Reader) error {
	return func(r io.Reader) error { return readListing(r, listing) }
}

func (r *remoteFS) stat(paths []string, follow bool) ([]entry, error) {
	var listing []entry
	words := []string{"describe"}
	if follow {
		words = append(words, "-L")
	}
	r.unseen = nil
	if err := r.do(batches(request{words: words, output: collect(&listing), declined: func(e *ContainerError) { r.unseen = e }}, paths)...); err != nil {
		return nil, err
	}
	if r.unseen != nil && r.unseen.status > 1 { // stat itself is missing, or was killed
		return nil, r.unseen
	}
	byPath := make(map[string]entry, len(listing))
	for _, e := range listing {
		byPath[e.path] = e
	}
	found := make([]entry, len(paths))
	for i, name := range paths {
		found[i] = byPath[name]
		found[i].path = name
	}
	return found, nil
}

func (r *remoteFS) enter(dir string, create bool) error {
	r.dir = dir
	entering := request{words: []string{"enter", operand(dir)}}
	if create { // not put off: whether anything has changed depends on it
		return r.do(request{words: []string{"parents", operand(dir)}}, entering)
	}
	r.queue(entering)
	return nil
}

func (r *remoteFS) list(roots []string) ([]entry, error) {
	var listing []entry
	ask := func(verb string, paths []string) error {
		return r.do(batches(request{words: []string{verb}, output: collect(&listing)}, paths)...)
	}
	if r.has("find") {
		err := ask("descend", roots)
		return listing, err
	}
	err := ask("describe", roots)
	for done := 0; err == nil && done < len(listing); {
		var level []string
		for _, e := range listing[done:] {
			if e.kind == directory {
				level = append(level, e.path)
			}
		}
		done = len(listing)
		err = ask("children", level)
	}
	return listing, err
}

func escapeList(paths []string) string {
	lines := make([]string, len(paths))
	for i, name := range paths {
		lines[i] = escape(operand(name))
	}
	return strings.Join(lines, "\n")
}

func (r *remoteFS) claim(stages []string, modes map[uint32][]string) {
	r.stages, r.modes = stages, modes
	r.queue(request{words: []string{"claim", escapeList(stages)}})
}

func (r *remoteFS) open(name string) error {
	return r.try([]request{{words: []string{"open", operand(name)}}})
}

// tempDirs has /dev/shm, which is writable even on a read-only root file system.
func (r *remoteFS) tempDirs() []string { return []string{"/tmp", "/dev/shm"} }

func (r *remoteFS) mkdir(paths []string) error {
	r.queue(batches(request{words: []string{"mkdir"}}, paths)...)
	return nil
}

func (r *remoteFS) symlink(target, name string) error {
	r.queue(request{words: []string{"ln", "-s", "--", target, operand(name)}})
	return nil
}

func (r *remoteFS) chmod(paths map[uint32][]string) error {
	var requests []request
	for mode, names := range paths {
		requests = append(requests, batches(request{words: []string{"chmod", fmt.Sprintf("%o", mode)}}, names)...)
	}
	return r.try(requests)
}

func (r *remoteFS) chown(paths map[owner][]string) error {
	var requests []request
	for to, names := range paths {
		requests = append(requests, batches(request{words: []string{"chown", "-h", fmt.Sprintf("%d:%d", to.uid, to.gid)}}, names)...)
	}
	return r.try(requests)
}

// move needs one mv for all that goes into a directory.
func (r *remoteFS) move(steps []*step) error {
	var requests []request
	into := map[string][]string{}
	for _, s := range steps {
		if s.stagedBeside() {
			requests = append(requests, request{words: []string{"replace", operand(s.staged), operand(s.path)}})
		} else {
			dir := path.Dir(s.path)
			into[dir] = append(into[dir], s.staged)
		}
	}
	for dir, staged := range into {
		requests = append(requests, batches(request{words: []string{"mv", "-f"}}, staged, operand(dir)+"/")...)
	}
	return r.try(requests)
}

var cannotReplace = regexp.MustCompile(`(?i)resource busy|not permitted|permission denied|read-only file system`)

// try runs all requests, and returns the first failure as a *declinedError.
func (r *remoteFS) try(requests []request) error {
	var declined error
	for i := range requests {
		requests[i].declined = func(e *ContainerError) {
			if e.status > 128 { // killed, as when the container stops: that is no answer
				declined = &lostError{e}
			} else if declined == nil {
				declined = &declinedError{err: e, fixed: cannotReplace.MatchString(e.text)}
			}
		}
	}
	if err := r.do(requests...); err != nil {
		return err
	}
	return declined
}

func (r *remoteFS) overwrite(s *step) error {
	return r.do(request{words: []string{"overwrite", operand(s.staged), operand(s.path)}})
}

func (r *remoteFS) remove(paths []string) error {
	return r.do(batches(request{words: []string{"rm", "-rf"}}, paths)...)
}

// sweepTimeout fits into the time that a stopped task has for cleaning up.
const sweepTimeout = 12 * time.Second

// close ends the script and leaves the container as it was found, but for the copy. failed says that
// stages may be left.
func (r *remoteFS) close(ctx context.Context, failed bool) error {
	if failed && len(r.stages) > 0 {
		r.kill(context.Canceled)
	} else if r.quit() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepTimeout)
	defer cancel()
	return r.sweep(ctx, failed)
}

// sweep uses a second stream, because a disconnect does not stop the first script: a write to its stdout
// blocks for ever, and behind a link that went silent so does a read.
func (r *remoteFS) sweep(ctx context.Context, discard bool) error {
	second, err := openRemote(ctx, r.runner)
	if err != nil {
		return err
	}
	defer second.quit()
	// The signal 0 only looks. A shell that is blocked in its own write ignores TERM.
	for _, signal := range slices.Concat([]string{"TERM"}, slices.Repeat([]string{"0"}, 30), []string{"KILL"}) {
		gone := false
		if err := second.do(request{words: []string{"signal", signal, r.pid, r.nonce}, declined: func(*ContainerError) { gone = true }}); err != nil {
			return err
		}
		if gone {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if !discard || len(r.stages) == 0 {
		return nil
	}
	if err := second.do(request{words: []string{"enter", operand(r.dir)}}, request{words: []string{"discard", escapeList(r.stages)}}); err != nil {
		return err
	}
	_, err = tolerate(second.chmod(r.modes))
	return err
}
