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
	cause := errors.New("CAUSE")
	timedOut := &command.TimeoutError{Timeout: 2 * time.Second}
	for _, c := range []struct {
		err  error
		want string
	}{
		{
			fmt.Errorf("writing the command's output: %w", command.ErrOutputTooLarge),
			"writing the command's output: it is more than the 256 MiB that a result may hold; " +
				"set stdout_file to stream stdout to a file",
		},
		{
			&stream.NotStartedError{Err: command.ErrCannotSetEnv},
			"env has a name that sh cannot set; that needs the program env in the container, " +
				`and a command whose name has no "="`,
		},
		{command.ErrCannotTestPath, "creates and removes need sh or test in the container"},
		{timedOut, "the command timed out after 2 s (option timeout)"},
		{
			&command.StopError{Reason: timedOut, Failure: stream.ErrNoShell},
			"the command timed out after 2 s (option timeout). " +
				"It could not be stopped, and may still be running: the container has no sh",
		},
		{
			&command.ShellRequiredError{Err: stream.ErrNoShell},
			"chdir and env need a shell, but the container has no sh",
		},
		{
			&command.DirError{Dir: "/d"},
			"Unable to change directory before execution: chdir /d is not a directory in the container",
		},
		{
			&command.DirError{Dir: "/d", Denied: true},
			"Unable to change directory before execution: chdir /d may not be entered by the container's user",
		},
		{&command.OpenInputError{Err: cause}, "stdin_file cannot be read: CAUSE"},
		{&command.InputNotFileError{Path: "/f"}, "stdin_file /f is a directory or a pipe, and must be a file"},
		{
			&command.InputChangedError{Path: "/f"},
			"stdin_file /f was truncated or rewritten while it was read; stop what writes it, or send a copy",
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
		"psql":               "",
		"URL=db://u:p@h?a=b": "use the option env",
		"A=":                 "use the option env",
		"PGPASSWORD=x y":     "use the option env",
		`mysql -p"x=`:        "split argv",
	} {
		argv := []string{word, "argument"}
		hint := commandOptions{Argv: argv}.firstWordHint(argv)
		if !strings.Contains(hint, want) || (hint == "") != (want == "") {
			t.Errorf("%s: got %q", word, hint)
		}
	}
}
