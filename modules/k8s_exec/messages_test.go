package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/command"
	"ferry.kube/internal/stream"
)

func TestErrorsNameTheirOptions(t *testing.T) {
	const checkDir = "Check chdir and container."
	const raise = "Raise timeout if the command needs more time."
	cause := errors.New("CAUSE")
	timedOut := &command.TimeoutError{Timeout: 2 * time.Second}
	for _, c := range []struct {
		err  error
		want string
	}{
		{
			fmt.Errorf("writing the command's output: %w", command.ErrOutputTooLarge),
			"writing the command's output: it is more than the 256 MiB that a result may hold. " +
				"Set stdout_file to stream stdout to a file. " +
				"For several pods, set it to /dev/null, and add output_log.",
		},
		{
			&stream.NotStartedError{Err: command.ErrCannotSetEnv},
			"env has a name that sh cannot set; that needs the program env in the container, " +
				`and a command whose name has no "="`,
		},
		{command.ErrCannotTestPath, "creates and removes need sh or test in the container"},
		{timedOut, "the command timed out after 2 s (option timeout). " + raise},
		{
			&command.StopError{Reason: timedOut, Failure: stream.ErrNoShell},
			"the command timed out after 2 s (option timeout). " +
				"It could not be stopped, and may still be running: the container has no sh. " + raise,
		},
		{
			&command.ShellRequiredError{Err: stream.ErrNoShell},
			"chdir and env need a shell, but the container has no sh. " +
				"Leave those options out, or set helper_image.",
		},
		{
			&command.UnknownOutcomeError{Err: cause},
			"CAUSE. The command may have run or still be running, and was not started again. " +
				"Check what it has done before you run the task again.",
		},
		{
			&stream.TooLargeError{Size: 9000, RefusedWith: 414},
			"the command did not run, because its request of 9000 bytes is too large (414 Request URI Too Long). " +
				"The API server accepts 1 MiB, and a proxy in front of it often only 8 KiB. " +
				"Pass the data through stdin or stdin_file, or copy it with k8s_cp first.",
		},
		{
			&command.DirError{Dir: "/d"},
			"Unable to change directory before execution: chdir /d is not a directory in the container. " + checkDir,
		},
		{
			&command.DirError{Dir: "/d", Denied: true},
			"Unable to change directory before execution: chdir /d may not be entered by the container's user. " +
				checkDir,
		},
		{&command.OpenInputError{Err: cause}, "stdin_file cannot be read: CAUSE"},
		{&command.InputNotFileError{Path: "/f"}, "stdin_file /f is a directory or a pipe, and must be a file"},
		{
			&command.InputChangedError{Path: "/f"},
			"stdin_file /f was truncated or rewritten while it was read. Stop what writes it, or send a copy.",
		},
		{&command.CreateOutputError{Path: "/f", Err: cause}, "stdout_file /f cannot be written: CAUSE"},
		{
			&command.CommitOutputError{Path: "/f", Err: cause},
			"the command succeeded, but stdout_file /f cannot be written: CAUSE",
		},
		{
			&command.CommitOutputError{Path: "/f", KeptAt: "/kept", Err: cause},
			"the command succeeded, but stdout_file /f cannot be replaced: CAUSE; the output is in /kept",
		},
	} {
		err := executionError("web", c.err)
		if want := "Failed to execute on pod web due to : " + c.want; err.Error() != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
		if groupedBy := errors.Unwrap(err).Error(); groupedBy != c.want {
			t.Errorf("fanout would group by %q, want %q", groupedBy, c.want)
		}
	}
}

func TestAFirstWordThatIsNoProgramGetsAHint(t *testing.T) {
	for word, want := range map[string]string{
		"psql":               "set helper_image",
		"cd":                 "No shell reads the command",
		"URL=db://u:p@h?a=b": "use the option env",
		"A=":                 "use the option env",
		"PGPASSWORD=x y":     "use the option env",
		`mysql -p"x=`:        "Split argv",
	} {
		argv := []string{word, "argument"}
		hint := commandOptions{Argv: argv}.programRemedy(&command.ProgramError{Program: command.Program(argv)})
		if !strings.Contains(hint, want) {
			t.Errorf("%s: got %q", word, hint)
		}
	}
}
