// Package drain is the engine of k8s_drain: it cordons a node, removes its pods and waits until they are gone.
package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
)

// API is what a drain needs of the cluster. *kube.Client is one.
type API interface {
	Node(ctx context.Context, name string) (*corev1.Node, error)
	SetUnschedulable(ctx context.Context, node string, unschedulable bool) error
	PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error)
	WatchPodsOn(ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error
	Evict(ctx context.Context, pod *corev1.Pod, grace *int64) error
	Delete(ctx context.Context, pod *corev1.Pod, grace *int64) error
}

// Options say which pods may be removed, and how. Times are in seconds.
type Options struct {
	Force                bool `option:"force" default:"false"`
	IgnoreDaemonSets     bool `option:"ignore_daemonsets" default:"false"`
	DeleteEmptyDirData   bool `option:"delete_emptydir_data" default:"false"`
	DisableEviction      bool `option:"disable_eviction" default:"false"`
	TerminateGracePeriod *int `option:"terminate_grace_period"`
	Wait                 bool `option:"wait" default:"true"`
	WaitTimeout          int  `option:"wait_timeout" default:"600"`
	WaitSleep            int  `option:"wait_sleep" default:"5"`
}

// grace reads a negative period as kubectl does. The API server would make it one second.
func (o Options) grace() *int64 {
	if o.TerminateGracePeriod == nil || *o.TerminateGracePeriod < 0 {
		return nil
	}
	return new(int64(*o.TerminateGracePeriod))
}

// affects reports whether asking a pod to go changes anything. It may be on its way already.
func (o Options) affects(pod *corev1.Pod) bool {
	grace, granted := o.grace(), pod.DeletionGracePeriodSeconds
	return granted == nil || (grace != nil && *grace < *granted)
}

// Node is one node to work on. In check mode nothing is written.
type Node struct {
	API       API
	Name      string
	CheckMode bool
	Log       hclog.Logger
	Warn      func(string)
}

// Report says what a drain did, or in check mode would do. It holds after an error too.
type Report struct {
	Cordoned bool // by this run
	Selected int  // pods to remove
	Touched  bool // whether a pod was removed, or may have been set on its way
}

// SetUnschedulable cordons or uncordons the node, and reports whether that was a change.
func (n Node) SetUnschedulable(ctx context.Context, unschedulable bool) (bool, error) {
	node, err := n.API.Node(ctx, n.Name)
	switch {
	case apierrors.IsNotFound(err):
		return false, fmt.Errorf("Node %s not found.", n.Name)
	case err != nil:
		return false, fmt.Errorf("Failed to retrieve node '%s' due to: %w", n.Name, err)
	case node.Spec.Unschedulable == unschedulable:
		return false, nil
	}
	err = n.patch(ctx, unschedulable)
	if _, refused := kube.StatusOf(err); err != nil && !refused {
		return true, fmt.Errorf("%w. No answer came, so node %s may have been changed", err, n.Name)
	}
	return err == nil, err
}

// patch outlasts a stop request, so that the result can say what became of the node.
func (n Node) patch(ctx context.Context, unschedulable bool) error {
	if n.CheckMode {
		return nil
	}
	if err := n.API.SetUnschedulable(context.WithoutCancel(ctx), n.Name, unschedulable); err != nil {
		return fmt.Errorf("Failed to patch node due to: %w", err)
	}
	return nil
}

// Drain cordons the node and removes the pods that match selector. If it cannot begin, it undoes its cordon.
func (n Node) Drain(ctx context.Context, selector string, o Options) (report Report, err error) {
	if report.Cordoned, err = n.SetUnschedulable(ctx, true); err != nil {
		return report, err
	}
	pods, resourceVersion, err := n.selectPods(ctx, selector, o)
	if err != nil {
		if report.Cordoned {
			if undoErr := n.patch(ctx, false); undoErr != nil {
				return report, fmt.Errorf("%w The node stays cordoned: %w", err, undoErr)
			}
		}
		return Report{}, err
	}
	report.Selected, report.Touched = len(pods), (o.Wait && len(pods) > 0) || slices.ContainsFunc(pods, o.affects)
	if n.CheckMode || len(pods) == 0 {
		return report, nil
	}
	if o.WaitTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(o.WaitTimeout)*time.Second, errDeadline)
		defer cancel()
	}
	books := newLedger(pods, o)
	if err = n.removePods(ctx, books, resourceVersion, o); err != nil {
		report.Touched = slices.ContainsFunc(books.told(), o.affects)
	}
	return report, err
}

func (n Node) selectPods(ctx context.Context, selector string, o Options) (pods []*corev1.Pod, resourceVersion string, err error) {
	list, err := n.API.PodsOn(ctx, n.Name, selector)
	if err != nil {
		return nil, "", fmt.Errorf("Failed to list pod from node %s due to: %w", n.Name, err)
	}
	p := decide(list.Items, o)
	if mirrors := p[leaveMirror]; len(mirrors) > 0 {
		n.Warn("cannot delete mirror Pods using API server: " + names(mirrors) + ".")
	}
	return p[remove], list.ResourceVersion, p.blocked()
}
