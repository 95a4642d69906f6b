package command

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	// ErrOutputTooLarge means that stdout and stderr together have passed MaxOutput.
	ErrOutputTooLarge = fmt.Errorf("it is more than the %d MiB that are held in memory", MaxOutput>>20)
	// ErrCannotSetEnv means that a variable has a name that only the program env can set, and env cannot be used.
	ErrCannotSetEnv = errors.New("a variable has a name that sh cannot set")
	// ErrCannotTestPath means that the container has no program that can check a Precondition.
	ErrCannotTestPath = errors.New("the container has neither sh nor test")
)

// TimeoutError means that the command has outlasted its timeout.
type TimeoutError struct{ Timeout time.Duration }

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("the command timed out after %.0f s", e.Timeout.Seconds())
}

// StopError means that a command had to be stopped, and may still be running.
type StopError struct {
	Reason  error // why it had to be stopped
	Failure error // why that did not work
}

func (e *StopError) Error() string {
	return fmt.Sprintf("%v. It could not be stopped, and may still be running: %v", e.Reason, e.Failure)
}

// Unwrap leaves Failure out. That may be a stream.NotStartedError, for example, which is not true of the command.
func (e *StopError) Unwrap() error { return e.Reason }

// UnknownOutcomeError means that a command may have started, and that nothing more is known of it.
type UnknownOutcomeError struct {
	Err      error
	HadInput bool
}

func (e *UnknownOutcomeError) Error() string {
	text := fmt.Sprintf("%v. The command may have run or still be running, and was not started again", e.Err)
	if e.HadInput {
		text += ". It may have taken a part of its input for the whole"
	}
	return text
}

func (e *UnknownOutcomeError) Unwrap() error { return e.Err }

// ShellEndedError means that the shell of a kept stream has ended, as it does with its container.
type ShellEndedError struct{ ExitCode int }

func (e *ShellEndedError) Error() string {
	return fmt.Sprintf("the command's parent shell has ended with the status %d", e.ExitCode)
}

// ShellRequiredError means that a command has a directory or variables, and the container has no shell to set them.
type ShellRequiredError struct{ Err error }

func (e *ShellRequiredError) Error() string {
	return fmt.Sprintf("a working directory and variables need a shell, but %v", e.Err)
}

func (e *ShellRequiredError) Unwrap() error { return e.Err }

// ProgramError means that the command's program is missing from the container, or may not be run.
type ProgramError struct {
	// Program is shortened as the function Program does it.
	Program string
	Denied  bool
}

// Error ends with the runtime's own words, by which users search.
func (e *ProgramError) Error() string {
	switch {
	case e.Denied:
		return fmt.Sprintf("the container's user may not run %q (permission denied)", e.Program)
	case strings.Contains(e.Program, "/"):
		return fmt.Sprintf("the container's image lacks the program %q (no such file or directory)", e.Program)
	default:
		return fmt.Sprintf("the container's image lacks the program %q (executable file not found in $PATH)", e.Program)
	}
}

// DirError means that the command's directory cannot be entered.
type DirError struct {
	Dir    string
	Denied bool // Otherwise there is no such directory.
}

func (e *DirError) Error() string {
	if e.Denied {
		return e.Dir + " may not be entered by the container's user"
	}
	return e.Dir + " is not a directory in the container"
}

// LocalIOError means that the command's input could not be read, or its output not be written, while it ran.
type LocalIOError struct{ Err error }

func (e *LocalIOError) Error() string { return e.Err.Error() }
func (e *LocalIOError) Unwrap() error { return e.Err }

// OpenInputError means that StdinFile cannot be opened.
type OpenInputError struct{ Err error }

func (e *OpenInputError) Error() string { return fmt.Sprintf("the input cannot be read: %v", e.Err) }
func (e *OpenInputError) Unwrap() error { return e.Err }

// InputNotFileError means that StdinFile is a directory or a pipe.
type InputNotFileError struct{ Path string }

func (e *InputNotFileError) Error() string { return e.Path + " is a directory or a pipe" }

// InputChangedError means that what was read of StdinFile is not one version of it.
type InputChangedError struct{ Path string }

func (e *InputChangedError) Error() string {
	return e.Path + " was truncated or rewritten while it was read"
}

// CreateOutputError means that StdoutFile cannot be written. The command was not started.
type CreateOutputError struct {
	Path string
	Err  error
}

func (e *CreateOutputError) Error() string {
	return fmt.Sprintf("%s cannot be written: %v", e.Path, e.Err)
}

func (e *CreateOutputError) Unwrap() error { return e.Err }

// CommitOutputError means that the command has succeeded, and its output could not be put in place as StdoutFile.
type CommitOutputError struct {
	Path string
	// KeptAt is the temporary file, if that holds the whole output and only its rename has failed.
	KeptAt string
	Err    error
}

func (e *CommitOutputError) Error() string {
	if e.KeptAt == "" {
		return fmt.Sprintf("%s cannot be written: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s cannot be replaced: %v; the output is in %s", e.Path, e.Err, e.KeptAt)
}

func (e *CommitOutputError) Unwrap() error { return e.Err }
