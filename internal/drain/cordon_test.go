package drain

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/retry"
)

func (c *cluster) cordonAfter(pause time.Duration, cordoned bool) {
	time.AfterFunc(pause, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cordoned = cordoned
	})
}

func TestADrainFailsIfItsCordonIsLifted(t *testing.T) {
	const lifted = "Node n is not drained: its cordon was lifted during the drain, so pods can land on it again. Find out who uncordoned it, and run the task again."
	web := ofDeployment("web", "v1")
	for _, c := range []struct {
		name      string
		order     func(*Order)
		linger    time.Duration
		successor bool
		want      string
	}{
		{"the node is empty", func(*Order) {}, 7 * time.Second, false, "[web-a][][][] 8.01s"},
		{"a successor lands", func(*Order) {}, 7 * time.Second, true, "[][][web-a web-b][] 3s"},
		{"a pod is slow to go", func(*Order) {}, time.Hour, false, "[][][web-a][] 11s"},
		{"the deadline comes first", func(o *Order) { o.WaitTimeout = 5 }, time.Hour, false, "[][][web-a][] 6s"},
		{"a replacement is awaited", func(o *Order) { o.WaitForReplacements = true }, time.Millisecond, false, "[web-a][][][] 1"},
		{"the cordon would be undone", func(o *Order) { o.UncordonOnFailure = true }, 7 * time.Second, false, "[web-a][][][] 8.01s"},
	} {
		cluster := newCluster(pod("web-a", web, ready))
		cluster.linger = func() time.Duration { return c.linger }
		cluster.meanwhile = func() {
			cluster.cordonAfter(time.Second, false)
			if c.successor {
				cluster.after(2*time.Second, watch.Added, pod("web-b", web))
			}
		}
		out := cluster.drain(t, with(c.order))
		if got := fmt.Sprint(out.lists(), " ", out.took); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		message := fmt.Sprint(out.err)
		expect(t, c.name, "true false [web-a-1] false true", strings.HasPrefix(message, lifted), strings.Contains(message, "stays cordoned"),
			cluster.asked, out.Cordoned, out.Touched)
	}
}

func TestTheLastLookAtTheCordon(t *testing.T) {
	for name, c := range map[string]struct {
		errs []error
		want string
	}{
		"it is repeated":          {[]error{nil, status(503, "restarting"), errors.New("cut")}, "<nil>"},
		"a node that has gone":    {[]error{nil, status(404, "gone")}, "<nil>"},
		"one that cannot be read": {[]error{nil, status(403, "denied")}, "the cordon of node n could not be checked: denied. Node n stays cordoned."},
	} {
		cluster := newCluster(pod("a"))
		cluster.fault = failing("node", c.errs...)
		expect(t, name, c.want, cluster.drain(t, plain).err)
	}
}

func TestTheTasksOwnPodIsLeft(t *testing.T) {
	c := newCluster(pod("a"), pod("runner", emptyDir))
	out := c.drain(t, with(func(o *Order) { o.OwnPod = "runner-1" }))
	expect(t, "the drain", "[a][runner][][] <nil> [a-1] [Pod ns/runner was left on node n, because this task runs in it. "+
		"To empty the node, run the task from another one.]", out.lists(), out.err, c.asked, out.warnings)
}

func TestAPodWithoutAControllerGetsAWarning(t *testing.T) {
	out := newCluster(pod("kept", ownedBy("ConfigMap")), pod("done", ownedBy("ConfigMap"), finished), pod("db", controlledBy("StatefulSet", "db"))).drain(t, plain)
	expect(t, "the drain", "[db done kept][][][] <nil> [The drain of node n evicts pods that may never come back, as none of their owners is a controller: ns/kept.]",
		out.lists(), out.err, out.warnings)
}

func TestAnEvictionIsRetriedAfterATransientRefusal(t *testing.T) {
	pause := func(err error) error { return retry.WithHeader(err, http.Header{"Retry-After": {"10"}}) }
	for name, c := range map[string]struct {
		refusal     error
		least, most time.Duration
	}{
		"a budget's backlog": {status(403, "DisruptedPods map too big - too many evictions not confirmed by PDB controller"), 0, time.Second},
		"Retry-After":        {pause(status(429, "too many requests")), 10 * time.Second, 11 * time.Second},
		"that of a budget":   {pause(errBudget), 0, time.Second},
	} {
		cluster := newCluster(pod("a"))
		fault := failing("evict", c.refusal)
		cluster.refuse = func(*corev1.Pod) error { return fault("evict") }
		cluster.linger = func() time.Duration { return 0 }
		if out := cluster.drain(t, plain); out.err != nil || out.took < c.least || out.took > c.most {
			t.Errorf("%s: got %v after %v on the test's clock", name, out.err, out.took)
		}
	}
}

func TestSuccessorsThatLandWithoutAToleration(t *testing.T) {
	web := ofDeployment("web", "v1")
	for created, want := range map[time.Duration]string{
		2 * time.Second: "[web-a web-b][][][web-c] <nil>",  // its scheduler ignores the cordon, so it is not chased
		-time.Minute:    "[web-a web-b web-c][][][] <nil>", // it was bound late
	} {
		c, third := newCluster(pod("web-a", web)), pod("web-c", web)
		third.CreationTimestamp.Time = epoch.Add(created)
		c.meanwhile = func() {
			c.after(time.Second, watch.Added, pod("web-b", web))
			c.after(2*time.Second, watch.Added, third)
		}
		out := c.drain(t, plain)
		expect(t, fmt.Sprint("created at ", created), want, out.lists(), out.err)
	}
}
