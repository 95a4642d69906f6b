package command

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"ferry.kube/internal/stream"
)

// discardPeriod is how long a command that cannot be stopped may go on writing, after its output is of no more use.
const discardPeriod = 5 * time.Second

// Without a parent shell nothing keeps the outputs open, and containerd cuts the input when one of them closes.
var (
	errInputUnsent = errors.New("the command ended before all its input was sent; " +
		"without sh in the container, the runtime may have cut it short")
	errInputUnproven = errors.New("it is unproven that the command got all its input: without sh in the container, " +
		"the runtime cuts it short if the program closes its stdout or stderr")
)

// runDirectly runs the command without a parent shell.
func (inv invocation) runDirectly(ctx context.Context) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if inv.timeout > 0 {
		timer := time.AfterFunc(inv.timeout, func() { cancel(&TimeoutError{inv.timeout}) })
		defer timer.Stop()
	}
	ioErrors := &ioErrorTrap{onError: func(err error) {
		time.AfterFunc(discardPeriod, func() { cancel(err) })
	}}
	streams := stream.Streams{Stdout: ioErrors.guard(inv.stdout), Stderr: ioErrors.guard(inv.stderr), UserStdin: true}
	input := &eofReader{Reader: inv.stdin}
	if inv.stdin != nil {
		streams.Stdin = input
	}

	code, err := inv.Runner.Run(ctx, inv.argv, streams)
	ioErr := ioErrors.err()
	switch {
	case ioErr != nil && err == nil:
		return 0, ioErr
	case ioErr != nil:
		return 0, inv.unknownOutcomeError(ioErr)
	case err != nil:
		return code, inv.directRunError(err)
	case code != 0 || inv.stdin == nil:
		return code, nil
	case !input.reachedEOF.Load():
		return 0, errInputUnsent
	default:
		inv.Warn(errInputUnproven)
		return 0, nil
	}
}

// directRunError says what has become of the command, as far as the error of its stream tells.
func (inv invocation) directRunError(err error) error {
	switch {
	case stream.Lacks(err, inv.argv[0]):
		return &stream.NotStartedError{Err: &ProgramError{Program: Program(inv.argv)}}
	case stream.MayNotRun(err, inv.argv[0]):
		return &stream.NotStartedError{Err: &ProgramError{Program: Program(inv.argv), Denied: true}}
	case !stream.Started(err):
		return err
	case errors.As(err, new(*TimeoutError)):
		return &StopError{Reason: err, Failure: stream.ErrNoShell}
	default:
		return inv.unknownOutcomeError(err)
	}
}

// eofReader remembers whether it was read to its end.
type eofReader struct {
	io.Reader
	reachedEOF atomic.Bool
}

func (r *eofReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.reachedEOF.Store(errors.Is(err, io.EOF))
	return n, err
}
