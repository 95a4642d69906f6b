package fake

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// isCarriedOut reports whether a write takes effect. One that fails without a status has only lost its response.
func isCarriedOut(err error) bool {
	_, refused := kube.StatusOf(err)
	return !refused
}

// Node returns the node.
func (c *Cluster) Node(context.Context, string) (*corev1.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.node(), c.Fail(GetNode)
}

func (c *Cluster) node() *corev1.Node {
	node := Node(c.Name)
	node.ResourceVersion = strconv.Itoa(c.NodeVersion)
	node.Annotations = map[string]string{
		kube.AwaitedAnnotation:     c.Record,
		kube.ReservationAnnotation: c.Reservation,
		kube.OwnerAnnotation:       c.Owner,
	}
	if c.IsBroken {
		node.Status.Conditions = nil
	}
	if c.Cordoned {
		taint := corev1.Taint{Key: corev1.TaintNodeUnschedulable, TimeAdded: &metav1.Time{Time: c.CordonedAt}}
		node.Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{taint}}
		node.ManagedFields = []metav1.ManagedFieldsEntry{CordonedBy(c.CordonManager)}
	}
	return node
}

// Nodes returns the node, and OtherNodes.
func (c *Cluster) Nodes(context.Context) ([]corev1.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]corev1.Node{*c.node()}, c.OtherNodes...), c.Fail(ListNodes)
}

// patchNode fails with a conflict if node has a version that is not the current one.
func (c *Cluster) patchNode(call Call, node *corev1.Node, apply func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.Fail(call)
	if !isCarriedOut(err) {
		return err
	}
	if node.ResourceVersion != "" && node.ResourceVersion != strconv.Itoa(c.NodeVersion) {
		return cmp.Or(err, Status(http.StatusConflict, "the object has been modified"))
	}
	c.NodeVersion++
	apply()
	return err
}

// SetUnschedulable also removes the annotations, as the real client does.
func (c *Cluster) SetUnschedulable(_ context.Context, node *corev1.Node, unschedulable bool, owner string) error {
	return c.patchNode(PatchNode, node, func() {
		c.Cordoned = unschedulable
		c.Record = ""
		c.Reservation = ""
		c.Owner = owner
		c.CordonManager = "ferry.kube"
		if owner != "" {
			c.CordonManager = OwnedCordonManager
		}
	})
}

// AnnotateNode stores the record or the reservation.
func (c *Cluster) AnnotateNode(_ context.Context, node *corev1.Node, key, value string) error {
	if key == kube.ReservationAnnotation {
		return c.patchNode(Reserve, node, func() { c.Reservation = value })
	}
	return c.patchNode(SaveRecord, node, func() { c.Record = value })
}

// Lease is forbidden.
func (c *Cluster) Lease(context.Context, string) (kube.Lease, error) {
	return kube.Lease{}, Status(http.StatusForbidden, "no leases")
}

// PodsOn returns the matching pods that are not on the other node.
func (c *Cluster) PodsOn(_ context.Context, _, selector string) (*corev1.PodList, error) {
	matcher, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	list := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(c.events))}}
	for _, pod := range c.Pods {
		if pod.Spec.NodeName != otherNode && matcher.Matches(labels.Set(pod.Labels)) {
			list.Items = append(list.Items, *pod.DeepCopy())
		}
	}
	return list, c.Fail(ListPods)
}

// PodsMatching returns all pods.
func (c *Cluster) PodsMatching(context.Context, string, string) (*corev1.PodList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &corev1.PodList{Items: c.Pods}, c.Fail(ListPods)
}

// AllPods returns trimmed copies, each with the name of its node.
func (c *Cluster) AllPods(_ context.Context, trim func(*corev1.Pod)) ([]corev1.Pod, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var pods []corev1.Pod
	for i := range c.Pods {
		pod := c.Pods[i].DeepCopy()
		pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, c.Name)
		trim(pod)
		pods = append(pods, *pod)
	}
	return pods, c.Fail(ListAllPods)
}

// WatchPodsOn falls silent from the first event that it drops.
func (c *Cluster) WatchPodsOn(
	ctx context.Context, _, resourceVersion string, handle func(watch.EventType, *corev1.Pod),
) error {
	c.mu.Lock()
	watchTime := c.WatchTime()
	c.mu.Unlock()
	if watchTime < 0 {
		return Status(http.StatusForbidden, "no watch")
	}
	next, _ := strconv.Atoi(resourceVersion)
	end := time.After(watchTime)
	silent := false
	for {
		c.mu.Lock()
		events := c.events[next:]
		newEvent := c.newEvent
		if !silent && len(events) > 0 {
			silent = c.DropEvent()
		}
		c.mu.Unlock()
		next += len(events)
		for _, event := range events {
			if pod := event.Object.(*corev1.Pod); !silent && pod.Spec.NodeName != otherNode {
				handle(event.Type, pod)
			}
		}
		select {
		case <-newEvent:
		case <-end:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// Evict takes 10 ms.
func (c *Cluster) Evict(_ context.Context, pod *corev1.Pod, _ *int64) error {
	c.mu.Lock()
	c.evicting++
	c.Calls.MaxParallelEvictions = max(c.Calls.MaxParallelEvictions, c.evicting)
	c.Calls.Evictions = append(c.Calls.Evictions, pod.UID)
	c.mu.Unlock()
	time.Sleep(10 * time.Millisecond)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.evicting--
	if err := c.RefuseEviction(pod); err != nil {
		return err
	}
	c.terminate(pod)
	return nil
}

// DryRunEviction only asks RefuseEviction.
func (c *Cluster) DryRunEviction(_ context.Context, pod *corev1.Pod) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Calls.DryRunEvictions++
	return c.RefuseEviction(pod)
}

// Delete takes no time.
func (c *Cluster) Delete(_ context.Context, pod *corev1.Pod, _ *int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Calls.Deletions = append(c.Calls.Deletions, pod.UID)
	err := c.Fail(DeletePod)
	if isCarriedOut(err) {
		c.terminate(pod)
	}
	return err
}

func (c *Cluster) terminate(pod *corev1.Pod) {
	terminating := pod.DeepCopy()
	TerminatingUntil(time.Now().Add(30 * time.Second))(terminating)
	c.publish(watch.Modified, terminating)
	terminationTime := c.TerminationTime()
	c.DeleteAfter(terminationTime, terminating)
	if len(pod.Spec.Tolerations) > 0 {
		successor := pod.DeepCopy()
		successor.UID += "-successor"
		successor.DeletionTimestamp = nil
		successor.DeletionGracePeriodSeconds = nil
		c.AddAfter(terminationTime+time.Second, successor)
	}
}

// Budgets returns DisruptionBudgets.
func (c *Cluster) Budgets(context.Context, string) ([]policyv1.PodDisruptionBudget, error) {
	if c.DisruptionBudgets == nil {
		return nil, Status(http.StatusForbidden, "no budgets")
	}
	return c.DisruptionBudgets, nil
}

// WatchBudgets shows the budget "b" with room at BudgetOpensAt, and then ends.
func (c *Cluster) WatchBudgets(
	ctx context.Context, _ string, handle func(watch.EventType, *policyv1.PodDisruptionBudget),
) error {
	if c.BudgetOpensAt.IsZero() {
		return Status(http.StatusForbidden, "no budgets")
	}
	if err := retry.Sleep(ctx, time.Until(c.BudgetOpensAt)); err == nil {
		handle(watch.Modified, new(Budget(3, 2, 3)))
	}
	return nil
}

// Workload returns a copy of Deployment, whatever is asked for.
func (c *Cluster) Workload(context.Context, string, string, string, string) (*kube.Workload, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Deployment == nil {
		return nil, Status(http.StatusForbidden, "no workloads")
	}
	return new(*c.Deployment), nil
}

// Restart has the pod that it names terminating in five seconds, and gone in ten.
func (c *Cluster) Restart(_ context.Context, _ *kube.Workload, key, uid string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.Fail(Restart)
	if !isCarriedOut(err) {
		return err
	}
	c.Calls.Restarts++
	c.Deployment.Spec.Template.Annotations = map[string]string{key: uid}
	c.Deployment.Status.Replicas = 2
	i := slices.IndexFunc(c.Pods, func(pod corev1.Pod) bool { return string(pod.UID) == uid })
	old := c.Pods[i].DeepCopy()
	TerminatingUntil(time.Now().Add(35 * time.Second))(old)
	c.After(5*time.Second, func() { c.publish(watch.Modified, old) })
	c.DeleteAfter(10*time.Second, old)
	return err
}

// Volumes returns none.
func (c *Cluster) Volumes(context.Context) ([]corev1.PersistentVolume, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return nil, c.Fail(ListVolumes)
}

// Claim returns a claim whose volume is named "pv-" followed by the claim's name.
func (c *Cluster) Claim(_ context.Context, _, name string) (*corev1.PersistentVolumeClaim, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "pv-" + name}}
	return claim, c.Fail(GetClaim)
}

// AttachmentsOn returns the attachments of AttachedVolumes, each named "va-" followed by the volume's name.
func (c *Cluster) AttachmentsOn(_ context.Context, _, name string) ([]kube.Attachment, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if name == "" {
		c.Calls.FullAttachmentLists++
	}
	var list []kube.Attachment
	for _, volume := range c.AttachedVolumes {
		var attachment kube.Attachment
		attachment.Metadata.Name = "va-" + volume
		attachment.Spec.Source.PersistentVolumeName = volume
		if name == "" || name == attachment.Metadata.Name {
			list = append(list, attachment)
		}
	}
	return list, nil
}

// IsAllowed allows all verbs but those of Denied.
func (c *Cluster) IsAllowed(_ context.Context, permission kube.Permission) (bool, error) {
	return !slices.Contains(c.Denied, permission.Verb), nil
}
