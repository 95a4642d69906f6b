// Package fake has a cluster with one node to drain, a pool of those, and builders for their objects. It serves the
// tests of the drain's packages and of its module.
package fake

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
)

// NodeName is the name of the cluster's node.
const NodeName = "n"

const otherNode = "other"

// Cluster implements drain.API on synctest's clock. An evicted pod terminates, and then is gone. If it tolerates the
// cordon, a successor with its name then takes its place.
type Cluster struct {
	Behavior
	Objects
	Calls Calls

	mu       sync.Mutex
	events   []watch.Event
	newEvent chan struct{} // is closed and replaced at each event
	evicting int
}

// Behavior is how a cluster responds. A test sets it before Run.
type Behavior struct {
	// RefuseEviction returns nil for an eviction that succeeds.
	RefuseEviction func(*corev1.Pod) error
	// Fail returns the error of another call.
	Fail func(Call) error
	// TerminationTime is how long an evicted pod takes to go.
	TerminationTime func() time.Duration
	// WatchTime is how long a watch of pods lasts. A negative time forbids the watch.
	WatchTime func() time.Duration
	// DropEvent makes a watch fall silent, as on a dead link.
	DropEvent func() bool
	// BudgetOpensAt is when the watch of budgets shows room. With the zero time that watch is forbidden.
	BudgetOpensAt time.Time
	// Denied are the verbs that access reviews deny.
	Denied []string
	// OnStart runs at the start of Run, and schedules what happens during the drain.
	OnStart func()
}

// Objects is what a cluster holds. A test may touch it before and after Run.
type Objects struct {
	Name          string // the node's
	NodeVersion   int
	IsBroken      bool // the node is not Ready
	Cordoned      bool
	CordonedAt    time.Time
	CordonManager string // the field manager of spec.unschedulable
	Owner         string // the node's kube.OwnerAnnotation
	Record        string // the node's kube.AwaitedAnnotation
	Reservation   string // the node's kube.ReservationAnnotation
	// OtherNodes are only listed.
	OtherNodes []corev1.Node
	Pods       []corev1.Pod
	// AttachedVolumes each have a VolumeAttachment.
	AttachedVolumes []string
	// Deployment and DisruptionBudgets may not be read if they are nil.
	Deployment        *kube.Workload
	DisruptionBudgets []policyv1.PodDisruptionBudget
}

// Calls counts what a cluster was asked to do.
type Calls struct {
	Evictions            []types.UID
	DryRunEvictions      int
	Deletions            []types.UID
	MaxParallelEvictions int
	Restarts             int
	FullAttachmentLists  int
}

// Call is a kind of request that Behavior.Fail can fail.
type Call string

// The calls that can fail.
const (
	GetNode     Call = "get node"
	PatchNode   Call = "patch node"
	SaveRecord  Call = "save record"
	Reserve     Call = "reserve"
	ListNodes   Call = "list nodes"
	ListPods    Call = "list pods"
	ListAllPods Call = "list all pods"
	ListVolumes Call = "list volumes"
	DeletePod   Call = "delete pod"
	GetClaim    Call = "get claim"
	Restart     Call = "restart"
)

// NewCluster returns a healthy cluster whose pods take 7 s to terminate.
func NewCluster(pods ...*corev1.Pod) *Cluster {
	return &Cluster{
		Objects: Objects{
			Name:       NodeName,
			CordonedAt: Epoch,
			OtherNodes: []corev1.Node{*Node(otherNode)},
			Pods:       Items(pods...),
		},
		Behavior: Behavior{
			RefuseEviction:  func(*corev1.Pod) error { return nil },
			Fail:            func(Call) error { return nil },
			TerminationTime: Always(7 * time.Second),
			WatchTime:       Always(30 * time.Second),
			DropEvent:       Always(false),
			OnStart:         func() {},
		},
	}
}

// Always returns a function that returns value.
func Always[T any](value T) func() T { return func() T { return value } }

// FailWith makes a call fail with each error in turn, and then succeed.
func (c *Cluster) FailWith(call Call, errs ...error) {
	next := inTurn(errs)
	c.Fail = func(made Call) error {
		if made != call {
			return nil
		}
		return next()
	}
}

// RefuseWith makes evictions fail with each error in turn, and then succeed.
func (c *Cluster) RefuseWith(errs ...error) {
	next := inTurn(errs)
	c.RefuseEviction = func(*corev1.Pod) error { return next() }
}

// RefuseAlways makes every eviction of the named pod fail.
func (c *Cluster) RefuseAlways(name string, err error) {
	c.RefuseEviction = func(pod *corev1.Pod) error {
		if pod.Name != name {
			return nil
		}
		return err
	}
}

func inTurn(errs []error) func() error {
	return func() error {
		if len(errs) == 0 {
			return nil
		}
		err := errs[0]
		errs = errs[1:]
		return err
	}
}

// Run calls work on synctest's clock. It returns how long that took, and the pods that existed at its end.
func (c *Cluster) Run(t *testing.T, work func(context.Context)) (took time.Duration, pods []corev1.Pod) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c.newEvent = make(chan struct{})
		c.OnStart()
		work(t.Context())
		took = time.Since(Epoch)
		c.mu.Lock()
		pods = c.Pods
		c.mu.Unlock()
		// The scheduled changes and the goroutines must end before the test does.
		time.Sleep(24 * time.Hour)
	})
	return took, pods
}

// After schedules a change of the cluster's objects.
func (c *Cluster) After(delay time.Duration, change func()) {
	time.AfterFunc(delay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		change()
	})
}

// AddAfter schedules the creation of a pod.
func (c *Cluster) AddAfter(delay time.Duration, pod *corev1.Pod) {
	c.After(delay, func() { c.publish(watch.Added, pod) })
}

// ChangeAfter schedules a change of a pod.
func (c *Cluster) ChangeAfter(delay time.Duration, pod *corev1.Pod) {
	c.After(delay, func() { c.publish(watch.Modified, pod) })
}

// DeleteAfter schedules the disappearance of a pod.
func (c *Cluster) DeleteAfter(delay time.Duration, pod *corev1.Pod) {
	c.After(delay, func() { c.publish(watch.Deleted, pod) })
}

// publish changes a pod, and tells the watches. The caller holds the lock.
func (c *Cluster) publish(eventType watch.EventType, pod *corev1.Pod) {
	pod = pod.DeepCopy()
	pod.ResourceVersion = strconv.Itoa(len(c.events) + 1)
	c.Pods = slices.DeleteFunc(slices.Clone(c.Pods), func(other corev1.Pod) bool { return other.UID == pod.UID })
	if eventType != watch.Deleted {
		c.Pods = append(c.Pods, *pod)
	}
	c.events = append(c.events, watch.Event{Type: eventType, Object: pod})
	close(c.newEvent)
	c.newEvent = make(chan struct{})
}
