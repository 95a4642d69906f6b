package drain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

type answer struct {
	account *account
	err     error
}

// sighting is news of the node's pods, or of why there is none.
type sighting struct {
	isGone func(types.UID) bool
	err    error
}

// removePods asks for what is due side by side, then sleeps until an answer, a sighting or a retry.
func (n Node) removePods(ctx context.Context, books *ledger, resourceVersion string, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer, len(books.accounts))
	sightings := make(chan sighting)
	if o.Wait {
		go n.follow(ctx, resourceVersion, books.maxPause, sightings)
	}
	var blind error
	for !books.settled() {
		if ctx.Err() != nil {
			return books.unfinished(n.Name, context.Cause(ctx), blind)
		}
		ask, next := books.due(time.Now())
		for _, a := range ask {
			go n.ask(ctx, a, o, answers)
		}
		var retry <-chan time.Time
		if !next.IsZero() {
			retry = time.After(time.Until(next))
		}
		select {
		case a := <-answers:
			books.answered(a.account, a.err, time.Now())
		case s := <-sightings:
			if blind = s.err; blind == nil {
				books.observe(s.isGone)
			}
		case <-retry:
		case <-ctx.Done():
		}
	}
	return books.failure
}

func (n Node) ask(ctx context.Context, a *account, o Options, answers chan<- answer) {
	defer utilruntime.HandleCrash()
	request := n.API.Evict
	if o.DisableEviction {
		request = n.API.Delete
	}
	err := request(ctx, a.pod, o.grace())
	n.Log.Info("asked to remove a pod", "pod", name(a.pod), "uid", a.pod.UID, "refusal", err)
	if ctx.Err() == nil { // the deadline's own error must not replace the last real refusal
		answers <- answer{a, err}
	}
}

// follow watches, and lists whenever a watch ends; for a role without watch, that makes it poll. It uses no
// label selector, under which a relabelled pod would look deleted.
func (n Node) follow(ctx context.Context, resourceVersion string, maxPause time.Duration, sightings chan<- sighting) {
	defer utilruntime.HandleCrash()
	report := func(s sighting) {
		select {
		case sightings <- s:
		case <-ctx.Done():
		}
	}
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		paused := time.After(pause)
		err := n.API.WatchPodsOn(ctx, n.Name, resourceVersion, func(event watch.EventType, pod *corev1.Pod) {
			if event == watch.Deleted {
				report(sighting{isGone: func(uid types.UID) bool { return uid == pod.UID }})
			}
		})
		select {
		case <-paused:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		n.Log.Debug("the watch ended; listing", "error", err)
		list, err := n.API.PodsOn(ctx, n.Name, "")
		if err != nil {
			report(sighting{err: err})
			continue
		}
		resourceVersion = list.ResourceVersion
		present := map[types.UID]bool{}
		for _, pod := range list.Items {
			present[pod.UID] = true
		}
		report(sighting{isGone: func(uid types.UID) bool { return !present[uid] }})
	}
}
