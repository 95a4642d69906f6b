package state

import (
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Tracker follows the pods of one node by UID. It is not safe for concurrent use.
type Tracker struct {
	options  Options
	selector labels.Selector
	jitter   *rand.Rand

	startedAt time.Time

	pods  []*podState // in the order in which they were first seen
	byUID map[types.UID]*podState

	// lastEventAt has the last event that may have opened a budget, by namespace and by the budget's namespace/name.
	lastEventAt map[string]time.Time
	outage      Outage
	followUps   Reasons // what is still to come for pods that have gone
	lastReadErr error   // why the last read of the cluster failed

	cordonLifted bool
	failed       *podState // the first pod whose removal was refused for good
}

// NewTracker begins with the first list of the node's pods. It tracks only those that match selector.
// now also seeds the jitter of retries, so the same events always lead to the same decisions.
func NewTracker(pods []corev1.Pod, selector labels.Selector, options Options, now time.Time) *Tracker {
	options.MaxDelay = max(options.MaxDelay, MinDelay)
	t := &Tracker{
		options:     options,
		selector:    selector,
		jitter:      rand.New(rand.NewPCG(uint64(now.UnixNano()), 0)),
		startedAt:   now,
		byUID:       map[types.UID]*podState{},
		lastEventAt: map[string]time.Time{},
	}
	for i := range pods {
		if pod := &pods[i]; t.isNew(pod) {
			t.update(t.add(pod), pod, now)
		}
	}
	return t
}

// Options returns the options in effect.
func (t *Tracker) Options() Options { return t.options }

// OnPodsListed takes a list of all the pods that are on the node.
func (t *Tracker) OnPodsListed(pods []corev1.Pod, now time.Time) {
	t.lastReadErr = nil
	listed := map[types.UID]bool{}
	for i := range pods {
		pod := &pods[i]
		listed[pod.UID] = true
		if p := t.byUID[pod.UID]; p != nil {
			t.update(p, pod, now)
		}
	}
	for _, p := range t.pods {
		if !listed[p.pod.UID] {
			t.markGone(p, now)
		}
	}
	// New pods come last, as their action depends on which pods have left.
	for i := range pods {
		if pod := &pods[i]; t.isNew(pod) {
			t.OnPodSeen(pod, now)
		}
	}
}

// OnPodSeen takes a pod that is on the node.
func (t *Tracker) OnPodSeen(pod *corev1.Pod, now time.Time) {
	if t.isNew(pod) {
		t.addArrival(pod)
	}
	if p := t.byUID[pod.UID]; p != nil {
		t.update(p, pod, now)
	}
}

// OnPodDeleted takes a watch's event that a pod no longer exists. Only this event or a list proves that, as a proxy
// too can answer a request with 404.
func (t *Tracker) OnPodDeleted(pod *corev1.Pod, now time.Time) {
	t.OnPodSeen(pod, now)
	if p := t.byUID[pod.UID]; p != nil {
		t.markGone(p, now)
	}
}

// OnFollowUpsChecked takes what is still to come for the pods of ToFollowUp.
func (t *Tracker) OnFollowUpsChecked(pending Reasons) { t.followUps = pending }

// OnReadFailed takes the error of a read. The next list that succeeds clears it.
func (t *Tracker) OnReadFailed(err error) { t.lastReadErr = err }

// OnCordonLifted takes the finding that the node is schedulable again.
func (t *Tracker) OnCordonLifted() { t.cordonLifted = true }

// isNew reports whether a pod is to be tracked, and is not yet.
func (t *Tracker) isNew(pod *corev1.Pod) bool {
	return t.byUID[pod.UID] == nil && t.selector.Matches(labels.Set(pod.Labels))
}

func (t *Tracker) add(pod *corev1.Pod) *podState {
	p := &podState{
		pod:              pod,
		action:           Classify(pod, t.options),
		successorMayLand: WillBeReplaced(pod) && bypassesCordon(pod),
	}
	if pod.UID == t.options.OwnPod && p.action.mustLeave() {
		p.action = IgnoreOwn
	}
	if p.action.mustLeave() && t.hasComeFromOtherNode(pod) {
		p.action = IgnoreReturned
	}
	t.track(p)
	return p
}

func (t *Tracker) track(p *podState) {
	t.pods = append(t.pods, p)
	t.byUID[p.pod.UID] = p
}

func (t *Tracker) update(p *podState, pod *corev1.Pod, now time.Time) {
	p.pod = pod
	if p.action.BlocksDrain() {
		// A pod that has finished since it was last seen no longer blocks.
		p.action = Classify(pod, t.options)
	}
	if pod.DeletionTimestamp != nil && !p.isLeaving() {
		p.terminatingAt = now
	}
}

func (t *Tracker) markGone(p *podState, now time.Time) {
	if p.isGone() {
		return
	}
	p.goneAt = now
	if !p.isLeaving() {
		p.terminatingAt = now
	}
	t.lastEventAt[p.pod.Namespace] = now
}

// TakeGone returns the pods to remove that have gone since the last call.
func (t *Tracker) TakeGone() []*corev1.Pod {
	var gone []*corev1.Pod
	for _, p := range t.pods {
		if p.action == Remove && p.isGone() && !p.goneReported {
			p.goneReported = true
			gone = append(gone, p.pod)
		}
	}
	return gone
}

// IsCordonLifted reports whether the node was found schedulable during the drain.
func (t *Tracker) IsCordonLifted() bool { return t.cordonLifted }

// HasFailed reports whether the drain can no longer succeed: the cordon was lifted, or a removal was refused for good.
func (t *Tracker) HasFailed() bool { return t.cordonLifted || t.failed != nil }

// IsEvictionOver reports whether there is nothing left to send or to watch for.
func (t *Tracker) IsEvictionOver(now time.Time) bool {
	switch {
	case t.cordonLifted:
		return true
	case t.failed != nil:
		// Each pod still gets one request, so that one refusal does not spare the others by chance.
		return t.inFlight() == 0 && len(t.queue(now)) == 0
	default:
		return !t.AwaitsPods(now) && !t.expectsSuccessor(now)
	}
}

// AwaitsPods reports whether any pod is yet to be removed.
func (t *Tracker) AwaitsPods(now time.Time) bool {
	return slices.ContainsFunc(t.pods, func(p *podState) bool { return t.isAwaited(p, now) })
}

// HasTouchedPods reports whether this drain has, or may have, begun the removal of a pod.
func (t *Tracker) HasTouchedPods() bool {
	return slices.ContainsFunc(t.pods, func(p *podState) bool {
		// The retry of a refused request is taken to be refused too, unless the pod has begun to leave.
		maySucceed := p.request.inFlight && (p.request.refusal == nil || p.isLeaving())
		return maySucceed || p.request.mayHaveSucceeded() || p.surge.Restarted
	})
}
