package main

import (
	"fmt"
	"strings"

	"ferry.kube/internal/command"
	"ferry.kube/internal/stream"
	"ferry.kube/modules/internal/message"
)

// executionError has kubernetes.core's sentence. It wraps the explained error, by which fanout groups failures.
func executionError(pod string, err error) error {
	return fmt.Errorf("Failed to execute on pod %s due to : %w", pod, explain(err))
}

func explain(err error) error { return message.Explain(err, wordCommandError) }

// wordCommandError is the message.Wording for the errors of package command.
//
//nolint:errorlint // a Wording looks at one error of the chain
func wordCommandError(err error) string {
	switch err {
	case command.ErrOutputTooLarge:
		return fmt.Sprintf("it is more than the %d MiB that a result may hold; "+
			"set stdout_file to stream stdout to a file", command.MaxOutput>>20)
	case command.ErrCannotSetEnv:
		return "env has a name that sh cannot set; " +
			`that needs the program env in the container, and a command whose name has no "="`
	case command.ErrCannotTestPath:
		return "creates and removes need sh or test in the container"
	}
	switch e := err.(type) {
	case *command.TimeoutError:
		return e.Error() + " (option timeout)"
	case *command.StopError: // Explain does not reach Failure, which is not wrapped.
		return (&command.StopError{Reason: e.Reason, Failure: explain(e.Failure)}).Error()
	case *command.ShellRequiredError:
		return fmt.Sprintf("chdir and env need a shell, but %v", e.Err)
	case *command.DirError: // It begins as ansible.builtin.command's message does.
		return "Unable to change directory before execution: chdir " + e.Error()
	case *command.OpenInputError:
		return fmt.Sprintf("stdin_file cannot be read: %v", e.Err)
	case *command.InputNotFileError:
		return fmt.Sprintf("stdin_file %v, and must be a file", e)
	case *command.InputChangedError:
		return fmt.Sprintf("stdin_file %v; stop what writes it, or send a copy", e)
	case *command.CreateOutputError:
		return "stdout_file " + e.Error()
	case *command.CommitOutputError:
		return "the command succeeded, but stdout_file " + e.Error()
	default:
		return ""
	}
}

// firstWordHint names the likely mistake behind a first word that is no program, or returns "".
func (o commandOptions) firstWordHint(argv []string) string {
	shown, hidden := stream.SplitProgram(argv[0])
	taken := fmt.Sprintf("The first word, %q, is taken as the program's name", command.Program(argv))
	switch {
	case strings.HasSuffix(shown, "="):
		return taken + "; to set a variable, use the option env"
	case hidden == "":
		return ""
	case o.Argv != nil:
		return taken + "; split argv, so that the program and each argument is an item of its own"
	default:
		return taken + "; do not put the program and its arguments in one pair of quotes"
	}
}
