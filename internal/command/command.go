// Package command is the engine of k8s_exec.
package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/stream"
)

// ErrTimedOut means that the command has outlasted its timeout.
var ErrTimedOut = errors.New("the command timed out")

// Outcome is what is known of a command. After an error it holds the output so far, and no exit code.
type Outcome struct {
	Started        bool // or may have
	RC             int
	Stdout, Stderr string
	Start, End     time.Time // by this host's clock
}

// Run runs argv once.
func (o Options) Run(ctx context.Context, runner stream.Runner, argv []string, warn func(string)) (Outcome, error) {
	stdin, err := o.openInput(ctx)
	if err != nil {
		return Outcome{}, err
	}
	stdout, stderr := newCaptures()
	l := launch{
		runner: runner, warn: warn, argv: argv, dir: o.Chdir, env: o.Env, timeout: clock.Seconds(o.Timeout),
		stdout: stdout, stderr: stderr,
	}
	if stdin != nil {
		defer stdin.Close()
		l.stdin = stdin
	}
	var file *outputFile
	if o.StdoutFile != nil {
		if file, err = createOutput(*o.StdoutFile); err != nil {
			return Outcome{}, fmt.Errorf("stdout_file %s cannot be written: %w", *o.StdoutFile, err)
		}
		defer file.discard()
		l.stdout = file
	}

	outcome := Outcome{Start: time.Now()}
	outcome.RC, err = l.run(ctx)
	outcome.End, outcome.Started = time.Now(), stream.Started(err)
	outcome.Stdout, outcome.Stderr = o.trim(stdout.String()), o.trim(stderr.String())
	if slip := o.slip(argv); slip != "" && stream.NotFound(err) {
		err = fmt.Errorf("%w. %s", err, slip)
	}
	if input, isFile := stdin.(*inputFile); isFile && err == nil {
		err = input.checkPart()
	}
	if file != nil && err == nil && outcome.RC == 0 {
		err = file.commit()
	}
	return outcome, err
}

func (o Options) trim(output string) string {
	if o.StripEmptyEnds {
		return strings.TrimRight(output, "\r\n")
	}
	return output
}
