package drain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/state"
)

// list returns a tracker for the selected pods of the node, and the version from which to watch them.
func (n Node) list(ctx context.Context, options Options) (tracker *state.Tracker, resourceVersion string, err error) {
	n.OnProgress(Progress{Node: n.Name, Phase: Preparing})
	pods, err := retryGet(ctx, func() (*corev1.PodList, error) { return n.API.PodsOn(ctx, n.Name, options.Selector) })
	if err != nil {
		return nil, "", n.listError(err)
	}
	// The tracker needs the selector for the pods that come later.
	selector, err := labels.Parse(options.Selector)
	if err != nil {
		return nil, "", n.listError(err)
	}
	now := time.Now()
	tracker = state.NewTracker(pods.Items, selector, options.Options, now)
	n.Log.Info("planned", "node", n.Name, "pods", tracker.Len(),
		"to_remove", len(tracker.ToRemove()), "blocking", len(tracker.Blocking(now)))
	return tracker, pods.ResourceVersion, nil
}

// warnIfBusy is for a selector that matches nothing. A typo in it would leave a full node, and the drain would succeed.
func (n Node) warnIfBusy(ctx context.Context, selector string) {
	pods, err := n.listAll(ctx)
	if err != nil {
		n.Log.Warn("the other pods could not be listed", "error", err)
		return
	}
	if removable := countRemovable(pods.Items); removable > 0 {
		n.Warn(&NoMatchWarning{Nodes: []string{n.Name}, Selector: selector, Pods: removable})
	}
}

// countRemovable counts the pods that some drain would remove.
func countRemovable(pods []corev1.Pod) int {
	removeAll := state.Options{Force: true, IgnoreDaemonSets: true, DeleteEmptyDirData: true}
	removable := 0
	for i := range pods {
		if state.Classify(&pods[i], removeAll) == state.Remove {
			removable++
		}
	}
	return removable
}

// listAll lists the node's pods without the label selector, under which a relabelled pod would look deleted.
func (n Node) listAll(ctx context.Context) (*corev1.PodList, error) {
	pods, err := n.API.PodsOn(ctx, n.Name, "")
	if err != nil {
		return nil, n.listError(err)
	}
	return pods, nil
}

// refreshPods brings the tracker up to date while no watch runs. It returns the version from which to watch.
func (n Node) refreshPods(ctx context.Context, tracker *state.Tracker) (resourceVersion string, err error) {
	pods, err := n.listAll(ctx)
	if err != nil {
		tracker.OnReadFailed(err)
		return "", err
	}
	tracker.OnPodsListed(pods.Items, time.Now())
	n.logGonePods(tracker)
	return pods.ResourceVersion, nil
}

func (n Node) logGonePods(tracker *state.Tracker) {
	for _, pod := range tracker.TakeGone() {
		n.Log.Info("pod gone", "pod", state.NameOf(pod).String(), "uid", pod.UID)
	}
}
