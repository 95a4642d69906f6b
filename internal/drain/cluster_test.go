package drain

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// cluster is one node, on synctest's clock. An evicted pod lingers and leaves. If it tolerates the cordon, a
// successor with its name then takes its place.
type cluster struct {
	API
	refuse    func(pod *corev1.Pod) error
	linger    func() time.Duration
	watchFor  func() time.Duration // a negative one forbids the watch
	dropEvent func() bool
	fault     func(call string) error // of the other calls
	meanwhile func()                  // runs beside the drain

	// A budget opens once, if at all. Without a time it cannot be watched.
	budgetOpensAt time.Time
	deployment    *kube.Workload

	mu                sync.Mutex
	cordoned          bool
	cordonedAt        time.Time
	record            string
	attached          []string // volumes
	fullLists         int      // of VolumeAttachments
	pods              []corev1.Pod
	events            []watch.Event
	changed           chan struct{}
	asked             []types.UID
	asking, mostAsked int
	restarts          int
}

func newCluster(pods ...*corev1.Pod) *cluster {
	c := &cluster{
		refuse: func(*corev1.Pod) error { return nil }, fault: func(string) error { return nil }, dropEvent: func() bool { return false },
		linger: func() time.Duration { return 7 * time.Second }, watchFor: func() time.Duration { return 30 * time.Second },
		meanwhile: func() {}, cordonedAt: epoch,
	}
	for _, p := range pods {
		c.pods = append(c.pods, *p)
	}
	return c
}

// change needs the lock.
func (c *cluster) change(event watch.EventType, p *corev1.Pod) {
	p = p.DeepCopy()
	p.ResourceVersion = strconv.Itoa(len(c.events) + 1)
	c.pods = slices.DeleteFunc(slices.Clone(c.pods), func(q corev1.Pod) bool { return q.UID == p.UID })
	if event != watch.Deleted {
		c.pods = append(c.pods, *p)
	}
	c.events = append(c.events, watch.Event{Type: event, Object: p})
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *cluster) after(pause time.Duration, event watch.EventType, p *corev1.Pod) {
	time.AfterFunc(pause, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.change(event, p)
	})
}

func (c *cluster) Node(context.Context, string) (*corev1.Node, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Annotations: map[string]string{kube.AwaitedAnnotation: c.record}}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if c.cordoned {
		node.Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: &metav1.Time{Time: c.cordonedAt}}}}
	}
	return node, c.fault("node")
}

func (c *cluster) SetAwaited(_ context.Context, _ *corev1.Node, record string) error {
	err := c.fault("record")
	if err == nil {
		c.record = record
	}
	return err
}

func (c *cluster) Claim(_ context.Context, _, name string) (*corev1.PersistentVolumeClaim, error) {
	return &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "pv-" + name}}, nil
}

func (c *cluster) AttachmentsOn(_ context.Context, _, name string) (list []kube.Attachment, _ error) {
	if name == "" {
		c.fullLists++
	}
	for _, volume := range c.attached {
		var a kube.Attachment
		a.Metadata.Name, a.Spec.Source.PersistentVolumeName = "va-"+volume, volume
		if name == "" || name == a.Metadata.Name {
			list = append(list, a)
		}
	}
	return list, nil
}

func (c *cluster) Lease(context.Context, string) (kube.Lease, error) {
	return kube.Lease{}, status(403, "no leases")
}

func (c *cluster) SetUnschedulable(_ context.Context, _ string, unschedulable bool) error {
	err := c.fault("patch")
	if _, refused := kube.StatusOf(err); !refused {
		c.cordoned, c.record = unschedulable, ""
	}
	return err
}

func (c *cluster) PodsOn(context.Context, string, string) (*corev1.PodList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(c.events))}, Items: pick.Where(c.pods, isHere)}, c.fault("list")
}

func elsewhere(p *corev1.Pod) { p.Spec.NodeName = "other" }

func isHere(p corev1.Pod) bool { return p.Spec.NodeName != "other" }

func (c *cluster) PodsMatching(context.Context, string, string) (*corev1.PodList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &corev1.PodList{Items: c.pods}, c.fault("list")
}

// WatchPodsOn falls silent from the first event that it drops, as on a dead link.
func (c *cluster) WatchPodsOn(ctx context.Context, _, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error {
	c.mu.Lock()
	length := c.watchFor()
	c.mu.Unlock()
	if length < 0 {
		return status(403, "no watch")
	}
	next, _ := strconv.Atoi(resourceVersion)
	for end, dead := time.After(length), false; ; {
		c.mu.Lock()
		events, changed := c.events[next:], c.changed
		dead = dead || (len(events) > 0 && c.dropEvent())
		c.mu.Unlock()
		for _, event := range events {
			if next++; !dead && isHere(*event.Object.(*corev1.Pod)) {
				handle(event.Type, event.Object.(*corev1.Pod))
			}
		}
		select {
		case <-changed:
		case <-end:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *cluster) Evict(_ context.Context, p *corev1.Pod, _ *int64) error {
	c.mu.Lock()
	c.asking++
	c.mostAsked, c.asked = max(c.mostAsked, c.asking), append(c.asked, p.UID)
	c.mu.Unlock()
	time.Sleep(10 * time.Millisecond)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking--
	if err := c.refuse(p); err != nil {
		return err
	}
	p = p.DeepCopy()
	ending(time.Now().Add(30 * time.Second))(p)
	c.change(watch.Modified, p)
	linger := c.linger()
	c.after(linger, watch.Deleted, p)
	if toleratesCordon(p) {
		successor := p.DeepCopy()
		successor.UID, successor.DeletionTimestamp, successor.DeletionGracePeriodSeconds = p.UID+"-successor", nil, nil
		c.after(linger+time.Second, watch.Added, successor)
	}
	return nil
}

func (c *cluster) Budgets(context.Context, string) ([]policyv1.PodDisruptionBudget, error) {
	return nil, status(403, "no budgets")
}

func (c *cluster) WatchBudgets(ctx context.Context, _ string, handle func(watch.EventType, *policyv1.PodDisruptionBudget)) error {
	if c.budgetOpensAt.IsZero() {
		return status(403, "no budgets")
	}
	if clock.Sleep(ctx, time.Until(c.budgetOpensAt)) {
		handle(watch.Modified, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 1}})
	}
	return nil
}

func (c *cluster) Has(context.Context, kube.Right) (bool, error) { return true, nil }

func (c *cluster) Workload(context.Context, string, string, string, string) (*kube.Workload, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.deployment == nil {
		return nil, status(403, "no workloads")
	}
	return new(*c.deployment), nil
}

// Restart has the pod that it names stopped in five seconds, and gone in ten.
func (c *cluster) Restart(_ context.Context, _ *kube.Workload, key, uid string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.fault("restart")
	if _, refused := kube.StatusOf(err); !refused {
		c.restarts++
		c.deployment.Spec.Template.Annotations, c.deployment.Status.Replicas = map[string]string{key: uid}, 2
		old := pick.Where(c.pods, func(p corev1.Pod) bool { return string(p.UID) == uid })[0].DeepCopy()
		ending(time.Now().Add(35 * time.Second))(old)
		c.after(5*time.Second, watch.Modified, old)
		c.after(10*time.Second, watch.Deleted, old)
	}
	return err
}

// failing makes a call fail with each error in turn, and then work.
func failing(call string, errs ...error) func(string) error {
	return func(made string) (err error) {
		if made == call && len(errs) > 0 {
			err, errs = errs[0], errs[1:]
		}
		return err
	}
}

func status(code int32, message string, causes ...metav1.StatusCause) error {
	reason := map[int32]metav1.StatusReason{403: metav1.StatusReasonForbidden, 404: metav1.StatusReasonNotFound, 409: metav1.StatusReasonConflict}[code]
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Reason: reason, Message: message, Details: &metav1.StatusDetails{Causes: causes}}}
}

var (
	errBudget = status(429, "Cannot evict pod as it would violate the pod's disruption budget.",
		metav1.StatusCause{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget b needs 2 healthy pods and has 2 currently"})
	defaults = Options{Force: true, Wait: true, WaitTimeout: 600, WaitSleep: 5}
	// epoch is when synctest's clock starts.
	epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
)

func with(edit func(*Order)) Order {
	order := Order{Options: defaults}
	edit(&order)
	return order
}

type outcome struct {
	Report
	err      error
	took     time.Duration
	left     []corev1.Pod
	warnings []string
	log      string
}

func (c *cluster) drain(t *testing.T, order Order) outcome {
	t.Helper()
	return c.run(t, func(ctx context.Context, n Node) (Report, error) { return n.Drain(ctx, order) })
}

func (c *cluster) run(t *testing.T, work func(context.Context, Node) (Report, error)) (out outcome) {
	t.Helper()
	var log strings.Builder
	defer func() { out.log = log.String() }()
	synctest.Test(t, func(t *testing.T) {
		c.changed = make(chan struct{})
		c.meanwhile()
		node := Node{API: c, Name: "n", Log: hclog.New(&hclog.LoggerOptions{Output: &log, DisableTime: true}), Warn: func(w string) { out.warnings = append(out.warnings, w) }}
		out.Report, out.err = work(t.Context(), node)
		c.mu.Lock()
		out.took, out.left = time.Since(epoch), c.pods
		c.mu.Unlock()
		time.Sleep(24 * time.Hour) // for the goroutines to end
	})
	return out
}
