// Package host is a container as a host, in the sense of ssh: it runs commands there, and puts and fetches files. It
// chooses the pod once, keeps streams open between commands, and replaces those that no longer work.
package host

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/command"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

const (
	// trustPeriod is how long after the start of a command its stream and its pod are used again without a check. The
	// commands of one task, and of quick tasks, thus cost one round trip each.
	trustPeriod = time.Second
	// checkTimeout may be short, as a stream that fails its check is only replaced.
	checkTimeout = 3 * time.Second
)

// ErrNulByte means that a command or a path has a byte that no argument of a program can hold.
var ErrNulByte = errors.New("a command or a path cannot contain a NUL byte")

// Config says which container a Host is, and how it is reached.
type Config struct {
	API target.API
	// Query must be for one container.
	Query     target.Query
	NewRunner func(target.Container) stream.Runner
	// Persist is how long an idle stream is kept. With 0, each command has a stream of its own.
	Persist time.Duration
	Log     hclog.Logger
	Warn    func(error)
}

// Host is safe for concurrent use. Commands that run at the same time get a stream each.
type Host struct {
	config  Config
	choice  *choice
	streams *pool
	running *running
}

// New makes no API call.
func New(config Config) *Host {
	finder := target.Finder{Query: config.Query, API: config.API, Log: config.Log, Warn: config.Warn}
	finder.Use = target.ForHost
	return &Host{
		config:  config,
		choice:  &choice{finder: finder},
		streams: newPool(config.Persist, config.Log),
		running: &running{contexts: map[chan struct{}]context.Context{}},
	}
}

// Container returns the container in which the next command would run.
func (h *Host) Container(ctx context.Context) (target.Container, error) { return h.choice.current(ctx) }

// Close ends the idle streams, and waits for that. The Host still works afterwards, but keeps no stream.
func (h *Host) Close() { h.streams.close() }

// Run runs a command once. It must have no Dir, Env or Timeout. The end of ctx stops it.
func (h *Host) Run(ctx context.Context, cmd command.Command) (command.Result, error) {
	return h.run(ctx, cmd, h.config.Persist == 0)
}

// run puts the command into the exec request if isAudited, where the audit log and admission rules see it.
func (h *Host) run(ctx context.Context, cmd command.Command, isAudited bool) (command.Result, error) {
	if slices.ContainsFunc(cmd.Argv, func(word string) bool { return strings.Contains(word, "\x00") }) {
		return command.Result{}, ErrNulByte
	}
	remove := h.running.add(ctx)
	defer remove()
	if err := context.Cause(ctx); err != nil {
		return command.Result{}, &stream.NotStartedError{Err: err}
	}
	if kept := h.takeWorkingStream(ctx); kept != nil {
		result, err := h.runOnKeptStream(ctx, kept, cmd)
		if stream.Started(err) {
			return result, err
		}
		h.config.Log.Info("the kept stream has ended, and has not started the command", "error", err)
	}

	container, err := h.choice.current(ctx)
	if err != nil {
		return command.Result{}, &stream.NotStartedError{Err: err}
	}
	result, err := h.runOnNewStream(ctx, container, cmd, isAudited)
	if !stream.Started(err) {
		return result, &stream.NotStartedError{Err: container.Diagnose(ctx, err)}
	}
	return result, err
}

// takeWorkingStream returns nil if no idle stream is known to work.
func (h *Host) takeWorkingStream(ctx context.Context) *keptStream {
	for kept := h.streams.take(); kept != nil; kept = h.streams.take() {
		err := h.check(ctx, kept)
		if err == nil {
			return kept
		}
		h.config.Log.Info("the kept stream is replaced", "pod", kept.container.Pod, "error", err)
		h.streams.discard(kept)
	}
	return nil
}

// check finds a link that has gone silent, and a deleted pod whose container has not ended yet. Neither closes a
// stream, and a command that was sent to it could not be sent again.
func (h *Host) check(ctx context.Context, kept *keptStream) error {
	if !kept.shell.IsUsable() {
		return errors.New("it has ended, or is due for renewal")
	}
	if time.Since(kept.lastCommandAt) < trustPeriod {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var checks errgroup.Group
	checks.Go(func() error {
		defer utilruntime.HandleCrash()
		return kept.shell.Probe(ctx)
	})
	checks.Go(func() error {
		defer utilruntime.HandleCrash()
		if kept.container.IsSuperseded(ctx) {
			return errors.New("its pod is terminating, or gone")
		}
		return nil
	})
	return checks.Wait()
}

func (h *Host) runOnKeptStream(ctx context.Context, kept *keptStream, cmd command.Command) (command.Result, error) {
	defer h.streams.put(kept)
	kept.lastCommandAt = time.Now()
	return kept.shell.Run(ctx, cmd)
}

func (h *Host) runOnNewStream(
	ctx context.Context, container target.Container, cmd command.Command, isAudited bool,
) (command.Result, error) {
	executor := command.Executor{Runner: h.config.NewRunner(container), Warn: h.config.Warn}
	cmd.Stoppable = true
	if isAudited {
		return executor.Run(ctx, cmd)
	}
	shell, err := executor.Keep(ctx)
	if errors.Is(err, command.ErrCannotKeep) {
		h.config.Log.Info("the command gets a stream of its own", "error", err)
		return executor.Run(ctx, cmd)
	}
	if err != nil {
		return command.Result{}, err
	}
	h.streams.retryClosing() // The container can be reached again.
	return h.runOnKeptStream(ctx, &keptStream{shell: shell, container: container}, cmd)
}
