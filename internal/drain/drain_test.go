package drain

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
)

// cluster is one node, on synctest's clock. An evicted pod leaves after a while, and a successor with its
// name takes its place.
type cluster struct {
	API
	refuse    func(pod *corev1.Pod) error
	linger    func() time.Duration
	watchFor  func() time.Duration // a negative one forbids the watch
	dropEvent func() bool
	patchErr  error

	mu                sync.Mutex
	cordoned          bool
	pods              []corev1.Pod
	deleted           chan *corev1.Pod
	asking, mostAsked int
}

func newCluster(pods ...*corev1.Pod) *cluster {
	c := &cluster{
		refuse: func(*corev1.Pod) error { return nil }, dropEvent: func() bool { return false },
		linger: func() time.Duration { return 7 * time.Second }, watchFor: func() time.Duration { return 30 * time.Second },
		deleted: make(chan *corev1.Pod, 1000),
	}
	for _, p := range pods {
		c.pods = append(c.pods, *p)
	}
	return c
}

func (c *cluster) Node(context.Context, string) (*corev1.Node, error) {
	return &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: c.cordoned}}, nil
}

func (c *cluster) SetUnschedulable(_ context.Context, _ string, unschedulable bool) error {
	c.cordoned = unschedulable
	return c.patchErr
}

func (c *cluster) PodsOn(context.Context, string, string) (*corev1.PodList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &corev1.PodList{Items: slices.Clone(c.pods)}, nil
}

func (c *cluster) WatchPodsOn(ctx context.Context, _, _ string, handle func(watch.EventType, *corev1.Pod)) error {
	c.mu.Lock()
	length := c.watchFor()
	c.mu.Unlock()
	if length < 0 {
		return status(403, "no watch")
	}
	for end := time.After(length); ; {
		select {
		case p := <-c.deleted:
			handle(watch.Deleted, p)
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
	c.mostAsked = max(c.mostAsked, c.asking)
	c.mu.Unlock()
	time.Sleep(10 * time.Millisecond)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking--
	if err := c.refuse(p); err != nil {
		return err
	}
	time.AfterFunc(c.linger(), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pods[slices.IndexFunc(c.pods, func(q corev1.Pod) bool { return q.Name == p.Name })].UID += "-successor"
		if !c.dropEvent() {
			c.deleted <- p
		}
	})
	return nil
}

// originals counts the pods that are not successors.
func (c *cluster) originals() int {
	list, _ := c.PodsOn(context.Background(), "", "")
	return len(slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return strings.HasSuffix(string(p.UID), "successor") }))
}

func status(code int32, message string) error {
	reason := map[int32]metav1.StatusReason{404: metav1.StatusReasonNotFound, 409: metav1.StatusReasonConflict}[code]
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Reason: reason, Message: message}}
}

var (
	errBudget = status(429, "Cannot evict pod as it would violate the pod's disruption budget.")
	defaults  = Options{Force: true, Wait: true, WaitTimeout: 600, WaitSleep: 5}
)

type outcome struct {
	Report
	err      error
	took     time.Duration
	left     int
	warnings []string
}

func (c *cluster) drain(t *testing.T, o Options) (out outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c.deleted = make(chan *corev1.Pod, 1000)
		began := time.Now()
		node := Node{API: c, Name: "n", Log: hclog.NewNullLogger(), Warn: func(w string) { out.warnings = append(out.warnings, w) }}
		out.Report, out.err = node.Drain(t.Context(), "", o)
		out.took, out.left = time.Since(began), c.originals()
		time.Sleep(time.Hour) // for the goroutines to end
	})
	return out
}

func TestDrainEndsWhenTheLastPodIsGone(t *testing.T) {
	c := newCluster(pod("a"), pod("b"), pod("static", mirror))
	out := c.drain(t, defaults)
	want := "{true 2 true} <nil> 7.01s [cannot delete mirror Pods using API server: ns/static.]"
	if got := fmt.Sprint(out.Report, " ", out.err, " ", out.took, " ", out.warnings); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACordonWithoutAnAnswerMayBeAChange(t *testing.T) {
	for patchErr, want := range map[error]bool{errors.New("cut"): true, status(403, "denied"): false} {
		c := newCluster(pod("a"))
		c.patchErr = patchErr
		if out := c.drain(t, defaults); out.Report != (Report{Cordoned: want}) || !errors.Is(out.err, patchErr) {
			t.Errorf("%v: got %+v", patchErr, out)
		}
	}
}

func TestAPodOnItsWayIsChangedOnlyByAShorterGrace(t *testing.T) {
	for grace, want := range map[int]bool{-1: false, 30: false, 29: true} {
		c := newCluster(pod("a", func(p *corev1.Pod) { p.DeletionGracePeriodSeconds = new(int64(30)) }))
		if out := c.drain(t, Options{Force: true, TerminateGracePeriod: &grace}); out.Touched != want || out.err != nil {
			t.Errorf("grace %d: got %+v", grace, out)
		}
	}
}

func TestRefusals(t *testing.T) {
	noWait := defaults
	noWait.Wait = false
	const failed, late = "Failed to delete pod ns/a due to: ", "timeout reached while pods were still running. "
	const wayOut = ". Node n stays cordoned; clear what holds these pods, or raise delete_options.wait_timeout."
	for _, c := range []struct {
		refusal error
		options Options
		want    string
		touched bool
	}{
		{errBudget, defaults, late + failed + strings.TrimSuffix(errBudget.Error(), ".") + wayOut, false},
		{errBudget, noWait, failed + errBudget.Error(), false},
		{status(403, "denied"), defaults, failed + "denied", false},
		{status(500, "This pod has more than one PodDisruptionBudget"), defaults, failed + "This pod has more than one PodDisruptionBudget", false},
		{status(503, "restarting"), noWait, late + failed + "restarting" + wayOut, false},
		{status(409, "the budget was modified"), noWait, late + failed + "the budget was modified" + wayOut, false},
		{errors.New("cut"), defaults, late + failed + "cut" + wayOut, true},
		{status(404, "says a proxy"), defaults, late + "Pod ns/a is still terminating" + wayOut, true},
		{status(404, "gone"), noWait, "<nil>", true},
		{status(409, "the UID in the precondition (a-1) does not match"), noWait, "<nil>", true},
	} {
		cluster := newCluster(pod("a"))
		cluster.refuse = func(*corev1.Pod) error { return c.refusal }
		out := cluster.drain(t, c.options)
		if fmt.Sprint(out.err) != c.want || out.Touched != c.touched || !cluster.cordoned {
			t.Errorf("%v: got %+v", c.refusal, out)
		}
		if strings.HasPrefix(c.want, late) != (out.took == 600*time.Second) {
			t.Errorf("%v: took %v", c.refusal, out.took)
		}
	}
}

func TestSuccessMeansEveryPodIsGone(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var pods []*corev1.Pod
		for i := range 1 + random.IntN(40) {
			pods = append(pods, pod(fmt.Sprint("p", i)))
		}
		c := newCluster(pods...)
		stuck := seed%4 == 0
		c.refuse = func(p *corev1.Pod) error {
			if stuck && p.Name == "p0" {
				return errBudget
			}
			return []error{nil, nil, errBudget, status(500, "etcd"), errors.New("cut")}[random.IntN(5)]
		}
		c.linger = func() time.Duration { return time.Duration(random.IntN(60_000)) * time.Millisecond }
		c.watchFor = func() time.Duration { return time.Duration(random.IntN(40)-10) * time.Second }
		c.dropEvent = func() bool { return random.IntN(3) == 0 }
		out := c.drain(t, defaults)
		if want := map[bool]int{true: 1}[stuck]; out.left != want || (out.err != nil) != stuck || c.mostAsked > kube.MaxInFlight {
			t.Errorf("seed %d: %d at a time, %+v", seed, c.mostAsked, out)
		}
	}
}
