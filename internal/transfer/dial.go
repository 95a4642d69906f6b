package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/wording"
)

// sweepTimeout fits into the time that a stopped task has for cleaning up.
const sweepTimeout = 12 * time.Second

var (
	errCompleted = errors.New("the container has exited with status 0")
	errGone      = errors.New("the container has ended, or its pod is gone")
)

// noShellError keeps what is known of a shell that has exited.
func noShellError(cause error) error {
	if !errors.Is(cause, stream.ErrNoShell) {
		cause = stream.ErrNoShell
	}
	return errors.New(cause.Error() + ", which a copy needs; set helper_image to reach it through an ephemeral container")
}

// dialer holds what it takes to reach a container, and the scripts that were started there.
type dialer struct {
	*Copier
	viaHelper bool
	hadShell  bool         // so a script that does not start is the runtime's doing
	helperAs  *target.User // nil until a guess has proved wrong
	scripts   []*shell     // not known to have exited
}

func (d *dialer) start(ctx context.Context, runner stream.Runner) (*shell, error) {
	s, err := openShell(ctx, runner)
	if err == nil || errors.Is(err, stream.ErrBroken) {
		d.scripts = append(d.scripts, s)
	}
	return s, err
}

// connect starts a script, and stops those of earlier streams.
func (r *remoteFS) connect(ctx context.Context) (err error) {
	if !r.viaHelper {
		r.shell, err = r.start(ctx, r.Runner)
		noShell := !r.hadShell && stream.Lacks(err, "sh")
		r.hadShell = r.hadShell || err == nil
		if r.viaHelper = r.Helper != nil && (noShell || err == nil && !r.hasBasics()); r.viaHelper {
			r.hangUp()
		} else if noShell {
			return noShellError(err)
		}
	}
	if r.viaHelper {
		err = r.connectThroughHelper(ctx)
	}
	if err != nil {
		return err
	}
	return r.dismissEarlier()
}

func (s *shell) hasBasics() bool {
	basics := []string{"cat", "chmod", "chown", "ln", "mkdir", "mv", "readlink", "rm", "stat"}
	return len(pick.Where(basics, s.has)) == len(basics) && (s.has("exact") || s.has("head"))
}

// hangUp ends the present script, if that is still possible.
func (r *remoteFS) hangUp() {
	r.Log.Debug("hanging up", "exchanges", r.exchanges)
	if r.quit() {
		r.scripts = slices.DeleteFunc(r.scripts, func(s *shell) bool { return s == r.shell })
	}
}

// dismissEarlier is needed because a disconnect does not stop a script: a write to its stdout blocks for ever,
// and behind a link that went silent so does a read. It could also still be writing to a stage.
func (r *remoteFS) dismissEarlier() error {
	for ; len(r.scripts) > 1; r.scripts = r.scripts[1:] {
		earlier, gone := r.scripts[0], false
		// The signal 0 only looks. A shell that is blocked in its own write ignores TERM.
		for i, signal := range slices.Concat([]string{"TERM"}, slices.Repeat([]string{"0"}, 30), []string{"KILL", "0"}) {
			time.Sleep(time.Duration(i) * 6 * time.Millisecond)
			words := []string{"signal", signal, earlier.nonce, cmp.Or(earlier.pid, "[0-9]*")}
			if err := r.do(request{words: words, declined: func(*ContainerError) error { gone = true; return nil }}); err != nil {
				return err
			} else if gone {
				break
			}
		}
	}
	return nil
}

// reconnect keeps trying for a time, unless the container is known to have ended.
func (r *remoteFS) reconnect(ctx context.Context, within time.Duration) error {
	r.kill(context.Canceled)
	deadline := time.Now().Add(within)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		switch r.Fate(ctx) {
		case target.Completed:
			return errCompleted
		case target.Gone:
			return errGone
		case target.MayRun:
		}
		err := r.connect(ctx)
		if err == nil || time.Now().After(deadline) {
			return err
		}
		r.Log.Info("cannot reconnect yet", "cause", err)
		if !clock.Sleep(ctx, pause) {
			return err
		}
	}
}

// close ends the script and leaves the container as it was found, but for the copy. failed says that
// stages or unlocked directories may be left.
func (r *remoteFS) close(ctx context.Context, failed bool) error {
	if failed {
		r.queued = nil
	}
	discard := failed && len(r.stages)+len(r.modes) > 0
	if !discard {
		if r.hangUp(); len(r.scripts) == 0 {
			return nil
		}
	}
	limit := min(sweepTimeout, r.retry.reconnectWithin)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepTimeout)
	defer cancel()
	if err := r.reconnect(ctx, limit); err != nil {
		return err
	}
	defer r.hangUp()
	if !discard {
		return nil
	}
	if err := r.enter(r.dir); err != nil {
		return err
	}
	if err := r.resolve(pick.Each(r.stages, path.Dir)); err != nil {
		return err
	}
	if err := r.try([]request{{words: []string{"discard", r.stageList()}}}); err != nil {
		return err
	}
	_, err := tolerate(r.chmod(r.modes))
	return err
}

// leftovers words what a container that could not be cleaned up may still hold, or returns "".
func (r *remoteFS) leftovers(staged bool, cause error) string {
	left := "a shell process"
	switch {
	case staged && len(r.stages) > 0:
		left = fmt.Sprintf("names that begin with %s, in or under %s,", scratch.Prefix, r.dir)
	case errors.Is(cause, errCompleted) || errors.Is(cause, errGone):
		return ""
	}
	return wording.LeftBehind(left, cause)
}
