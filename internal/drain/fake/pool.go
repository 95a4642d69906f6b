package fake

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Pool implements drain.API for several nodes. It passes each call about a node, or about a pod on it, to that node's
// Cluster, and all others to the first.
type Pool struct {
	*Cluster
	Members []*Cluster
}

// NewPool gives its members the names n1, n2 and so on, and puts their pods there.
func NewPool(members ...*Cluster) *Pool {
	for i, member := range members {
		member.Name = NodeName + string(rune('1'+i))
		for i := range member.Pods {
			member.Pods[i].Spec.NodeName = member.Name
		}
	}
	return &Pool{Cluster: members[0], Members: members}
}

func (p *Pool) member(name string) *Cluster {
	if i := slices.IndexFunc(p.Members, func(member *Cluster) bool { return member.Name == name }); i >= 0 {
		return p.Members[i]
	}
	return nil
}

// Run is Cluster.Run for all members.
func (p *Pool) Run(t *testing.T, work func(context.Context)) (took time.Duration, pods []corev1.Pod) {
	t.Helper()
	return p.Cluster.Run(t, func(ctx context.Context) {
		for _, member := range p.Members[1:] {
			member.newEvent = make(chan struct{})
			member.OnStart()
		}
		work(ctx)
	})
}

// Node fails with 404 for a name that no member has.
func (p *Pool) Node(ctx context.Context, name string) (*corev1.Node, error) {
	if p.member(name) == nil {
		return nil, Status(http.StatusNotFound, "no such node")
	}
	return p.member(name).Node(ctx, name)
}

// Nodes returns the members, and the OtherNodes of the first. It sees all at one moment, as a list does.
func (p *Pool) Nodes(context.Context) ([]corev1.Node, error) {
	var nodes []corev1.Node
	for _, member := range p.Members {
		member.mu.Lock()
		defer member.mu.Unlock()
		nodes = append(nodes, *member.node())
	}
	return append(nodes, p.OtherNodes...), p.Fail(ListNodes)
}

// AllPods returns the pods of all members.
func (p *Pool) AllPods(ctx context.Context, trim func(*corev1.Pod)) ([]corev1.Pod, error) {
	var all []corev1.Pod
	for _, member := range p.Members {
		pods, err := member.AllPods(ctx, trim)
		if err != nil {
			return nil, err
		}
		all = append(all, pods...)
	}
	return all, nil
}

// SetUnschedulable is the member's.
func (p *Pool) SetUnschedulable(ctx context.Context, node *corev1.Node, unschedulable bool, owner string) error {
	return p.member(node.Name).SetUnschedulable(ctx, node, unschedulable, owner)
}

// AnnotateNode is the member's.
func (p *Pool) AnnotateNode(ctx context.Context, node *corev1.Node, key, value string) error {
	return p.member(node.Name).AnnotateNode(ctx, node, key, value)
}

// PodsOn is the member's.
func (p *Pool) PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error) {
	return p.member(node).PodsOn(ctx, node, selector)
}

// PodsMatching returns the pods of all members.
func (p *Pool) PodsMatching(ctx context.Context, _, _ string) (*corev1.PodList, error) {
	pods, err := p.AllPods(ctx, func(*corev1.Pod) {})
	return &corev1.PodList{Items: pods}, err
}

// WatchPodsOn is the member's.
func (p *Pool) WatchPodsOn(
	ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod),
) error {
	return p.member(node).WatchPodsOn(ctx, node, resourceVersion, handle)
}

// Evict is that of the pod's member.
func (p *Pool) Evict(ctx context.Context, pod *corev1.Pod, gracePeriod *int64) error {
	return p.member(pod.Spec.NodeName).Evict(ctx, pod, gracePeriod)
}
