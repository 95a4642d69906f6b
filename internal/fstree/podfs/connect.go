package podfs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/helper"
	"ferry.kube/internal/retry"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

var (
	// requiredPrograms must be there, and either an exact dd or head.
	requiredPrograms = []string{"cat", "chmod", "chown", "ln", "mkdir", "mv", "readlink", "rm", "stat"}
	optionalPrograms = []string{
		"cksum", "crc32", "find", "gzip", "head", "md5sum", "sha256sum", Sync, "tail", "tar", Touch,
	}

	script = shell.Script{
		Functions: functions,
		Programs:  slices.Concat(requiredPrograms, optionalPrograms),
	}
)

// The programs that Config.SetsTimes and Config.Syncs need.
const (
	Touch = "touch"
	Sync  = "sync"
)

// MissingProgramError means that the container lacks Touch or Sync, and there is no helper to stand in.
type MissingProgramError struct{ Program string }

func (e *MissingProgramError) Error() string { return "the container has no " + e.Program }

// NoShellError means that the container has no sh, and there is no helper to stand in.
type NoShellError struct {
	Reason string // what is known of it
}

func (e *NoShellError) Error() string { return e.Reason + ", which a copy needs" }

// route is a way to the files. A tree only ever moves on to a later one.
type route uint8

const (
	direct route = iota
	viaHelper
	viaVolumes
)

// dialer holds what one connection must know of those before it.
type dialer struct {
	sessions []*shell.Session // whose scripts are not known to have exited
	hadShell bool             // then a script that does not start means a fault of the runtime
	route    route
	// unreachable is why the last Reconnect has failed, if it has waited for the container.
	unreachable error
}

// Connect implements fstree.Connection.
func (f *FS) Connect(ctx context.Context) error {
	if f.config.Runner == nil {
		f.dialer.route = viaVolumes
	}
	err := f.connect(ctx)
	if err != nil && f.canMoveToVolumes() && f.hasJustStopped(ctx, err) {
		f.dialer.route = viaVolumes
		err = f.connect(ctx)
	}
	// Any other failure to start the script would only happen again.
	if errors.Is(err, stream.ErrBroken) {
		return &fstree.DisconnectError{Err: err}
	}
	return err
}

func (f *FS) canMoveToVolumes() bool { return f.config.Volumes != nil && f.dialer.route != viaVolumes }

// hasJustStopped is for a container in a crash loop, which may have been chosen during one of its short runs.
func (f *FS) hasJustStopped(ctx context.Context, failure error) bool {
	return target.SaysNotRunning(failure) || f.config.State(ctx) == target.Restarting
}

// connect starts a script, and stops those of earlier streams.
func (f *FS) connect(ctx context.Context) error {
	var err error
	if f.dialer.route == direct {
		err = f.connectDirectly(ctx) // it may move on to the helper
	}
	switch f.dialer.route {
	case viaHelper:
		err = f.connectThrough(ctx, f.config.Helper)
	case viaVolumes:
		err = f.connectThrough(ctx, f.config.Volumes)
	}
	if err != nil {
		return err
	}
	for len(f.dialer.sessions) > 1 {
		if err := f.session.StopEarlier(ctx, f.dialer.sessions[0]); err != nil {
			return err
		}
		f.dialer.sessions = f.dialer.sessions[1:]
	}
	return nil
}

func (f *FS) connectDirectly(ctx context.Context) error {
	err := f.startSession(ctx, f.config.Runner)
	noShell := !f.dialer.hadShell && stream.Lacks(err, "sh")
	if err == nil {
		f.dialer.hadShell = true
	}
	lacksPrograms := err == nil && (!f.hasRequiredPrograms() || f.checkExtraPrograms() != nil)
	switch {
	case f.config.Helper != nil && (noShell || lacksPrograms):
		f.dialer.route = viaHelper
		f.quit()
		return nil
	case noShell && errors.Is(err, stream.ErrNoShell):
		return &NoShellError{Reason: err.Error()}
	case noShell:
		return &NoShellError{Reason: stream.ErrNoShell.Error()}
	case lacksPrograms: // a required one is named by the request that needs it
		return f.checkExtraPrograms()
	default:
		return err
	}
}

// connectThrough starts the script in a helper, in the container's working directory if the helper has that.
func (f *FS) connectThrough(ctx context.Context, dialer helper.Dialer) error {
	access, err := dialer.Dial(ctx)
	if errors.Is(err, target.ErrPodEnded) {
		return fstree.ErrGone
	}
	if err != nil {
		return err
	}
	if access.Denied != nil {
		return access.Denied
	}
	if err := f.startSession(ctx, access.Runner); err != nil {
		return err
	}
	if !f.hasRequiredPrograms() || f.checkExtraPrograms() != nil {
		return helper.ErrUnfit
	}
	f.helperRoot = newHelperRoot(access)
	if f.session.Has("tar") && !access.IsClaim {
		// toybox's tar asks the kernel for its working directory, which has no path below /proc/PID/root.
		note := func(version string) { f.tarCannotUnpack.Store(strings.HasPrefix(version, "toybox")) }
		f.session.Queue(query(pathMax, note, "tar", "--version"))
	}
	if !access.Reaches(access.WorkingDir) {
		return nil
	}
	return f.chdirInHelper(".")
}

func (f *FS) startSession(ctx context.Context, runner stream.Runner) (err error) {
	f.session, err = shell.Start(ctx, f.config.Limiter.Apply(runner), script)
	if err == nil || errors.Is(err, stream.ErrBroken) {
		f.dialer.sessions = append(f.dialer.sessions, f.session)
	}
	return err
}

func (f *FS) hasRequiredPrograms() bool {
	for _, program := range requiredPrograms {
		if !f.session.Has(program) {
			return false
		}
	}
	return f.session.ReadsExactly() || f.session.Has("head")
}

func (f *FS) checkExtraPrograms() error {
	switch {
	case f.config.SetsTimes && !f.session.Has(Touch):
		return &MissingProgramError{Program: Touch}
	case f.config.Syncs && !f.session.Has(Sync):
		return &MissingProgramError{Program: Sync}
	default:
		return nil
	}
}

// quit ends the present script, if that is still possible.
func (f *FS) quit() {
	f.config.Log.Debug("hanging up", "exchanges", f.session.Exchanges())
	if f.session.Quit() {
		f.dialer.sessions = slices.DeleteFunc(f.dialer.sessions, func(s *shell.Session) bool { return s == f.session })
	}
}

// Reconnect implements fstree.Connection.
func (f *FS) Reconnect(ctx context.Context, timeout time.Duration) error {
	if f.session == nil {
		return f.Connect(ctx)
	}
	f.session.Abort(context.Canceled)
	if timeout == 0 {
		return f.connectIfRunning(ctx)
	}
	policy := retry.Policy{
		Backoff: retry.Exponential(50*time.Millisecond, 2, time.Second),
		Timeout: timeout,
		IsTransient: func(err error) bool {
			if hasEnded(err) {
				return false
			}
			f.config.Log.Info("cannot reconnect yet", "cause", err)
			return true
		},
	}
	var last error
	_ = policy.Do(ctx, func() error { // its error would add the cause of ctx, which the caller knows
		last = f.connectIfRunning(ctx)
		return last
	})
	f.dialer.unreachable = last
	return last
}

func (f *FS) connectIfRunning(ctx context.Context) error {
	if f.dialer.route == viaVolumes { // the container's end says nothing of the helper, or of its work
		return f.connect(ctx)
	}
	switch f.config.State(ctx) {
	case target.Restarting:
		if f.canMoveToVolumes() {
			f.dialer.route = viaVolumes
		}
		return f.connect(ctx)
	case target.Completed:
		return fstree.ErrExited
	case target.Gone:
		return fstree.ErrGone
	default:
		return f.connect(ctx)
	}
}

func hasEnded(err error) bool {
	return errors.Is(err, fstree.ErrExited) || errors.Is(err, fstree.ErrGone)
}
