package shell

import "fmt"

// LeftoverWarning names what could not be removed from a container.
type LeftoverWarning struct {
	What  string
	Cause error
}

func (w *LeftoverWarning) Error() string {
	return fmt.Sprintf("%s may be left in the container, which could not be cleaned up: %v", w.What, w.Cause)
}

func (w *LeftoverWarning) Unwrap() error { return w.Cause }
