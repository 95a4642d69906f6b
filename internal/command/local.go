package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"ferry.kube/internal/stream"
)

// maxLocalOutput is how much is kept of each output of a local command.
const maxLocalOutput = 1 << 20

// LocalProgramError means that a program on this machine cannot be started.
type LocalProgramError struct {
	// Program is shortened as the function Program does it.
	Program string
	Err     error
}

func (e *LocalProgramError) Error() string {
	return fmt.Sprintf("the local program %q cannot be started: %v", e.Program, e.Err)
}

// RunLocally runs a command on this machine, with more variables. The end of ctx kills it, with its children. As in
// Executor.Run, an exit code other than 0 is no error.
func RunLocally(ctx context.Context, argv []string, env map[string]string) (Result, error) {
	stdout, stderr := &stream.FirstBytes{Limit: maxLocalOutput}, &stream.FirstBytes{Limit: maxLocalOutput}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Env = os.Environ()
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = quietPeriod // A background process may hold the output.

	err := cmd.Run()
	result := Result{Started: cmd.Process != nil, Stdout: stdout.String(), Stderr: stderr.String()}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if cmd.ProcessState == nil {
		return result, &LocalProgramError{Program: Program(argv), Err: errors.Unwrap(err)} // without the program's name
	}
	result.ExitCode = cmd.ProcessState.ExitCode()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.ExitCode = 128 + int(status.Signal()) // as a container runtime reports it
	}
	return result, nil
}
