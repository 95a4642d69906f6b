package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// replacesAnnotation holds the UID of the pod that a restart is to replace. By it a later try, or a later task,
// knows the rollout for its own. Otherwise it would find the Deployment unsettled, and evict its last ready pod.
const replacesAnnotation = "ferry.kube/replaces"

// unsettled is the one objection to a restart that passes by itself.
const unsettled = "it is not fully rolled out"

// surge is what the option of that name does for one pod. The zero value is nothing.
type surge struct {
	judged     bool
	deployment string // as namespace/name
	selector   string
	unsafe     string // why the pod is evicted as usual
	several    bool   // the Deployment has other replicas, so that is not worth a warning
	underway   bool   // the restart was found done
	restarted  bool   // by this run
}

func (s surge) awaited() bool { return s.underway || s.restarted }

func (s surge) restarts() bool { return s.deployment != "" && s.unsafe == "" }

// fellBack holds for a single replica that is left to an eviction.
func (s surge) fellBack() bool { return s.unsafe != "" && !s.several }

func (s surge) ruledOut() bool { return s.judged && !s.restarts() && s.unsafe != unsettled }

func maySurge(pod *corev1.Pod) bool {
	return kube.ControllerOf(pod).Kind == "ReplicaSet" && !kube.Finished(pod) && pod.DeletionTimestamp == nil
}

func (r *run) planSurges(ctx context.Context, pods []*account) error {
	pods = pick.Where(pods, func(a *account) bool { return maySurge(a.pod) })
	surges, err := each(pods, func(a *account) (surge, error) {
		return fetch(ctx, func() (surge, error) {
			s, _, err := r.judgeSurge(ctx, a.pod)
			return s, err
		})
	})
	if err != nil {
		return fmt.Errorf("delete_options.surge could not read a pod's Deployment or claims: %w", err)
	}
	for i, a := range pods {
		a.surge = surges[i]
	}
	return nil
}

// judgeSurge also returns the Deployment that it has judged, if there is one.
func (n Node) judgeSurge(ctx context.Context, pod *corev1.Pod) (surge, *kube.Workload, error) {
	d, err := n.deploymentOf(ctx, pod)
	if d == nil {
		return surge{judged: true}, nil, err
	}
	s := surge{judged: true, deployment: pod.Namespace + "/" + d.Metadata.Name, selector: d.PodSelector(), several: d.Spec.Replicas > 1}
	if s.underway = d.Spec.Template.Annotations[replacesAnnotation] == string(pod.UID); s.underway {
		return s, d, nil
	}
	if s.unsafe = whyNotRestart(d); s.unsafe != "" && s.unsafe != unsettled {
		return s, d, nil
	}
	if !kube.Ready(pod) { // the Deployment's status may not show it yet
		s.unsafe = unsettled
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil { // an ephemeral claim is each pod's own
			continue
		}
		claim, err := n.API.Claim(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		if err != nil && !apierrors.IsNotFound(err) {
			return s, d, err
		}
		if err != nil || claim.DeletionTimestamp != nil {
			s.unsafe = "its claim " + volume.PersistentVolumeClaim.ClaimName + " was deleted"
		} else if i := slices.IndexFunc(claim.Spec.AccessModes, isExclusive); i >= 0 {
			s.unsafe = fmt.Sprintf("its claim %s is %s", claim.Name, claim.Spec.AccessModes[i])
		}
	}
	return s, d, nil
}

func isExclusive(mode corev1.PersistentVolumeAccessMode) bool {
	return mode == corev1.ReadWriteOnce || mode == corev1.ReadWriteOncePod
}

// deploymentOf returns nil for a pod that has none.
func (n Node) deploymentOf(ctx context.Context, pod *corev1.Pod) (*kube.Workload, error) {
	read := func(resource, name string) (*kube.Workload, error) {
		workload, err := n.API.Workload(ctx, "apps", resource, pod.Namespace, name)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return workload, err
	}
	if name := kube.DeploymentOf(pod); name != "" {
		return read("deployments", name)
	}
	set, err := read("replicasets", kube.ControllerOf(pod).Name)
	if set == nil || kube.ControllerOf(&set.Metadata).Kind != "Deployment" {
		return nil, err
	}
	return read("deployments", kube.ControllerOf(&set.Metadata).Name)
}

// whyNotRestart returns "" if a rollout would start the new pod before it stops the old one, and change nothing
// else. A rollout ignores disruption budgets, so nothing else guards it.
func whyNotRestart(d *kube.Workload) string {
	// As the controller resolves them. Neither can fail on a Deployment that the API server has accepted.
	extra, _ := intstr.GetScaledValueFromIntOrPercent(&d.Spec.Strategy.RollingUpdate.MaxSurge, 1, true)
	fewer, _ := intstr.GetScaledValueFromIntOrPercent(&d.Spec.Strategy.RollingUpdate.MaxUnavailable, 1, false)
	switch status := d.Status; {
	case d.Spec.Replicas != 1:
		return fmt.Sprintf("it has %d replicas", d.Spec.Replicas)
	case len(d.Metadata.OwnerReferences) > 0:
		return fmt.Sprintf("it is owned by %s %s, which may undo the restart", d.Metadata.OwnerReferences[0].Kind, d.Metadata.OwnerReferences[0].Name)
	case d.Spec.Paused:
		return "it is paused"
	case d.Spec.Strategy.Type != "RollingUpdate":
		return "its strategy is " + d.Spec.Strategy.Type
	case extra < 1 || fewer > 0:
		return fmt.Sprintf("its maxSurge and maxUnavailable come to %d and %d, so the old pod would stop first", extra, fewer)
	case d.Spec.Template.Spec.NodeName != "":
		return "its pods are pinned by nodeName"
	case status.ObservedGeneration < d.Metadata.Generation || status.Replicas != 1 || status.UpdatedReplicas != 1 || status.AvailableReplicas != 1:
		return unsettled
	default:
		return ""
	}
}

// maybeRestart reports whether a pod's Deployment is to be judged before the pod is evicted. An unsettled one may
// have settled while a budget held the pod, and a newcomer's has not been judged at all.
func (l *ledger) maybeRestart(a *account) bool {
	return l.Surge && maySurge(a.pod) && !a.surge.awaited() && !a.surge.ruledOut() && (a.surge.restarts() || kube.Ready(a.pod))
}

// isTakingOver holds for the pod of an earlier task's restart that has landed beside the old one, as it can after
// uncordon_on_failure. Once it is ready, the rollout may stop the old one at any moment.
func (l *ledger) isTakingOver(a *account) bool {
	return l.byUID[types.UID(a.pod.Annotations[replacesAnnotation])] != nil
}

// leftToRollout holds for a pod whose Deployment will stop it, or has. To ask again could only move its deletion
// time, which the kubelet does not heed, unless the user wants it removed at once.
func (l *ledger) leftToRollout(a *account) bool {
	return a.surge.awaited() && (a.leftAt.IsZero() || !ptr.Equal(l.grace(), new(int64(0))))
}

// surged books an attempt at a restart. After an error it is not evicted instead, as it may be the last ready pod.
func (l *ledger) surged(a *account, s surge, err error, unclear bool, now time.Time) {
	unclear = unclear || a.unclear
	if err != nil {
		l.refused(a, fmt.Errorf("its Deployment could not be restarted for delete_options.surge: %w", err), now)
	} else {
		a.surge, a.request = s, request{}
	}
	a.unclear = unclear // a read that got no answer has changed nothing
}

// note says what surge has to do with a pod's removal, if anything.
func (s surge) note() string {
	switch {
	case s.deployment == "":
		return ""
	case s.unsafe != "":
		return fmt.Sprintf("surge does not restart Deployment %s, as %s", s.deployment, s.unsafe)
	default:
		return "surge replaces it through a restart of Deployment " + s.deployment
	}
}
