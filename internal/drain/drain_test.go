package drain

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

func TestDrainEndsWhenTheLastPodIsGone(t *testing.T) {
	got := runDrain(t, fake.NewCluster(fake.Pod("a"), fake.Pod("b"), fake.Pod("static", fake.Mirror)))
	expect(t, "the drain", "true true [a b][static][][] <nil> 7.01s",
		got.Changed, got.TouchedPods, got.lists(), got.err, got.took)
	expect(t, "the warnings", "[1 pods of node n: mirror pods cannot be removed]", got.warnings)
}

func TestRequestsBeforeTheFirstEviction(t *testing.T) {
	for _, c := range []struct {
		call fake.Call
		errs []error
		want string
	}{
		{fake.GetNode, []error{fake.ErrUnavailable, fake.ErrCut, fake.ErrUnavailable}, "true true <nil>"},
		{fake.GetNode, []error{fake.ErrCut}, "false false Failed to retrieve node 'n' due to: cut"},
		{fake.PatchNode, []error{fake.ErrCut, fake.ErrUnavailable}, "true true <nil>"},
		{fake.PatchNode, []error{fake.ErrForbidden}, "false false Failed to patch node due to: denied"},
		{
			fake.PatchNode, []error{fake.ErrCut, fake.ErrForbidden},
			"true false Failed to patch node due to: denied. No answer came, so node n may have been changed",
		},
		{fake.ListPods, []error{fake.ErrUnavailable, fake.ErrCut}, "true true <nil>"},
		{
			fake.ListPods, slices.Repeat([]error{fake.ErrUnavailable}, 100),
			"false false Failed to list pod from node n due to: restarting",
		},
	} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.FailWith(c.call, c.errs...)
		got := runDrain(t, cluster)
		expect(t, fmt.Sprint(c.call, ": ", c.errs[0]), c.want, got.Changed, got.TouchedPods, got.err)
		if cluster.Cordoned != got.Changed || got.took > 35*time.Second {
			t.Errorf("%s: %v: cordoned is %v after %v", c.call, c.errs[0], cluster.Cordoned, got.took)
		}
	}
}

func TestAnEvictionIsRetriedAfterATransientRefusal(t *testing.T) {
	withRetryAfter := func(err error) error { return retry.WithHeader(err, http.Header{"Retry-After": {"10"}}) }
	backlog := fake.Status(403, "DisruptedPods map too big - too many evictions not confirmed by PDB controller")
	for name, c := range map[string]struct {
		refusal     error
		least, most time.Duration
	}{
		"a budget's backlog":     {backlog, 0, time.Second},
		"Retry-After":            {withRetryAfter(fake.Status(429, "too many")), 10 * time.Second, 11 * time.Second},
		"a budget's Retry-After": {withRetryAfter(fake.ErrBudget), 0, time.Second},
	} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.RefuseWith(c.refusal)
		cluster.TerminationTime = fake.Always(time.Duration(0))
		if got := runDrain(t, cluster); got.err != nil || got.took < c.least || got.took > c.most {
			t.Errorf("%s: got %v after %v on the test's clock", name, got.err, got.took)
		}
	}
}

func TestARestartingAPIServerMayForbidAtFirst(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"))
	cluster.RefuseWith(fake.ErrDial, fake.Status(403, "no roles yet"))
	got := runDrain(t, cluster)
	expect(t, "the drain", "[a][][][] <nil>", got.lists(), got.err)
}

func TestABudgetIsRetriedSoonAfterItOpens(t *testing.T) {
	for _, c := range []struct {
		watched    bool
		opensAfter time.Duration
		maxLag     time.Duration
	}{
		{true, 8 * time.Second, 0},
		{true, 100 * time.Second, 0},
		{false, 8 * time.Second, time.Second},
		{false, 100 * time.Second, 5 * time.Second},
	} {
		opensAt := fake.Epoch.Add(c.opensAfter)
		cluster := fake.NewCluster(fake.Pods(20)...)
		if c.watched {
			cluster.BudgetOpensAt = opensAt
		}
		cluster.RefuseEviction = func(*corev1.Pod) error {
			if time.Now().Before(opensAt) {
				return fake.ErrBudget
			}
			return nil
		}
		got := runDrain(t, cluster)
		// The pods take 7 s to terminate, and each request takes 10 ms.
		maxTime := c.opensAfter + c.maxLag + 7300*time.Millisecond
		maxRequests := 20*(9+int(c.opensAfter.Seconds())/5) + 40
		if requests := len(cluster.Calls.Evictions); got.err != nil || got.took > maxTime || requests > maxRequests {
			t.Errorf("%+v: %v after %v and %d requests", c, got.err, got.took, requests)
		}
	}
}

func TestCriticalPodsGoLast(t *testing.T) {
	criticalLast := func(o *Options) { o.CriticalLast = true }
	cluster := fake.NewCluster(fake.Pod("dns", fake.Critical), fake.Pod("web"))
	got := runDrain(t, cluster, criticalLast)
	expect(t, "the drain", "[web-1 dns-1] <nil> 14.02s", cluster.Calls.Evictions, got.err, got.took)

	cluster = fake.NewCluster(fake.Pod("dns", fake.Critical), fake.Pod("web"))
	cluster.TerminationTime = fake.Always(time.Hour)
	got = runDrain(t, cluster, criticalLast)
	isDeferred := got.Remaining[0].Reason == state.DeferredAsCritical
	expect(t, "a drain that is held up", "[web-1] true", cluster.Calls.Evictions, isDeferred)
}

func TestPodsLongPastTheirDeletionAreSkipped(t *testing.T) {
	stale := fake.Pod("stale", fake.EmptyDir, fake.TerminatingUntil(fake.Epoch.Add(-time.Minute)))
	cluster := fake.NewCluster(fake.Pod("a"), stale)
	cluster.TerminationTime = fake.Always(time.Hour)
	got := runDrain(t, cluster, func(o *Options) { o.SkipWaitForDeleteTimeout = 3 * time.Second })
	expect(t, "the drain", "[][][a stale][] <nil> 33.01s true", got.lists(), got.err, got.took, got.TouchedPods)
}

func TestADrainThatIsDoneDoesNotTimeOut(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"))
	cluster.DropEvent = fake.Always(true)
	got := runDrain(t, cluster, func(o *Options) { o.Timeout = 10 * time.Second })
	expect(t, "the drain", "[a][][][] <nil> 10s", got.lists(), got.err, got.took)
}

// newFlakyCluster fails and delays at random. With stuck, a budget never lets the pod p0 go.
func newFlakyCluster(random *rand.Rand, stuck bool) *fake.Cluster {
	pods := fake.Pods(1 + random.IntN(40))
	for _, pod := range pods[:random.IntN(len(pods))] {
		fake.ToleratesCordon(pod)
	}
	cluster := fake.NewCluster(pods...)
	responses := []error{nil, nil, fake.ErrBudget, fake.Status(500, "etcd"), fake.ErrCut}
	cluster.RefuseEviction = func(pod *corev1.Pod) error {
		if stuck && pod.Name == "p0" {
			return fake.ErrBudget
		}
		return responses[random.IntN(len(responses))]
	}
	cluster.TerminationTime = func() time.Duration { return time.Duration(random.IntN(60_000)) * time.Millisecond }
	cluster.WatchTime = func() time.Duration { return time.Duration(random.IntN(40)-10) * time.Second }
	cluster.DropEvent = func() bool { return random.IntN(10) == 0 }
	cluster.Fail = func(call fake.Call) error {
		if call == fake.ListPods && random.IntN(5) == 0 {
			return fake.ErrUnavailable
		}
		return nil
	}
	return cluster
}

func TestSuccessMeansEveryPodIsGone(t *testing.T) {
	isSuccessor := func(uid types.UID) bool { return strings.HasSuffix(string(uid), "successor") }
	for seed := range uint64(100) {
		stuck := seed%4 == 0
		cluster := newFlakyCluster(rand.New(rand.NewPCG(seed, 0)), stuck)
		total := len(cluster.Pods)
		got := runDrain(t, cluster)

		wantLeft := 0
		if stuck {
			wantLeft = 1
		}
		originals := slices.DeleteFunc(slices.Clone(got.podsLeft), func(pod corev1.Pod) bool {
			return isSuccessor(pod.UID)
		})
		expect(t, fmt.Sprintf("seed %d: %s, %v", seed, got.lists(), got.err),
			fmt.Sprint(wantLeft, wantLeft, total-wantLeft, stuck),
			len(originals), len(got.Remaining), len(got.Evicted), got.err != nil)
		if slices.ContainsFunc(cluster.Calls.Evictions, isSuccessor) {
			t.Errorf("seed %d: a successor was evicted: %v", seed, cluster.Calls.Evictions)
		}
		if parallel := cluster.Calls.MaxParallelEvictions; parallel > kube.MaxInFlight {
			t.Errorf("seed %d: %d evictions ran at a time", seed, parallel)
		}
	}
}
