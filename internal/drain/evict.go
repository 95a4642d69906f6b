package drain

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// news is what a goroutine has learnt. The loop calls it, and so alone touches the ledger.
type news func(now time.Time)

// loop is the time in which pods are removed.
type loop struct {
	*run
	inbox   chan news
	watched map[string]bool // the namespaces whose budgets are followed
}

// removePods asks for what is due side by side, then sleeps until there is news or a retry.
func (r *run) removePods(ctx context.Context, resourceVersion string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := loop{r, make(chan news), map[string]bool{}}
	r.abandon() // of an earlier loop
	if r.Wait {
		go l.followPods(ctx, resourceVersion)
	}
	go l.followCordon(ctx)
	r.showProgress(time.Now())
	refresh := time.Tick(300 * time.Millisecond) // explaining all pods at each event would cost too much
	for now := time.Now(); !r.settled(now); now = time.Now() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		ask, next := r.due(now)
		for _, a := range ask {
			l.begin(ctx, a)
		}
		var wake <-chan time.Time
		if !next.IsZero() {
			wake = time.After(next.Sub(now))
		}
		select {
		case book := <-l.inbox:
			book(time.Now())
			r.logDepartures()
		case <-refresh:
			r.showProgress(time.Now())
		case <-wake:
		case <-ctx.Done():
		}
	}
	return nil
}

// begin starts the request for one pod. What it needs of the ledger is read here, on the loop's goroutine.
func (l loop) begin(ctx context.Context, a *account) {
	pod, takingOver := a.pod, l.isTakingOver(a)
	remove := func() { l.ask(ctx, a, pod) }
	if l.maybeRestart(a) {
		remove = func() { l.restart(ctx, a, pod, takingOver) }
	}
	if a.slipped {
		go l.ifCordoned(ctx, a, remove)
	} else {
		go remove()
	}
}

// tell drops what comes after the end, so that the deadline's own error does not replace the last real refusal.
func (l loop) tell(ctx context.Context, n news) {
	if ctx.Err() != nil {
		return
	}
	select {
	case l.inbox <- n:
	case <-ctx.Done():
	}
}

func (l loop) ask(ctx context.Context, a *account, pod *corev1.Pod) {
	defer utilruntime.HandleCrash()
	request := l.API.Evict
	if l.DisableEviction {
		request = l.API.Delete
	}
	err := request(ctx, pod, l.grace())
	l.tell(ctx, func(now time.Time) {
		l.logAnswer(a, err)
		l.answered(a, err, now)
		if a.budget != "" && l.Wait && !l.watched[pod.Namespace] {
			l.watched[pod.Namespace] = true
			go l.followBudgets(ctx, pod.Namespace)
		}
	})
}

// restart judges the Deployment afresh, since the patch holds only for the version that was judged. Where a restart
// is not safe it evicts the pod, unless that is taking over from another.
func (l loop) restart(ctx context.Context, a *account, pod *corev1.Pod, takingOver bool) {
	defer utilruntime.HandleCrash()
	s, deployment, err := l.judgeSurge(ctx, pod)
	unclear := false
	switch {
	case err != nil || s.underway:
	case s.restarts():
		err = l.API.Restart(ctx, deployment, replacesAnnotation, string(pod.UID))
		s.restarted, unclear = true, isUnclear(err)
		l.Log.Info("asked to restart a Deployment", "deployment", s.deployment, "pod", name(pod), "refusal", err)
	case s.unsafe == unsettled && takingOver:
		err = errors.New("its last restart is still under way")
	default:
		l.tell(ctx, func(time.Time) { a.surge = s })
		l.ask(ctx, a, pod)
		return
	}
	l.tell(ctx, func(now time.Time) { l.surged(a, s, err, unclear, now) })
}
