package drain

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// record is the JSON in kube.AwaitedAnnotation, by which a repeated task awaits what the pods of an earlier one have
// left to wait for. It is a stored format: a later release must still read it.
type record struct {
	Version int `json:"version"`
	// Cordon is when the cordon's taint was added. A cordon that kubectl has lifted and set again has another time.
	Cordon string       `json:"cordon,omitempty"`
	Pods   []awaitedPod `json:"pods"`
}

const recordVersion = 1

// awaitedPod has a workload for wait_for_replacements, or else volumes for wait_for_volume_detach.
type awaitedPod struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Selector is the pod_selectors of the task that has evicted it.
	Selector string            `json:"selector,omitempty"`
	Workload *awaitedWorkload  `json:"workload,omitempty"`
	Volumes  map[string]string `json:"volumes,omitempty"` // by claim
}

type awaitedWorkload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Ready      int    `json:"ready"`
}

func awaitedPodOf(a *account) awaitedPod {
	return awaitedPod{Namespace: a.pod.Namespace, Name: a.pod.Name, UID: a.pod.UID}
}

func (p awaitedPod) key() string { return fmt.Sprint(p.UID, p.Workload != nil, p.Selector) }

// cordonTime returns "" until the node controller has added the taint.
func cordonTime(node *corev1.Node) string {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.UTC().Format(time.RFC3339)
		}
	}
	return ""
}

// recordOn returns the pods that are awaited under the node's present cordon.
func recordOn(node *corev1.Node) ([]awaitedPod, error) {
	text := node.Annotations[kube.AwaitedAnnotation]
	if text == "" || !node.Spec.Unschedulable {
		return nil, nil
	}
	var stored record
	if json.Unmarshal([]byte(text), &stored) != nil || stored.Version != recordVersion {
		return nil, fmt.Errorf("the annotation %s of node %s cannot be read; if a later release wrote it, use that one, and else remove it",
			kube.AwaitedAnnotation, node.Name)
	}
	if stored.Cordon != "" && stored.Cordon != cordonTime(node) {
		return nil, nil
	}
	return stored.Pods, nil
}

// covers reports whether this task waits for a recorded pod: it has the option, and selects at least the same pods.
func (r *run) covers(p awaitedPod) bool {
	hasOption := r.WaitForVolumeDetach
	if p.Workload != nil {
		hasOption = r.WaitForReplacements
	}
	return hasOption && (r.selector.Empty() || r.selector.String() == p.Selector)
}

// restoreAwaited takes over what earlier tasks have recorded. It follows the preparation of the follow-ups.
func (r *run) restoreAwaited(ctx context.Context) error {
	node, err := fetch(ctx, func() (*corev1.Node, error) { return r.API.Node(ctx, r.Name) })
	if err != nil {
		return r.unreadable(err)
	}
	pods, err := recordOn(node)
	if err != nil {
		return err
	}
	pods = pick.Where(pods, r.covers)
	for _, p := range pods {
		r.adopt(p)
	}
	for _, f := range r.followUps {
		if err := insist(ctx, func() error { return f.restore(ctx, pods) }); err != nil {
			return err
		}
	}
	return nil
}

// adopt books a pod that an earlier task has evicted, with as much of it as the follow-ups read.
func (l *ledger) adopt(p awaitedPod) {
	a := l.byUID[p.UID]
	if a == nil {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, UID: p.UID}}
		a = &account{pod: pod, verdict: evictedEarlier}
		l.accounts, l.byUID[p.UID] = append(l.accounts, a), a
	}
	if a.verdict != evictedEarlier {
		return
	}
	if w := p.Workload; w != nil {
		a.pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: w.APIVersion, Kind: w.Kind, Name: w.Name, Controller: new(true)}}
	}
	for claim := range p.Volumes {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		a.pod.Spec.Volumes = append(a.pod.Spec.Volumes, corev1.Volume{VolumeSource: source})
	}
}

// saveAwaited records what the follow-ups wait for, or with done that they wait for nothing any more. It comes before
// the first eviction, as a task can be killed at any time.
func (r *run) saveAwaited(ctx context.Context, done bool) {
	if len(r.followUps) == 0 {
		return
	}
	var own []awaitedPod
	for _, f := range r.followUps {
		own = append(own, f.awaited(pick.Where(r.accounts, (*account).isToGo))...)
	}
	err := insist(ctx, func() error {
		node, err := r.taintedNode(ctx)
		if err != nil {
			return err
		}
		text, err := r.mergeRecord(node, own, done)
		if err != nil || text == node.Annotations[kube.AwaitedAnnotation] {
			return nil //nolint:nilerr // a record that another release has written meanwhile stays
		}
		err = r.API.SetAwaited(ctx, node, text)
		if apierrors.IsConflict(err) { // that is no verdict, so it is tried again
			return fmt.Errorf("node %s keeps changing", r.Name)
		}
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		r.Warn(fmt.Sprintf("The annotation %s of node %s could not be updated, so a repeat of this task may not wait for the right "+
			"replacements and volumes: %v", kube.AwaitedAnnotation, r.Name, err))
	}
}

// taintedNode gives the node controller a moment to add the cordon's taint.
func (r *run) taintedNode(ctx context.Context) (*corev1.Node, error) {
	for deadline := time.Now().Add(time.Second); ; {
		node, err := r.API.Node(ctx, r.Name)
		if err != nil || !node.Spec.Unschedulable || cordonTime(node) != "" {
			return node, err
		}
		if time.Now().After(deadline) || !clock.Sleep(ctx, firstPause) {
			return node, nil
		}
	}
}

// mergeRecord keeps what other tasks await. It returns "" if nothing is left.
func (r *run) mergeRecord(node *corev1.Node, own []awaitedPod, done bool) (string, error) {
	stored, err := recordOn(node)
	if err != nil || !node.Spec.Unschedulable {
		return "", err
	}
	merged := map[string]awaitedPod{}
	for _, p := range stored {
		merged[p.key()] = p
	}
	for _, p := range own {
		p.Selector = r.selector.String()
		merged[p.key()] = p
	}
	if done {
		maps.DeleteFunc(merged, func(_ string, p awaitedPod) bool { return r.covers(p) && r.byUID[p.UID] != nil })
	}
	if len(merged) == 0 {
		return "", nil
	}
	pods := slices.SortedFunc(maps.Values(merged), func(a, b awaitedPod) int { return cmp.Compare(a.key(), b.key()) })
	text, err := json.Marshal(record{Version: recordVersion, Cordon: cordonTime(node), Pods: pods})
	return string(text), err
}
