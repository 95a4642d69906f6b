package drain

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestADrainTellsItsStory(t *testing.T) {
	c := newCluster(pod("a"), pod("b"), pod("held"), pod("static", mirror))
	c.refuse = func(p *corev1.Pod) error {
		if p.Name == "held" {
			return status(429, "Not now.")
		}
		return nil
	}
	out := c.drain(t, with(func(o *Order) { o.WaitTimeout = 10 }))
	for text, times := range map[string]int{
		"node patched: node=n unschedulable=true":             1,
		"planned: node=n pods=4 to_remove=3 blocking=0":       1,
		"asked to remove a pod: pod=ns/a ":                    1,
		"asked to remove a pod: pod=ns/held ":                 1,
		"pod gone: pod=ns/a ":                                 1,
		"pod gone: ":                                          2,
		"progress: ":                                          2,
		`"waiting for 3 of 3 pods: ns/a, ns/b (its grace `:    1,
		`"waiting for 1 of 3 pods: ns/held (Not now)" durati`: 1,
	} {
		if got := strings.Count(out.log, text); got != times {
			t.Errorf("%q is there %d times, not %d, in:\n%s", text, got, times, out.log)
		}
	}
}

func TestProgressNamesAllThatHoldsADrain(t *testing.T) {
	gone, restarted := &account{pod: pod("a"), goneAt: epoch, verdict: remove}, &account{pod: pod("b"), verdict: remove}
	restarted.surge = surge{deployment: "ns/web", restarted: true}
	l := &ledger{Options: defaults, accounts: []*account{gone, restarted, {pod: pod("late"), verdict: blockUnmanaged}}}
	expect(t, "the status", "waiting for 3 of 3 pods: ns/a (its volume is attached); "+
		"ns/b (Deployment ns/web was restarted for surge, and keeps it until the replacement is available); ns/late ("+obstacles[0].reason+")",
		l.status(map[*account]holdup{gone: {wasEvicted, "its volume is attached", "Wait"}}, epoch).Detail)
}
