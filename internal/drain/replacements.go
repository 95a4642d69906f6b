package drain

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// replacementWait is the followUp of WaitForReplacements. It counts pods, which works for any controller and needs no
// further permission. A workload that can be read also narrows the list, and tells when fewer pods are wanted.
type replacementWait struct {
	api       API
	options   state.Options
	mostReady *mostReady
	// before has each workload as it was before the first eviction.
	before map[state.WorkloadRef]state.Replicas
	// recovered has the workloads that have had all their pods again.
	recovered map[state.WorkloadRef]bool
}

func newReplacementWait(api API, options state.Options, ready *mostReady) *replacementWait {
	return &replacementWait{api: api, options: options, mostReady: ready, recovered: map[state.WorkloadRef]bool{}}
}

func (w *replacementWait) prepare(ctx context.Context, pods []*corev1.Pod) error {
	var workloads []state.WorkloadRef
	for _, pod := range pods {
		if w.options.AwaitsReplacement(pod) {
			workloads = append(workloads, state.WorkloadOf(pod))
		}
	}
	before, err := w.countReplicas(ctx, workloads)
	if err != nil {
		return err
	}
	// A drain that repeats one that timed out finds pods terminating. They count as ready, but only if the workload
	// can be read: its replicas keep a pod whose replacement is already ready from counting twice.
	for _, pod := range pods {
		workload := state.WorkloadOf(pod)
		replicas := before[workload]
		wasReady := kube.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
		if replicas.Object != nil && pod.DeletionTimestamp != nil && wasReady {
			replicas.Ready++
			before[workload] = replicas
		}
	}
	for workload, replicas := range before {
		replicas.Ready = w.mostReady.raise(workload, replicas.Ready)
		before[workload] = replicas
	}
	w.before = before
	return nil
}

// restore holds each workload to the most ready pods that a drain has found under this cordon.
func (w *replacementWait) restore(ctx context.Context, entries []state.RecordedPod) error {
	var workloads []state.WorkloadRef
	recordedReady := map[state.WorkloadRef]int{}
	for _, entry := range entries {
		recorded := entry.Workload
		if recorded == nil {
			continue
		}
		workload := state.WorkloadRef{
			APIVersion: recorded.APIVersion, Kind: recorded.Kind, Namespace: entry.Namespace, Name: recorded.Name,
		}
		workloads = append(workloads, workload)
		recordedReady[workload] = max(recordedReady[workload], recorded.Ready)
	}
	current, err := w.countReplicas(ctx, workloads)
	if err != nil {
		return err
	}
	for workload, replicas := range current {
		if !replicas.Deleted {
			replicas.Ready = max(w.before[workload].Ready, recordedReady[workload])
			w.before[workload] = replicas
		}
	}
	return nil
}

func (w *replacementWait) record(pods []*corev1.Pod) []state.RecordedPod {
	var entries []state.RecordedPod
	for _, pod := range pods {
		workload := state.WorkloadOf(pod)
		ready := w.before[workload].Ready
		if ready == 0 {
			continue
		}
		entry := state.NewRecordedPod(pod)
		entry.Workload = &state.RecordedWorkload{
			APIVersion: workload.APIVersion, Kind: workload.Kind, Name: workload.Name, Ready: ready,
		}
		entries = append(entries, entry)
	}
	return entries
}

func (w *replacementWait) check(ctx context.Context, pods []*corev1.Pod) (state.Reasons, error) {
	var awaited []*corev1.Pod
	var workloads []state.WorkloadRef
	for _, pod := range pods {
		if workload := state.WorkloadOf(pod); w.before[workload].Ready > 0 && !w.recovered[workload] {
			awaited = append(awaited, pod)
			workloads = append(workloads, workload)
		}
	}
	current, err := w.countReplicas(ctx, workloads)
	if err != nil {
		return nil, err
	}
	reasons := state.Reasons{}
	for _, pod := range awaited {
		workload := state.WorkloadOf(pod)
		if reason := state.CheckReplacements(workload, w.before[workload], current[workload]); reason != nil {
			reasons[pod.UID] = reason
		} else {
			// What happens to the workload from here on is not this drain's doing.
			w.recovered[workload] = true
		}
	}
	return reasons, nil
}

// countReplicas reads the workloads, and then their pods. Workloads that cannot be read share one list for each
// namespace.
func (w *replacementWait) countReplicas(
	ctx context.Context, workloads []state.WorkloadRef,
) (map[state.WorkloadRef]state.Replicas, error) {
	counts, err := getAll(workloads, func(workload state.WorkloadRef) (state.Replicas, error) {
		return w.getWorkload(ctx, workload)
	})
	if err != nil {
		return nil, featureErrorf(FeatureWaitForReplacements, "could not read a workload: %w", err)
	}
	type podQuery struct{ namespace, selector string }
	queries := map[state.WorkloadRef]podQuery{}
	for workload, replicas := range counts {
		query := podQuery{namespace: workload.Namespace}
		if replicas.Object != nil {
			query.selector = replicas.Object.PodSelector()
		}
		queries[workload] = query
	}
	lists, err := getAll(slices.Collect(maps.Values(queries)), func(query podQuery) (*corev1.PodList, error) {
		return w.api.PodsMatching(ctx, query.namespace, query.selector)
	})
	if err != nil {
		return nil, featureErrorf(FeatureWaitForReplacements, "could not list a workload's pods: %w", err)
	}
	for workload, query := range queries {
		replicas := counts[workload]
		replicas.Count(workload, lists[query].Items)
		counts[workload] = replicas
	}
	return counts, nil
}

// getWorkload counts no pods yet. It fails only for a transient error, as the wait can do without the object.
func (w *replacementWait) getWorkload(ctx context.Context, workload state.WorkloadRef) (state.Replicas, error) {
	if workload.APIVersion != "apps/v1" {
		return state.Replicas{}, nil
	}
	resource := strings.ToLower(workload.Kind) + "s"
	object, err := w.api.Workload(ctx, "apps", resource, workload.Namespace, workload.Name)
	switch {
	case err == nil:
		return state.Replicas{Object: object, Deleted: object.Metadata.DeletionTimestamp != nil}, nil
	case kube.IsTransient(err):
		return state.Replicas{}, err
	default:
		return state.Replicas{Deleted: apierrors.IsNotFound(err)}, nil
	}
}
