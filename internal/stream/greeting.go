package stream

import (
	"errors"
	"fmt"
	"strings"

	"ferry.kube/internal/wording"
)

// ErrNoShell means that the container's sh is missing, or runs no script.
var ErrNoShell = errors.New("the container has no sh")

// NoGreeting is the error for a script that has exited before its first line of output. CRI-O reports a program
// that cannot start as a plain exit code, so only that line proves that there is a shell.
func NoGreeting(rc int, stderr string) error {
	exit := wording.Join(": ", fmt.Sprint("it exited with ", rc), strings.Join(strings.Fields(stderr), " "))
	return &NotStartedError{fmt.Errorf("%w that works (%s)", ErrNoShell, exit)}
}

// FirstBytes keeps the beginning of what is written to it.
type FirstBytes struct {
	Limit int
	Kept  []byte
}

// NewComplaint keeps as much of an output as a message can quote.
func NewComplaint() *FirstBytes { return &FirstBytes{Limit: 1000} }

func (f *FirstBytes) Write(data []byte) (int, error) {
	f.Kept = append(f.Kept, data[:min(len(data), f.Limit-len(f.Kept))]...)
	return len(data), nil
}

func (f *FirstBytes) String() string { return string(f.Kept) }
