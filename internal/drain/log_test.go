package drain

import (
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/drain/fake"
)

func TestEachStepIsLoggedOnce(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("b"), fake.Pod("held"), fake.Pod("static", fake.Mirror))
	cluster.RefuseAlways("held", fake.Status(429, "Not now."))
	got := runDrain(t, cluster, func(o *Options) { o.Timeout = 10 * time.Second })
	for text, want := range map[string]int{
		"node patched: node=n unschedulable=true":       1,
		"planned: node=n pods=4 to_remove=3 blocking=0": 1,
		"asked to remove a pod: pod=ns/a ":              1,
		"asked to remove a pod: pod=ns/held ":           1,
		"pod gone: pod=ns/a ":                           1,
		"pod gone: ":                                    2,
	} {
		if count := strings.Count(got.log, text); count != want {
			t.Errorf("%q is there %d times, not %d, in:\n%s", text, count, want, got.log)
		}
	}
}
