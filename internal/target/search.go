package target

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/progress"
	"ferry.kube/internal/retry"
	"ferry.kube/internal/wording"
)

const (
	// Polling needs no right to watch, and sees a workload and its pods alike.
	firstPause, longestPause = 100 * time.Millisecond, time.Second
	// secondThoughts is the time that a controller has to add a pod beside those that are of no use.
	secondThoughts = 3 * time.Second
)

var errWaitOver = errors.New("wait_timeout has expired")

func (f Finder) search(ctx context.Context, ref reference) ([]Container, error) {
	if !f.Wait {
		s, err := retry.Get(ctx, kube.IsUnavailable, func() (sighting, error) { return f.look(ctx, ref) })
		if err != nil {
			return nil, err
		}
		return f.conclude(f.choose(s), "")
	}
	ctx, cancel := clock.Within(ctx, f.WaitTimeout, errWaitOver)
	defer cancel()
	c, err := f.await(ctx, ref)
	switch {
	case errors.Is(err, errWaitOver):
		return f.conclude(c, fmt.Sprintf("timed out waiting after %d s (option wait_timeout)", f.WaitTimeout))
	case err != nil:
		return nil, err
	default:
		return f.conclude(c, "gave up waiting")
	}
}

// await returns the latest choice, also with an error.
func (f Finder) await(ctx context.Context, ref reference) (choice, error) {
	c := choice{absence: errors.New("the API server has not answered")}
	subject := f.Subject()
	meter := progress.Start(f.Log, c.awaited(subject))
	defer meter.Stop()
	reached, began, lastHope := false, time.Now(), time.Now()
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		s, err := f.look(ctx, ref)
		_, answered := kube.StatusOf(err)
		// A wrong address or certificate is not worth waiting for, but an API server that restarts is.
		reached = reached || answered || err == nil
		mayBeRestarting := kube.IsUnavailable(err) && time.Since(began) < retry.Limit
		switch {
		case ctx.Err() != nil:
			return c, context.Cause(ctx)
		case err == nil:
			c = f.choose(s)
		case apierrors.IsNotFound(err):
			c = choice{absence: err}
		case (!reached && !mayBeRestarting) || isFinal(err):
			return c, err
		case c.candidates == nil:
			c = choice{absence: err}
		}
		if c.outlook == pending {
			lastHope = time.Now()
		} else if c.outlook == settled || ref.kind == podKind || time.Since(lastHope) >= secondThoughts {
			return c, nil
		}
		meter.Say(c.awaited(subject))
		if !clock.Sleep(ctx, retry.Pause(pause, err)) {
			return c, context.Cause(ctx)
		}
	}
}

// isFinal reports whether another look would fail too. Unlike a drain, a wait for pods sits out a 501.
func isFinal(err error) bool {
	status, _ := kube.StatusOf(err)
	_, noSelector := errors.AsType[noSelectorError](err)
	return noSelector || (!kube.MayPass(err) && status.Code != http.StatusNotImplemented)
}

// conclude words a choice. ending says how a wait has ended, if there was one.
func (f Finder) conclude(c choice, ending string) ([]Container, error) {
	if c.absence != nil {
		return nil, errors.New(wording.Join(": ", ending, c.absence.Error()))
	}
	if c.wanted > 0 {
		shortfall := fmt.Sprintf("%s should have %d pods, but the task found only %d", f.Subject(), c.wanted, len(c.candidates))
		// No pod would fail for it, and the task must not pass for one that reached them all.
		if ending != "" && c.outlook == pending && !slices.ContainsFunc(c.candidates, func(c candidate) bool { return c.problem != nil }) {
			return nil, errors.New(wording.Join(": ", ending, shortfall))
		}
		f.Warn(shortfall)
	}
	containers := make([]Container, len(c.candidates))
	for i, chosen := range c.candidates {
		containers[i] = Container{Namespace: f.Namespace, Pod: chosen.pod.Name, Name: chosen.container, Problem: chosen.problem, pods: f.API, pod: chosen.pod}
		if ending != "" && chosen.obstacle != "" {
			containers[i].Problem = fmt.Errorf("%s: container %s has not started: %s", ending, chosen.container, chosen.obstacle)
		}
		f.Log.Info("pod chosen", "pod", chosen.pod.Name, "container", chosen.container, "problem", containers[i].Problem)
	}
	return containers, nil
}
