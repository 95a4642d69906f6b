package drain

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

var plain = Order{Options: defaults}

// lists gives the names in evicted, ignored, remaining and returned.
func (o outcome) lists() string {
	var all []string
	for _, list := range [][]Entry{o.Evicted, o.Ignored, o.Remaining, o.Returned} {
		var names []string
		for _, entry := range list {
			names = append(names, entry.Name)
		}
		all = append(all, fmt.Sprint(names))
	}
	return strings.Join(all, "")
}

func expect(t *testing.T, what, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

func TestDrainEndsWhenTheLastPodIsGone(t *testing.T) {
	out := newCluster(pod("a"), pod("b"), pod("static", mirror)).drain(t, plain)
	expect(t, "the drain", "true true [a b][static][][] <nil> 7.01s [cannot delete mirror Pods using API server: ns/static.]",
		out.Cordoned, out.Touched, out.lists(), out.err, out.took, out.warnings)
}

func TestCallsBeforeTheFirstEviction(t *testing.T) {
	cut, down := errors.New("cut"), status(503, "restarting")
	for _, c := range []struct {
		call string
		errs []error
		want string
	}{
		{"node", []error{down, cut, down}, "true true <nil>"},
		{"node", []error{cut}, "false false Failed to retrieve node 'n' due to: cut"},
		{"patch", []error{cut, down}, "true true <nil>"},
		{"patch", []error{status(403, "denied")}, "false false Failed to patch node due to: denied"},
		{"patch", []error{cut, status(403, "denied")}, "true false Failed to patch node due to: denied. No answer came, so node n may have been changed"},
		{"list", []error{down, cut}, "true true <nil>"},
		{"list", slices.Repeat([]error{down}, 100), "false false Failed to list pod from node n due to: restarting"},
	} {
		cluster := newCluster(pod("a"))
		cluster.fault = failing(c.call, c.errs...)
		out := cluster.drain(t, plain)
		expect(t, fmt.Sprint(c.call, c.errs[0]), c.want, out.Cordoned, out.Touched, out.err)
		if cluster.cordoned != out.Cordoned || out.took > 35*time.Second {
			t.Errorf("%s %v: cordoned is %v after %v", c.call, c.errs[0], cluster.cordoned, out.took)
		}
	}
}

func TestAPodOnItsWayIsAskedOnlyForAShorterGrace(t *testing.T) {
	for grace, want := range map[int]string{-1: "false [] <nil>", 30: "false [] <nil>", 29: "true [a-1] <nil>"} {
		c := newCluster(pod("a", ending(epoch)))
		out := c.drain(t, Order{Options: Options{Force: true, TerminateGracePeriod: &grace}})
		expect(t, fmt.Sprint("grace ", grace), want, out.Touched, c.asked, out.err)
	}
}

func TestRefusals(t *testing.T) {
	noWait := with(func(o *Order) { o.Wait = false })
	const failed, late, cordoned = "Failed to delete pod ns/a due to: ", "timeout reached while pods were still running. ", ". Node n stays cordoned."
	const again = ". Run the task again when that has passed" + cordoned
	for _, c := range []struct {
		refusal error
		order   Order
		want    string
		touched bool
	}{
		{errBudget, plain, late + failed + errBudget.Error() + " The disruption budget b needs 2 healthy pods and has 2 currently. " +
			"Get the budget's pods ready, relax it, or raise delete_options.wait_timeout" + cordoned, false},
		{errBudget, noWait, failed + errBudget.Error(), false},
		{status(403, "denied"), plain, failed + "denied. Grant the right that is missing" + cordoned, false},
		{status(500, "It has more than one PodDisruptionBudget"), plain,
			failed + "It has more than one PodDisruptionBudget. Make one budget at most select each pod" + cordoned, false},
		{status(503, "restarting"), noWait, late + failed + "restarting" + again, false},
		{status(409, "the budget was modified"), noWait, late + failed + "the budget was modified" + again, false},
		{errors.New("cut"), plain, late + failed + "cut" + again, true},
		{&net.OpError{Op: "dial", Err: errors.New("refused")}, plain, late + failed + "dial: refused" + again, false},
		{status(404, "says a proxy"), plain,
			late + "Pod ns/a is still terminating: the request to remove it was not refused, but it was not seen to go. Run the task again" + cordoned, true},
		{status(404, "gone"), noWait, "<nil>", true},
		{status(409, "the UID in the precondition (a-1) does not match"), noWait, "<nil>", true},
	} {
		cluster := newCluster(pod("a"))
		cluster.refuse = func(*corev1.Pod) error { return c.refusal }
		out := cluster.drain(t, c.order)
		expect(t, c.refusal.Error(), fmt.Sprint(c.want, " ", c.touched, " true"), out.err, out.Touched, cluster.cordoned)
		if strings.HasPrefix(c.want, late) != (out.took == 600*time.Second) {
			t.Errorf("%v: took %v", c.refusal, out.took)
		}
	}
}

func manyPods(n int) (pods []*corev1.Pod) {
	for i := range n {
		pods = append(pods, pod(fmt.Sprint("p", i)))
	}
	return pods
}

func TestAFinalRefusalSparesNoOtherPod(t *testing.T) {
	c := newCluster(manyPods(50)...)
	c.refuse = func(p *corev1.Pod) error { return map[string]error{"p0": status(403, "denied")}[p.Name] }
	out := c.drain(t, with(func(o *Order) { o.UncordonOnFailure = true }))
	expect(t, "the drain", "50 50 false false true Failed to delete pod ns/p0 due to: denied. Grant the right that is missing. "+
		"Pod ns/p1 is still terminating: its grace period of 30 s is still running. Likewise ns/p2, ns/p3 and 46 more. "+
		"Run the task again later, or raise delete_options.wait_timeout. The cordon of node n was undone.",
		len(c.asked), len(out.Remaining), c.cordoned, out.Cordoned, out.Touched, out.err)
}

func TestABudgetIsRetriedSoonAfterItOpens(t *testing.T) {
	for _, c := range []struct {
		watched bool
		opens   time.Duration
		late    time.Duration
	}{{true, 8 * time.Second, 0}, {true, 100 * time.Second, 0}, {false, 8 * time.Second, time.Second}, {false, 100 * time.Second, 5 * time.Second}} {
		cluster := newCluster(manyPods(20)...)
		if c.watched {
			cluster.budgetOpensAt = epoch.Add(c.opens)
		}
		cluster.refuse = func(*corev1.Pod) error { return map[bool]error{true: errBudget}[time.Since(epoch) < c.opens] }
		out := cluster.drain(t, plain)
		// The pods linger for 7 s, and each call takes 10 ms.
		if out.err != nil || out.took > c.opens+c.late+7300*time.Millisecond || len(cluster.asked) > 20*(9+int(c.opens.Seconds())/5)+40 {
			t.Errorf("%+v: %v after %v and %d calls", c, out.err, out.took, len(cluster.asked))
		}
	}
}

func TestPodsThatLandAfterTheCordon(t *testing.T) {
	db := controlledBy("StatefulSet", "db")
	for _, c := range []struct {
		name     string
		newcomer *corev1.Pod
		want     string
	}{
		{"a stranger is evicted", pod("late", controlledBy("Job", "other")), "[db-0 late][][][] <nil> 9.01s"},
		{"one of an evicted pod's controller has come back", pod("db-1", db, tolerant), "[db-0][][][db-1] <nil> 7.01s"},
		{"but not if a cordon keeps it away", pod("db-1", db), "[db-0 db-1][][][] <nil> 9.01s"},
		{"one that is not selected is not heeded", pod("late", ofDeployment("web", "skip")), "[db-0][][][] <nil> 7.01s"},
		{"a DaemonSet's is ignored", pod("agent", ownedBy("DaemonSet")), "[db-0][agent][][] <nil> 7.01s"},
		{"one that may not be removed fails the drain", pod("cache", ownedBy("Job"), emptyDir), "[db-0][][cache][] Pods that may not be removed came to the node " +
			"after the cordon. Pod ns/cache remains: it has local storage. Set delete_options.delete_emptydir_data. Node n stays cordoned. 7.01s"},
	} {
		cluster := newCluster(pod("db-0", db))
		cluster.meanwhile = func() { cluster.after(2*time.Second, watch.Added, c.newcomer) }
		out := cluster.drain(t, with(func(o *Order) { o.IgnoreDaemonSets, o.Selector = true, "pod-template-hash!=skip" }))
		expect(t, c.name, c.want, out.lists(), out.err, out.took)
	}
}

func TestASuccessorThatMayLandHereIsAwaitedBriefly(t *testing.T) {
	out := newCluster(pod("db-0", controlledBy("StatefulSet", "db"), tolerant)).drain(t, plain)
	expect(t, "the drain", "[db-0][][][db-0] <nil> 8.01s 1", out.lists(), out.err, out.took, len(out.warnings))
}

func TestCriticalPodsGoLast(t *testing.T) {
	order := with(func(o *Order) { o.CriticalLast = true })
	c := newCluster(pod("dns", critical), pod("web"))
	out := c.drain(t, order)
	expect(t, "the drain", "[web-1 dns-1] <nil> 14.02s", c.asked, out.err, out.took)

	c = newCluster(pod("dns", critical), pod("web"))
	c.linger = func() time.Duration { return time.Hour }
	out = c.drain(t, order)
	expect(t, "one that is held up", "[web-1] it is system-critical, and critical_last keeps it until the other pods are gone", c.asked, out.Remaining[0].Reason)
}

func TestSkippingPodsPastTheirTime(t *testing.T) {
	c := newCluster(pod("a"), pod("stale", emptyDir, ending(epoch.Add(-time.Minute))))
	c.linger = func() time.Duration { return time.Hour }
	out := c.drain(t, with(func(o *Order) { o.SkipWaitForDeleteTimeout = 3 }))
	expect(t, "the drain", "[][][a stale][] <nil> 33.01s true", out.lists(), out.err, out.took, out.Touched)
}

func TestADrainThatIsDoneDoesNotTimeOut(t *testing.T) {
	c := newCluster(pod("a"))
	c.dropEvent = func() bool { return true }
	out := c.drain(t, with(func(o *Order) { o.WaitTimeout = 10 }))
	expect(t, "the drain", "[a][][][] <nil> 10s", out.lists(), out.err, out.took)
}

func TestAStopRequestUndoesTheCordonIfAsked(t *testing.T) {
	c := newCluster(pod("a"))
	out := c.run(t, func(ctx context.Context, n Node) (Report, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, time.Second, errors.New("stopped"))
		defer cancel()
		return n.Drain(ctx, with(func(o *Order) { o.UncordonOnFailure = true }))
	})
	expect(t, "the drain", "[][][a][] false true 1s true", out.lists(), c.cordoned, out.Touched, out.took, strings.HasPrefix(out.err.Error(), "stopped. Pod ns/a"))
}

func TestAPodThatLandsDuringTheWaitForReplacementsIsEvicted(t *testing.T) {
	web := ofDeployment("web", "v1")
	c := newCluster(pod("web-a", web, ready))
	c.meanwhile = func() {
		c.after(10*time.Second, watch.Added, pod("late"))
		c.after(20*time.Second, watch.Added, pod("web-b", web, ready, tolerant))
	}
	out := c.drain(t, with(func(o *Order) { o.WaitForReplacements = true }))
	expect(t, "the drain", "[late web-a][][][web-b] <nil>", out.lists(), out.err)
}

func TestReplacementsAreAwaitedForPodsThatAreSkippedOrWereStopping(t *testing.T) {
	web := ofDeployment("web", "v1")
	for name, p := range map[string]*corev1.Pod{"skipped": pod("web-a", web, ready), "stopping": pod("web-a", web, ready, ending(epoch))} {
		c := newCluster(p)
		c.deployment, c.linger = settledDeployment(), func() time.Duration { return time.Hour }
		out := c.drain(t, with(func(o *Order) { o.WaitForReplacements, o.SkipWaitForDeleteTimeout = true, 3 }))
		expect(t, name, "timeout reached while pods were still running. Pod ns/web-a was evicted, but Deployment ns/web has 0 of the 1 ready pods that it had; "+
			"not ready: web-a (it is terminating). Get the replacements ready, or raise delete_options.wait_timeout. Node n stays cordoned.", out.err)
	}
}

func TestAnAnswerThatWasOvertakenHoldsNoLaterLoopUp(t *testing.T) {
	web := ofDeployment("web", "v1")
	first := pod("web-a", web, ready)
	c := newCluster(first)
	c.refuse = func(*corev1.Pod) error { return status(403, "denied") }
	c.meanwhile = func() {
		c.after(time.Millisecond, watch.Deleted, first)
		c.after(time.Second, watch.Added, pod("late"))
		c.after(2*time.Second, watch.Added, pod("web-b", web, ready, tolerant))
	}
	out := c.drain(t, with(func(o *Order) { o.WaitForReplacements = true }))
	expect(t, "the drain", "[web-a][][late][web-b] true", out.lists(), out.took < 3*time.Second)
}

func TestARestartingAPIServerMayForbidAtFirst(t *testing.T) {
	c := newCluster(pod("a"))
	fault := failing("evict", &net.OpError{Op: "dial", Err: errors.New("refused")}, status(403, "no roles yet"))
	c.refuse = func(*corev1.Pod) error { return fault("evict") }
	out := c.drain(t, plain)
	expect(t, "the drain", "[a][][][] <nil>", out.lists(), out.err)
}

func TestOptionsThatMakeNoSense(t *testing.T) {
	for want, o := range map[string]Options{
		"wait_timeout":                 {WaitTimeout: -1},
		"skip_wait_for_delete_timeout": {SkipWaitForDeleteTimeout: -1},
		"surge has to wait":            {Surge: true},
		"critical_last has to wait":    {CriticalLast: true},
		"wait_for_replacements has":    {WaitForReplacements: true},
		"wait_for_volume_detach has":   {WaitForVolumeDetach: true},
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
	out := newCluster(pod("a")).drain(t, with(func(o *Order) { o.WaitTimeout, o.SkipWaitForDeleteTimeout = 1<<62, 1<<62 }))
	expect(t, "a drain with huge times", "[a][][][] <nil>", out.lists(), out.err)
}

func TestSuccessMeansEveryPodIsGone(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		pods := manyPods(1 + random.IntN(40))
		for _, p := range pods[:random.IntN(len(pods))] {
			tolerant(p)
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
		c.dropEvent = func() bool { return random.IntN(10) == 0 }
		c.fault = func(call string) error {
			return map[bool]error{true: status(503, "restarting")}[call == "list" && random.IntN(5) == 0]
		}
		out := c.drain(t, plain)

		isSuccessor := func(uid types.UID) bool { return strings.HasSuffix(string(uid), "successor") }
		originals := pick.Where(out.left, func(p corev1.Pod) bool { return !isSuccessor(p.UID) })
		want := map[bool]int{true: 1}[stuck]
		if len(originals) != want || len(out.Remaining) != want || len(out.Evicted) != len(pods)-want || (out.err != nil) != stuck ||
			slices.ContainsFunc(c.asked, isSuccessor) || c.mostAsked > kube.MaxInFlight {
			t.Errorf("seed %d: %d at a time, %s, %v", seed, c.mostAsked, out.lists(), out.err)
		}
	}
}
