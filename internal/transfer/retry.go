package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/progress"
	"ferry.kube/internal/stream"
)

// retryPolicy bounds a copy's attempts.
type retryPolicy struct {
	reconnectWithin time.Duration // shorter than the time for which container.sh keeps the stages
	fruitless       int           // cuts in a row after which no more has been achieved
	reads           int           // plans for a source or destination that changes
	stamps          filestamp.Rules
}

var standardRetries = retryPolicy{reconnectWithin: time.Minute, fruitless: 4, reads: 3, stamps: filestamp.Standard}

func isCut(err error) bool { return errors.As(err, new(*cutError)) }

// unreachableError is a cut after which no new stream could be had.
type unreachableError struct{ cut, cause error }

func (e *unreachableError) Error() string {
	return fmt.Sprintf("%v; the copy could not be resumed: %v", e.cut, e.cause)
}

// run makes the attempts, cleans up, and words a failure.
func (j *job) run(ctx context.Context) (Outcome, error) {
	j.meter = progress.Start(j.log, "starting a shell in the container, or in its helper")
	defer j.meter.Stop()
	err := j.persist(ctx)
	j.meter.Say("cleaning up")
	moved := func() (bool, error) { return false, nil }
	if err == nil && !j.CheckMode {
		moved = j.dest.moved() // an upload's question goes with the request to quit
	}
	var unswept error
	if lost, ok := errors.AsType[*unreachableError](err); ok && ctx.Err() == nil {
		if unswept = lost.cause; errors.Is(unswept, errCompleted) && j.lastOrder {
			// An init container that waits for a file exits as soon as it appears, and takes the stream with it.
			// Its clean exit vouches for one rename, but not for others that it may have cut short.
			j.warn("the container exited cleanly as the copy was put in place, so that last step went unconfirmed")
			err = nil
		}
	} else if unswept = j.remote.close(ctx, err != nil); err == nil {
		j.leftovers = nil
	}
	if unswept != nil {
		if left := j.remote.leftovers(err != nil || len(j.leftovers) > 0, unswept); left != "" {
			j.warn(left)
		}
	}
	// A container may exit at the copy's arrival, and not answer. Then the look before the commit must do.
	if hasMoved, _ := moved(); hasMoved {
		err = errMoved(j.at.base)
	}
	if err != nil {
		return Outcome{Changed: j.changed}, j.explain(err)
	}
	j.conclude()
	j.outcome.Changed = j.changed
	return j.outcome, nil
}

// progress only ever moves one way. What an attempt has staged shows in the next.
func (j *job) progress() [3]int64 {
	return [3]int64{j.mostStaged, int64(j.fewestSteps), int64(len(j.comparer.sources) + len(j.comparer.copies))}
}

func (j *job) persist(ctx context.Context) error {
	err := j.remote.connect(ctx)
	if err == nil {
		err = j.attempt(ctx)
	} else if !errors.Is(err, stream.ErrBroken) { // it is no accident
		return err
	}
	var before [3]int64
	for fruitless, reads := 0, 1; err != nil && ctx.Err() == nil; err = j.attempt(ctx) {
		changed, hasChanged := errors.AsType[changedError](err)
		hasChanged = hasChanged || errors.As(err, new(destinationChangedError))
		switch {
		case hasChanged && reads < j.retry.reads:
			reads, j.comparer = reads+1, newComparer()
			j.ordered = j.ordered && j.changed // else the next plan alone tells what the task does
			for _, name := range changed {
				j.spoiled[name] = true
			}
		case hasChanged || !isCut(err):
			return err
		case j.progress() != before:
			fruitless, before = 0, j.progress()
		default:
			if fruitless++; fruitless == j.retry.fruitless {
				return fmt.Errorf("%w; gave up, as the last %d attempts got no further", err, fruitless)
			}
		}
		j.log.Warn("trying again", "cause", err)
		j.meter.Say("reconnecting, as " + err.Error())
		if cause := j.remote.reconnect(ctx, j.retry.reconnectWithin); cause != nil {
			return &unreachableError{err, cause}
		}
	}
	return err
}

// explain adds where a failure happened, what it has left, and the way out.
func (j *job) explain(err error) error {
	failure, inContainer := errors.AsType[*ContainerError](err)
	if inContainer && j.remote.lens != nil {
		failure.text = strings.ReplaceAll(failure.text, j.remote.lens.root(), "")
	}
	if inContainer && failure.status == noSuchProgram {
		err = fmt.Errorf("%w; a copy needs the basic file utilities in the container, or else helper_image", err)
	}
	if readOnly, ok := errors.AsType[*ReadOnlyError](err); ok && j.policy.upload && j.Volume != nil {
		readOnly.volume = j.Volume(readOnly.mountPoint)
	}
	if j.at == nil {
		return err
	}
	// Programs and os.Root name paths relative to the base.
	switch root := shorten(beneath(j.at.base, j.at.name)); {
	case inContainer && j.policy.upload:
		err = fmt.Errorf("copying to %s, in %s: %w", root, j.at.base, err)
	case errors.As(err, new(*fs.PathError)) && !j.policy.upload:
		err = fmt.Errorf("copying to %s, in the local directory %s: %w", root, j.at.base, err)
	}
	lost, unreachable := errors.AsType[*unreachableError](err)
	switch {
	case j.torn != "":
		return fmt.Errorf("%s had to be written in place, and may now be incomplete: %w", j.torn, err)
	case !j.ordered || !j.policy.upload || !unreachable && !isCut(err):
		return err
	case unreachable && errors.Is(lost.cause, errCompleted):
		return fmt.Errorf("the container exited while the copy was being put in place in %s, so some of it may be missing; "+
			"have it wait for a file that a later task copies", j.at.base)
	default:
		return fmt.Errorf("%w. The copy had arrived and was being put in place, so each file in %s is the old or the new one; run the task again",
			err, j.at.base)
	}
}
