package drain

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
)

// API is what a drain needs of the cluster. *kube.Client implements it.
type API interface {
	NodeAPI
	PodAPI
	BudgetAPI
	WorkloadAPI
	VolumeAPI
	IsAllowed(ctx context.Context, permission kube.Permission) (bool, error)
}

// NodeAPI reads and patches nodes.
type NodeAPI interface {
	Node(ctx context.Context, name string) (*corev1.Node, error)
	Nodes(ctx context.Context) ([]corev1.Node, error)
	SetUnschedulable(ctx context.Context, node *corev1.Node, unschedulable bool, owner string) error
	AnnotateNode(ctx context.Context, node *corev1.Node, key, value string) error
	Lease(ctx context.Context, node string) (kube.Lease, error)
}

// PodAPI lists, watches and removes pods.
type PodAPI interface {
	PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error)
	WatchPodsOn(ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error
	PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error)
	AllPods(ctx context.Context, trim func(*corev1.Pod)) ([]corev1.Pod, error)
	Evict(ctx context.Context, pod *corev1.Pod, gracePeriodSeconds *int64) error
	DryRunEviction(ctx context.Context, pod *corev1.Pod) error
	Delete(ctx context.Context, pod *corev1.Pod, gracePeriodSeconds *int64) error
}

// BudgetAPI lists and watches disruption budgets.
type BudgetAPI interface {
	Budgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error)
	WatchBudgets(
		ctx context.Context, namespace string, handle func(watch.EventType, *policyv1.PodDisruptionBudget),
	) error
}

// WorkloadAPI reads workloads, and restarts Deployments.
type WorkloadAPI interface {
	Workload(ctx context.Context, group, resource, namespace, name string) (*kube.Workload, error)
	Restart(ctx context.Context, deployment *kube.Workload, key, value string) error
}

// VolumeAPI reads volumes, claims and VolumeAttachments.
type VolumeAPI interface {
	Volumes(ctx context.Context) ([]corev1.PersistentVolume, error)
	Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error)
	AttachmentsOn(ctx context.Context, node, name string) ([]kube.Attachment, error)
}
