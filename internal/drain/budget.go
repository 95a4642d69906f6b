package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// budget is a PodDisruptionBudget, with those of its pods that do not count as healthy.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	unready  []*corev1.Pod
}

func (b *budget) name() string { return b.Namespace + "/" + b.Name }

// budgetsOver finds the budgets that cover pods. With an error it returns as many as it could read.
func (n Node) budgetsOver(ctx context.Context, pods []*account) (map[*account][]*budget, error) {
	namespaces := pick.Each(pods, func(a *account) string { return a.pod.Namespace })
	lists, err := byKey(namespaces, func(namespace string) ([]*budget, error) { return n.budgetsIn(ctx, namespace) })
	over := map[*account][]*budget{}
	var closed []*budget
	for _, a := range pods {
		over[a] = pick.Where(lists[a.pod.Namespace], func(b *budget) bool { return b.selector.Matches(labels.Set(a.pod.Labels)) })
		closed = append(closed, pick.Where(over[a], func(b *budget) bool { return b.Status.DisruptionsAllowed <= 0 })...)
	}
	unready, _ := byKey(closed, func(b *budget) ([]*corev1.Pod, error) { // a detail, and no more
		return n.unreadyPods(ctx, b.Namespace, b.selector.String())
	})
	for b, pods := range unready {
		b.unready = pods
	}
	return over, err
}

func (n Node) budgetsIn(ctx context.Context, namespace string) (budgets []*budget, err error) {
	list, err := n.API.Budgets(ctx, namespace)
	for i := range list {
		// The API server, too, passes over one whose selector it cannot read.
		if selector, err := metav1.LabelSelectorAsSelector(list[i].Spec.Selector); err == nil {
			budgets = append(budgets, &budget{PodDisruptionBudget: &list[i], selector: selector})
		}
	}
	return budgets, err
}

// unreadyPods puts those that are leaving last, as they are the least likely to be the trouble.
func (n Node) unreadyPods(ctx context.Context, namespace, selector string) ([]*corev1.Pod, error) {
	list, err := n.API.PodsMatching(ctx, namespace, selector)
	if err != nil {
		return nil, err
	}
	var staying, leaving []*corev1.Pod
	for i := range list.Items {
		switch pod := &list.Items[i]; {
		case kube.Ready(pod) || kube.Finished(pod):
		case pod.DeletionTimestamp == nil:
			staying = append(staying, pod)
		default:
			leaving = append(leaving, pod)
		}
	}
	return append(staying, leaving...), nil
}

// objection says why budgets would refuse a pod's eviction now. The reason is "" if they would not.
func objection(a *account, budgets []*budget) (reason, wayOut string) {
	switch pod := a.pod; {
	case len(budgets) == 0 || kube.Finished(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil:
		return "", ""
	case len(budgets) > 1:
		all := pick.Each(budgets, (*budget).name)
		return "the disruption budgets " + some(all) + " overlap", overlapWayOut
	case budgets[0].Status.DisruptionsAllowed > 0 || (!kube.Ready(pod) && budgets[0].sparesNoUnready()):
		return "", ""
	default:
		return budgets[0].describe(a)
	}
}

const overlapWayOut = "Make one budget at most select each pod"

// sparesNoUnready reports whether a pod that is not ready may go, although the budget allows no disruption.
func (b *budget) sparesNoUnready() bool {
	policy := b.Spec.UnhealthyPodEvictionPolicy
	return (policy != nil && *policy == policyv1.AlwaysAllow) || (b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy)
}

func (b *budget) describe(held *account) (reason, wayOut string) {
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
