package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

var (
	//go:embed enter.sh
	enterSource string
	//go:embed parent.sh
	parentSource string
)

// markerFD is the descriptor to which enter.sh moves stderr. The ready line goes there, so that it keeps its order
// with what the shell or the runtime has printed before.
const markerFD = 3

// startTimeout ends the wait for a runtime that takes the stream but starts nothing. A credential plugin may use up
// two minutes of it.
const startTimeout = 3 * time.Minute

// parentShell is the stream of a script that starts commands: wrapper.sh or kept.sh.
type parentShell struct {
	shell.Bootstrap
	executor Executor

	// ready fires at the ready line. The next fields may be read from then on.
	ready     *event
	readyLine shell.Ready
	leaderPID int // of the shell's session

	// streamEnded fires when the stream has ended. The next fields may be read from then on.
	streamEnded *event
	streamCode  int
	streamErr   error
	earlyOutput *stream.FirstBytes // what came before the ready line, from the shell or the runtime
}

// newParentShell does not ask for dd. The scripts are so short that the shell reads them faster than dd would start.
func newParentShell(executor Executor, script string, programs ...string) *parentShell {
	return &parentShell{
		Bootstrap:   shell.NewBootstrap(shell.Script{Functions: parentSource + script, Programs: programs}),
		executor:    executor,
		ready:       newEvent(),
		streamEnded: newEvent(),
		earlyOutput: stream.NewStderrExcerpt(),
	}
}

// runStream passes on the output and the markers that follow the ready line. The outputs must not fail. The words of
// command stay in the exec request, where the audit log and admission rules see them.
func (p *parentShell) runStream(ctx context.Context, command []string, s stream.Streams, onMarker func(text string)) {
	defer utilruntime.HandleCrash()
	defer p.streamEnded.fire()
	dispatch := func(text string) {
		if p.ready.hasFired() {
			onMarker(text)
		} else {
			p.onStartupMarker(text)
		}
	}
	stdout := p.Filter(p.afterReady(s.Stdout), dispatch)
	stderr := p.Filter(p.afterReady(s.Stderr), dispatch)
	s.Stdout, s.Stderr = stdout, stderr
	s.HasHeartbeat = p.canSleep
	s.Repeatable = true // The shell does nothing until it gets its script.

	argv := append([]string{"sh", "-c", shell.Compact(enterSource), p.Nonce, p.Loader(markerFD)}, command...)
	p.streamCode, p.streamErr = p.executor.Runner.Run(ctx, argv, s)
	// A writeFunc cannot fail.
	_ = stdout.Flush()
	_ = stderr.Flush()
}

// afterReady keeps what comes before the ready line out of w.
func (p *parentShell) afterReady(w io.Writer) writeFunc {
	return func(data []byte) {
		if p.ready.hasFired() {
			_, _ = w.Write(data)
		} else {
			_, _ = p.earlyOutput.Write(data)
		}
	}
}

// onStartupMarker leaves a PID that it cannot read at 0.
func (p *parentShell) onStartupMarker(text string) {
	name, value, _ := strings.Cut(text, " ")
	switch name {
	case "leader":
		p.leaderPID, _ = strconv.Atoi(value)
	case shell.ReadyMarker:
		p.readyLine, _ = shell.ParseReady(value)
		p.ready.fire()
	}
}

// canSleep reports whether the script can send a heartbeat, and keep a time limit by itself.
func (p *parentShell) canSleep() bool { return p.ready.hasFired() && p.readyLine.Has("sleep") }

// awaitReady waits for the ready line. Until then no command can have started.
func (p *parentShell) awaitReady(ctx context.Context) error {
	select {
	case <-p.ready.done:
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(startTimeout):
		return fmt.Errorf("the runtime started nothing within %v; check the pod's node", startTimeout)
	case <-p.streamEnded.done:
		return p.handleEarlyEnd(ctx)
	}
}

// handleEarlyEnd is for a stream that has ended before the ready line.
func (p *parentShell) handleEarlyEnd(ctx context.Context) error {
	switch {
	case p.streamErr == nil:
		return stream.NoShellError(p.streamCode, p.earlyOutput.String())
	case stream.Lacks(p.streamErr, "sh"):
		return stream.ErrNoShell
	case errors.Is(p.streamErr, stream.ErrBroken):
		if err := p.stopLoader(ctx); err != nil {
			p.executor.Warn(err)
		}
		return fmt.Errorf("%w. The command was not started", p.streamErr)
	default:
		return p.streamErr
	}
}
