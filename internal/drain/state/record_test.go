package state

import (
	"encoding/json"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

func nodeWithRecord(text string) *corev1.Node {
	node := fake.Node("node")
	node.Annotations = map[string]string{kube.AwaitedAnnotation: text}
	node.Spec.Unschedulable = true
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: &metav1.Time{Time: fake.Epoch}}}
	return node
}

// The drain waits only for volumes, so it must remove those entries, and keep the others for another drain.
func FuzzRecord(f *testing.F) {
	f.Add(fake.RecordVersion1)
	f.Add(`{"version":1,"pods":[null,{"uid":"a","workload":{}},{"uid":"b","workload":{"ready":-1},"volumes":{"":""}}]}`)
	f.Add(`{"version":2,"pods":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		node := nodeWithRecord(text)
		tracker := NewTracker(nil, labels.Everything(), Options{WaitForVolumeDetach: true}, fake.Epoch)
		_, restoreErr := tracker.RestoreRecord(node)
		merged, mergeErr := tracker.MergeRecord(node, nil, true)
		var stored record
		isReadable := text == "" || (json.Unmarshal([]byte(text), &stored) == nil && stored.Version == 1)
		if isReadable != (restoreErr == nil) || isReadable != (mergeErr == nil) {
			t.Fatalf("%s: got %v and %v", text, restoreErr, mergeErr)
		}
		before, _ := decodeRecord(node)
		after, err := decodeRecord(nodeWithRecord(merged))
		for _, entry := range before {
			isKept := slices.ContainsFunc(after, func(kept RecordedPod) bool {
				isSameSort := (kept.Workload == nil) == (entry.Workload == nil)
				return isSameSort && kept.UID == entry.UID && kept.Selector == entry.Selector
			})
			if err != nil || isKept != (entry.Workload != nil) {
				t.Errorf("%s has become %s; the error is %v", text, merged, err)
			}
		}
	})
}
