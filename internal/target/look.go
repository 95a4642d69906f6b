package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/wording"
)

// sighting is what the API server shows of a reference at one time.
type sighting struct {
	reference
	pods     []corev1.Pod
	workload *kube.Workload // if the reference is to one
	doubt    error          // why a pod's owner could not be told
}

// noSelectorError is about a workload that has no pods by its nature.
type noSelectorError struct{ reference }

func (e noSelectorError) Error() string {
	return fmt.Sprintf("%s %s has no selector, and so no pods", e.kind.name, e.name)
}

func (f Finder) look(ctx context.Context, ref reference) (s sighting, err error) {
	s.reference = ref
	switch ref.kind {
	case podKind:
		pod, err := f.API.Pod(ctx, f.Namespace, ref.name)
		if err == nil {
			s.pods = []corev1.Pod{*pod}
		}
		return s, err
	case nil:
	default:
		if s.workload, err = f.API.Workload(ctx, ref.kind.group, ref.kind.resource(), f.Namespace, ref.name); err != nil {
			return s, err
		}
		if s.selector = s.workload.PodSelector(); s.selector == "" {
			return s, noSelectorError{ref}
		}
	}
	list, err := f.API.PodsMatching(ctx, f.Namespace, s.selector)
	if err != nil {
		return s, err
	}
	s.pods = list.Items
	if ref.kind != nil && ref.kind != service {
		err = f.keepOwned(ctx, &s)
	}
	return s, err
}

// keepOwned drops the pods that only share the workload's labels, such as a canary's or a migration's.
func (f Finder) keepOwned(ctx context.Context, s *sighting) error {
	ours := map[types.UID]bool{s.workload.Metadata.UID: true}
	for _, pod := range s.pods {
		owner := kube.ControllerOf(&pod)
		if _, known := ours[owner.UID]; known || s.kind != deployment || owner.Kind != replicaSet.name {
			continue
		}
		if ours[owner.UID] = kube.DeploymentOf(&pod) == s.name; ours[owner.UID] {
			continue
		}
		set, err := f.API.Workload(ctx, replicaSet.group, replicaSet.resource(), f.Namespace, owner.Name)
		if err != nil && !isFinal(err) {
			return err
		}
		if apierrors.IsForbidden(err) {
			s.doubt = err
		}
		ours[owner.UID] = err == nil && kube.ControllerOf(&set.Metadata).UID == s.workload.Metadata.UID
	}
	s.pods = slices.DeleteFunc(s.pods, func(pod corev1.Pod) bool { return !ours[kube.ControllerOf(&pod).UID] })
	return nil
}

// wanted is how many pods the workload is meant to have, or 0 if that is not known.
func (s sighting) wanted() int {
	if s.workload == nil {
		return 0
	}
	return s.workload.Spec.Replicas + s.workload.Status.DesiredNumberScheduled
}

// absence explains a sighting in which every pod is finished or terminating.
func (s sighting) absence(namespace string) error {
	var states []string
	for _, pod := range s.pods {
		state := fmt.Sprintf("has finished (%s)", wording.Join(": ", string(pod.Status.Phase), pod.Status.Reason))
		if !kube.Finished(&pod) {
			state = "is terminating"
		}
		states = append(states, "pod "+pod.Name+" "+state)
	}
	states = wording.Capped(states, podsNamed, "like those")
	none := "no pod"
	if states != nil {
		none = "no usable pod"
	}
	var what string
	switch s.kind {
	case podKind:
	case nil:
		what = fmt.Sprintf("%s in namespace %s matches label_selectors %s", none, namespace, s.selector)
	default:
		what = fmt.Sprintf("%s %s in namespace %s, with the selector %s, has %s", s.kind.name, s.name, namespace, s.selector, none)
	}
	if s.doubt != nil {
		states = append(states, "a pod of a ReplicaSet that it may have adopted was left out, as "+s.doubt.Error())
	}
	return errors.New(wording.Join(": ", what, strings.Join(states, ", ")))
}

// isOver tells, of such a sighting, that no other pod is to be expected.
func (s sighting) isOver() bool {
	if s.kind == job {
		return slices.ContainsFunc(s.workload.Status.Conditions, func(c metav1.Condition) bool {
			return (c.Type == "Complete" || c.Type == "Failed") && c.Status == metav1.ConditionTrue
		})
	}
	return len(s.pods) > 0 && !slices.ContainsFunc(s.pods, func(pod corev1.Pod) bool { return !kube.Finished(&pod) || s.mayBeReplaced(&pod) })
}

func (s sighting) mayBeReplaced(finished *corev1.Pod) bool {
	switch owner := kube.ControllerOf(finished); {
	case finished.DeletionTimestamp != nil:
		return true
	case s.kind == podKind: // others choose a new name
		return owner.Kind == statefulSet.name
	case owner.Kind == job.name: // a wider selector may be waiting for a CronJob's next run
		return finished.Status.Phase == corev1.PodFailed || !strings.Contains(s.selector, "job-name")
	default:
		return owner.Kind != ""
	}
}
