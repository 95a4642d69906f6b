package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
)

const recordVersion = 1

// record is the JSON in kube.AwaitedAnnotation. By it a repeated drain waits for the replacements and volumes of pods
// that an earlier one has evicted. It is a stored format: a later release must still read it.
type record struct {
	Version int `json:"version"`
	// Cordon is when the cordon's taint was added. A cordon that kubectl has lifted and set again has another time.
	Cordon string        `json:"cordon,omitempty"`
	Pods   []RecordedPod `json:"pods"`
}

// RecordedPod is an entry of the stored record. It has either a workload or volumes.
type RecordedPod struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Selector is the label selector of the drain that has evicted the pod.
	Selector string            `json:"selector,omitempty"`
	Workload *RecordedWorkload `json:"workload,omitempty"`
	// Volumes has the names of the PersistentVolumes, by claim.
	Volumes map[string]string `json:"volumes,omitempty"`
}

// RecordedWorkload is a pod's workload, and how many ready pods it had before the eviction.
type RecordedWorkload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Ready      int    `json:"ready"`
}

// NewRecordedPod returns an entry that has neither a workload nor volumes yet.
func NewRecordedPod(pod *corev1.Pod) RecordedPod {
	return RecordedPod{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

// key identifies an entry, and gives its place in the record.
func (p RecordedPod) key() string { return fmt.Sprint(p.UID, p.Workload != nil, p.Selector) }

// CordonTime returns when the node was cordoned. It returns "" until the node controller has added the taint.
func CordonTime(node *corev1.Node) string {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable && taint.TimeAdded != nil {
			return taint.TimeAdded.UTC().Format(time.RFC3339)
		}
	}
	return ""
}

// decodeRecord returns the entries that were made under the node's present cordon.
func decodeRecord(node *corev1.Node) ([]RecordedPod, error) {
	text := node.Annotations[kube.AwaitedAnnotation]
	if text == "" || !node.Spec.Unschedulable {
		return nil, nil
	}
	var stored record
	if err := json.Unmarshal([]byte(text), &stored); err != nil || stored.Version != recordVersion {
		return nil, fmt.Errorf("the annotation %s of node %s cannot be read; "+
			"if a later release wrote it, use that one, and else remove it", kube.AwaitedAnnotation, node.Name)
	}
	if stored.Cordon != "" && stored.Cordon != CordonTime(node) {
		return nil, nil
	}
	return stored.Pods, nil
}

// RestoreRecord tracks the pods that earlier drains have recorded on the node, and that this one waits for too. It
// returns their entries.
func (t *Tracker) RestoreRecord(node *corev1.Node) ([]RecordedPod, error) {
	stored, err := decodeRecord(node)
	if err != nil {
		return nil, err
	}
	var restored []RecordedPod
	for _, entry := range stored {
		if t.waitsFor(entry) {
			t.restore(entry)
			restored = append(restored, entry)
		}
	}
	return restored, nil
}

// waitsFor reports whether this drain has the option for an entry, and selects at least the same pods.
func (t *Tracker) waitsFor(entry RecordedPod) bool {
	hasOption := t.options.WaitForVolumeDetach
	if entry.Workload != nil {
		hasOption = t.options.WaitForReplacements
	}
	return hasOption && (t.selector.Empty() || t.selector.String() == entry.Selector)
}

// restore rebuilds as much of an evicted pod as the follow-ups read.
func (t *Tracker) restore(entry RecordedPod) {
	p := t.byUID[entry.UID]
	if p == nil {
		metadata := metav1.ObjectMeta{Namespace: entry.Namespace, Name: entry.Name, UID: entry.UID}
		p = &podState{pod: &corev1.Pod{ObjectMeta: metadata}, action: FollowUpOnly}
		t.track(p)
	}
	if p.action != FollowUpOnly {
		return
	}
	if workload := entry.Workload; workload != nil {
		p.pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: workload.APIVersion, Kind: workload.Kind, Name: workload.Name, Controller: new(true)},
		}
	}
	for claim := range entry.Volumes {
		var volume corev1.Volume
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		p.pod.Spec.Volumes = append(p.pod.Spec.Volumes, volume)
	}
}

// MergeRecord returns the text of the node's record with this drain's own entries added, or with done, removed. It
// keeps what other drains wait for, and returns "" if nothing is left.
func (t *Tracker) MergeRecord(node *corev1.Node, own []RecordedPod, done bool) (string, error) {
	stored, err := decodeRecord(node)
	if err != nil || !node.Spec.Unschedulable {
		return "", err
	}
	entries := map[string]RecordedPod{}
	for _, entry := range stored {
		entries[entry.key()] = entry
	}
	for _, entry := range own {
		entry.Selector = t.selector.String()
		entries[entry.key()] = entry
	}
	merged := record{Version: recordVersion, Cordon: CordonTime(node)}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[key]
		isSettled := done && t.waitsFor(entry) && t.byUID[entry.UID] != nil
		if !isSettled {
			merged.Pods = append(merged.Pods, entry)
		}
	}
	if len(merged.Pods) == 0 {
		return "", nil
	}
	text, err := json.Marshal(merged)
	return string(text), err
}
