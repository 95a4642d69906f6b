package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/kube"
)

// budget is a PodDisruptionBudget, with those of its pods that do not count as healthy.
type budget struct {
	*policyv1.PodDisruptionBudget
	unready []*corev1.Pod
}

func (b budget) selector() labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil { // as the API server reads it
		return labels.Nothing()
	}
	return selector
}

func (b budget) name() string { return b.Namespace + "/" + b.Name }

// budgetsOver finds the budgets that cover pods. With an error it returns as many as it could read.
func (n Node) budgetsOver(ctx context.Context, pods []*account) (map[*account][]budget, error) {
	namespaces := make([]string, len(pods))
	for i, a := range pods {
		namespaces[i] = a.pod.Namespace
	}
	lists, err := byKey(namespaces, func(namespace string) ([]policyv1.PodDisruptionBudget, error) { return n.API.Budgets(ctx, namespace) })
	over := map[*account][]budget{}
	var closed []*policyv1.PodDisruptionBudget
	for _, a := range pods {
		for i := range lists[a.pod.Namespace] {
			if b := (budget{PodDisruptionBudget: &lists[a.pod.Namespace][i]}); b.selector().Matches(labels.Set(a.pod.Labels)) {
				if over[a] = append(over[a], b); b.Status.DisruptionsAllowed <= 0 {
					closed = append(closed, b.PodDisruptionBudget)
				}
			}
		}
	}
	unready, _ := byKey(closed, func(b *policyv1.PodDisruptionBudget) ([]*corev1.Pod, error) { // a detail, and no more
		return n.unreadyPods(ctx, b.Namespace, budget{PodDisruptionBudget: b}.selector().String())
	})
	for _, budgets := range over {
		for i, b := range budgets {
			budgets[i].unready = unready[b.PodDisruptionBudget]
		}
	}
	return over, err
}

func (n Node) unreadyPods(ctx context.Context, namespace, selector string) (pods []*corev1.Pod, err error) {
	list, err := n.API.PodsMatching(ctx, namespace, selector)
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if pod := &list.Items[i]; !kube.Ready(pod) && !kube.Finished(pod) {
			pods = append(pods, pod)
		}
	}
	// Those that are leaving are the least likely to be the trouble.
	leaving := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
	return append(slices.DeleteFunc(slices.Clone(pods), leaving), filter(pods, leaving)...), nil
}

// objection says why budgets would refuse a pod's eviction now. The reason is "" if they would not.
func objection(a *account, budgets []budget) (reason, wayOut string) {
	switch pod := a.pod; {
	case len(budgets) == 0 || kube.Finished(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil:
		return "", ""
	case len(budgets) > 1:
		all := make([]string, len(budgets))
		for i, b := range budgets {
			all[i] = b.name()
		}
		return "the disruption budgets " + some(all) + " overlap", overlapWayOut
	case budgets[0].Status.DisruptionsAllowed > 0 || (!kube.Ready(pod) && budgets[0].sparesNoUnready()):
		return "", ""
	default:
		return budgets[0].describe(a)
	}
}

const overlapWayOut = "Make one budget at most select each pod"

// sparesNoUnready reports whether a pod that is not ready may go, although the budget allows no disruption.
func (b budget) sparesNoUnready() bool {
	policy := b.Spec.UnhealthyPodEvictionPolicy
	return (policy != nil && *policy == policyv1.AlwaysAllow) || (b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy)
}

func (b budget) describe(held *account) (reason, wayOut string) {
	status := b.Status
	reason = fmt.Sprintf("the disruption budget %s allows no disruption: %d of its %d pods are healthy, and it needs %d",
		b.name(), status.CurrentHealthy, status.ExpectedPods, status.DesiredHealthy)
	for _, condition := range status.Conditions {
		if condition.Reason == policyv1.SyncFailedReason {
			return fmt.Sprintf("the disruption budget %s cannot be computed: %s", b.name(), condition.Message), "Correct the budget"
		}
	}
	if len(b.unready) > 0 {
		reason += "; " + describeUnready(b.unready)
	}
	switch {
	case !kube.Ready(held.pod):
		return reason, "Get the pod ready, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow"
	case status.DesiredHealthy < status.ExpectedPods:
		return reason, "Get the budget's pods ready, or " + raiseTimeout
	case status.ExpectedPods == 1 && kube.DeploymentOf(held.pod) != "" && !held.surge.judged:
		return reason, "Add a replica, relax the budget, or set delete_options.surge"
	case status.ExpectedPods == 1:
		return reason, "Add a replica, or relax the budget"
	default:
		return reason, "Relax the budget, which can spare no pod even when all are healthy"
	}
}
