package drain

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// statusInterval is how often the eviction loop reports its status. To explain all pods at each event would cost
// too much.
const statusInterval = 300 * time.Millisecond

// event passes what a goroutine has learnt to the tracker. The eviction loop calls it, so only that loop's goroutine
// touches the tracker.
type event func(tracker *state.Tracker, now time.Time)

// evictor has what the goroutines of one eviction loop share.
type evictor struct {
	node    Node
	options state.Options
	events  chan event
	// watchedNamespaces are those whose budgets are watched. Only events touch it.
	watchedNamespaces map[string]bool
}

// evict sends the requests that are due, in parallel, and then sleeps until there is an event or a retry. It returns
// when the tracker has nothing left to send or watch for. Its only error is the end of ctx.
func (n Node) evict(ctx context.Context, tracker *state.Tracker, resourceVersion string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &evictor{node: n, options: tracker.Options(), events: make(chan event), watchedNamespaces: map[string]bool{}}

	// An earlier loop may have ended while requests were in flight.
	tracker.OnRequestsAbandoned()
	if e.options.Wait {
		go e.watchPods(ctx, resourceVersion)
	}
	go e.pollCordon(ctx)

	n.reportStatus(tracker)
	statusDue := time.Tick(statusInterval)
	for now := time.Now(); !tracker.IsEvictionOver(now); now = time.Now() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		requests, wakeAt := tracker.TakeDue(now)
		for _, request := range requests {
			go e.send(ctx, request)
		}
		var wake <-chan time.Time
		if !wakeAt.IsZero() {
			wake = time.After(wakeAt.Sub(now))
		}
		select {
		case apply := <-e.events:
			apply(tracker, time.Now())
			n.logGonePods(tracker)
		case <-statusDue:
			n.reportStatus(tracker)
		case <-wake:
		case <-ctx.Done():
		}
	}
	return nil
}

// post hands an event to the loop. It drops one that comes after ctx has ended, so that the timeout's own error does
// not replace the last real refusal.
func (e *evictor) post(ctx context.Context, apply event) {
	if ctx.Err() != nil {
		return
	}
	select {
	case e.events <- apply:
	case <-ctx.Done():
	}
}

// send carries out one request, and posts its result.
func (e *evictor) send(ctx context.Context, request state.Request) {
	defer utilruntime.HandleCrash()
	if request.CheckCordon {
		// If the cordon was lifted, to evict this pod would only bring the next.
		if err := e.node.checkCordon(ctx); err != nil {
			e.post(ctx, func(tracker *state.Tracker, now time.Time) {
				tracker.OnCordonCheckFailed(request.Pod.UID, err, now)
			})
			return
		}
	}
	if request.TrySurge {
		e.restartOrRemove(ctx, request)
	} else {
		e.remove(ctx, request)
	}
}

// remove evicts or deletes a pod.
func (e *evictor) remove(ctx context.Context, request state.Request) {
	pod := request.Pod
	remove := e.node.API.Evict
	if request.Delete {
		remove = e.node.API.Delete
	}
	err := remove(ctx, pod, e.options.GracePeriodSeconds)
	e.post(ctx, func(tracker *state.Tracker, now time.Time) {
		e.logResponse(pod, err, tracker.LastRefusal(pod.UID))
		tracker.OnResponse(pod.UID, err, now)
		if e.options.Wait && state.IsBudgetRefusal(err) && !e.watchedNamespaces[pod.Namespace] {
			e.watchedNamespaces[pod.Namespace] = true
			go e.watchBudgets(ctx, pod.Namespace)
		}
	})
}

// logResponse logs a repeated refusal at a lower level. A budget may refuse hundreds of times, which the progress
// sums up.
func (e *evictor) logResponse(pod *corev1.Pod, refusal, previous error) {
	level := hclog.Info
	if refusal != nil && previous != nil && refusal.Error() == previous.Error() {
		level = hclog.Debug
	}
	name := state.NameOf(pod).String()
	e.node.Log.Log(level, "asked to remove a pod", "pod", name, "uid", pod.UID, "refusal", refusal)
}

// restartOrRemove restarts a pod's Deployment if that is safe, and otherwise removes the pod. It evaluates the
// Deployment afresh, since the patch holds only for the version that was evaluated.
func (e *evictor) restartOrRemove(ctx context.Context, request state.Request) {
	pod := request.Pod
	surge, deployment, err := e.node.evaluateSurge(ctx, pod)
	switch {
	case err != nil:
		e.postRestartFailed(ctx, pod, &state.RestartError{Err: err})
	case surge.FoundRestarted:
		e.postRestarted(ctx, pod, surge)
	case surge.CanRestart():
		e.restart(ctx, pod, deployment, surge)
	case surge.MustWait(request):
		e.postRestartFailed(ctx, pod, &state.RestartError{Err: errors.New("its last restart is still under way")})
	default:
		e.post(ctx, func(tracker *state.Tracker, _ time.Time) { tracker.OnSurgeEvaluated(pod.UID, surge) })
		e.remove(ctx, request)
	}
}

func (e *evictor) restart(ctx context.Context, pod *corev1.Pod, deployment *kube.Workload, surge state.Surge) {
	err := e.node.API.Restart(ctx, deployment, state.ReplacesAnnotation, string(pod.UID))
	name := state.NameOf(pod).String()
	e.node.Log.Info("asked to restart a Deployment", "deployment", surge.Deployment, "pod", name, "refusal", err)
	if err != nil {
		e.postRestartFailed(ctx, pod, &state.RestartError{Err: err, Ambiguous: state.IsAmbiguous(err)})
		return
	}
	surge.Restarted = true
	e.postRestarted(ctx, pod, surge)
}

func (e *evictor) postRestarted(ctx context.Context, pod *corev1.Pod, surge state.Surge) {
	e.post(ctx, func(tracker *state.Tracker, _ time.Time) { tracker.OnRestarted(pod.UID, surge) })
}

func (e *evictor) postRestartFailed(ctx context.Context, pod *corev1.Pod, err *state.RestartError) {
	e.post(ctx, func(tracker *state.Tracker, now time.Time) { tracker.OnRestartFailed(pod.UID, err, now) })
}
