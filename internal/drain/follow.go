package drain

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/retry"
)

// followPods watches, and lists whenever a watch ends; for a role without watch, that makes it poll. It uses no
// label selector, under which a relabelled pod would look deleted.
func (l loop) followPods(ctx context.Context, resourceVersion string) {
	defer utilruntime.HandleCrash()
	var last []corev1.Pod
	var ended error
	for changedAt := time.Now(); ; {
		listAt := time.Now().Add(pace(time.Since(changedAt), l.longestPause()))
		if !apierrors.IsForbidden(ended) {
			ended = l.API.WatchPodsOn(ctx, l.Name, resourceVersion, func(event watch.EventType, pod *corev1.Pod) {
				l.tell(ctx, func(now time.Time) {
					if l.saw(pod, now); event == watch.Deleted {
						l.lost(pod.UID, now)
					}
				})
			})
			l.Log.Debug("the watch of the pods ended", "error", ended)
		}
		if !clock.Sleep(ctx, time.Until(listAt)) {
			return
		}
		list, err := l.API.PodsOn(ctx, l.Name, "")
		l.tell(ctx, func(now time.Time) { l.bookList(list, err, now) })
		if err != nil {
			clock.Sleep(ctx, retry.Pause(firstPause, err))
			continue
		}
		if !slices.EqualFunc(last, list.Items, func(a, b corev1.Pod) bool { return a.ResourceVersion == b.ResourceVersion }) {
			changedAt = time.Now()
		}
		last, resourceVersion = list.Items, list.ResourceVersion
	}
}

func (r *run) bookList(list *corev1.PodList, err error, now time.Time) {
	if r.blind = nil; err != nil {
		r.blind = r.unlisted(err)
	} else {
		r.listed(list.Items, now)
	}
}

// relist serves where no watch runs. It returns the version from which to watch, unless it leaves the run blind.
func (r *run) relist(ctx context.Context) (resourceVersion string) {
	list, err := r.API.PodsOn(ctx, r.Name, "")
	if r.bookList(list, err, time.Now()); err != nil {
		return ""
	}
	r.logDepartures()
	return list.ResourceVersion
}

// followBudgets only speeds retries up, so it ends quietly where budgets may not be watched.
func (l loop) followBudgets(ctx context.Context, namespace string) {
	defer utilruntime.HandleCrash()
	for {
		again := time.Now().Add(l.longestPause())
		err := l.API.WatchBudgets(ctx, namespace, func(event watch.EventType, budget *policyv1.PodDisruptionBudget) {
			if event == watch.Deleted || budget.Status.DisruptionsAllowed > 0 {
				l.tell(ctx, func(now time.Time) { l.budgetOpened(namespace+"/"+budget.Name, now) })
			}
		})
		l.Log.Debug("the watch of the budgets ended", "namespace", namespace, "error", err)
		if apierrors.IsForbidden(err) || !clock.Sleep(ctx, max(time.Until(again), retry.After(err))) {
			return
		}
	}
}
