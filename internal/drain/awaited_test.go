package drain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func withClaim(p *corev1.Pod) {
	p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
}

func waitingForAll(o *Order) {
	o.WaitForReplacements, o.WaitForVolumeDetach, o.WaitTimeout = true, true, 60
}

// The text is a stored format. Later releases must go on reading it.
const recordOfVersion1 = `{"version":1,"cordon":"2000-01-01T00:00:00Z","pods":[` +
	`{"namespace":"ns","name":"web-a","uid":"web-a-1","selector":"pod-template-hash=v1","volumes":{"data":"pv-data"}},` +
	`{"namespace":"ns","name":"web-a","uid":"web-a-1","selector":"pod-template-hash=v1","workload":{"apiVersion":"apps/v1","kind":"Deployment","name":"web","ready":1}}]}`

func TestADrainThatRunsOutOfTimeRecordsWhatItAwaits(t *testing.T) {
	c := newCluster(pod("web-a", ofDeployment("web", "v1"), ready, withClaim))
	c.attached = []string{"pv-data", "pv-other"}
	out := c.drain(t, with(func(o *Order) { waitingForAll(o); o.Selector = "pod-template-hash=v1" }))
	expect(t, "the drain", "true "+recordOfVersion1, out.err != nil, c.record)
	expect(t, "the lists of all VolumeAttachments", "1", c.fullLists)
}

func TestARepeatAwaitsWhatIsRecorded(t *testing.T) {
	const replacement, volume = "Deployment ns/web has 0 of the 1 ready pods", "volume pv-data of its claim data is still attached"
	for _, c := range []struct {
		name     string
		order    func(*Order)
		prepare  func(*cluster)
		want     string
		recorded int
	}{
		{"both", waitingForAll, func(*cluster) {}, volume, 4},
		{"the same selector", func(o *Order) { waitingForAll(o); o.Selector = "pod-template-hash = v1" }, func(*cluster) {}, volume, 2},
		{"the volume has gone", waitingForAll, func(c *cluster) { c.attached = nil }, replacement, 4},
		{"both have come", waitingForAll, func(c *cluster) {
			c.attached = nil
			c.meanwhile = func() { c.after(time.Second, watch.Added, pod("web-b", ofDeployment("web", "v1"), ready, elsewhere)) }
		}, "<nil>", 0},
		{"one option", func(o *Order) { o.WaitForVolumeDetach = true }, func(c *cluster) { c.attached = nil }, "<nil>", 1},
		{"no option", func(*Order) {}, func(*cluster) {}, "<nil>", 2},
		{"other pods", func(o *Order) { waitingForAll(o); o.Selector = "app=db" }, func(*cluster) {}, "<nil>", 2},
		{"a new cordon of kubectl's", waitingForAll, func(c *cluster) { c.cordonedAt = epoch.Add(time.Hour) }, "<nil>", 0},
		{"a new cordon of ours", waitingForAll, func(c *cluster) { c.cordoned = false }, "<nil>", 0},
		{"a later format", waitingForAll, func(c *cluster) { c.record = `{"version":2}` }, "annotation ferry.kube/awaited of node n cannot be read", 0},
	} {
		cluster := newCluster()
		cluster.cordoned, cluster.record, cluster.attached = true, recordOfVersion1, []string{"pv-data"}
		c.prepare(cluster)
		out := cluster.drain(t, with(c.order))
		if recorded := strings.Count(cluster.record, `"uid"`); !strings.Contains(fmt.Sprint(out.err), c.want) || recorded != c.recorded {
			t.Errorf("%s: got %v, and the record %s", c.name, out.err, cluster.record)
		}
		expect(t, c.name, "[][][][] false", out.lists(), out.Touched)
	}
}

func TestARecordThatIsRefusedGetsAWarning(t *testing.T) {
	c := newCluster(pod("a", withClaim))
	c.fault = func(call string) error { return map[string]error{"record": status(403, "denied")}[call] }
	out := c.drain(t, with(waitingForAll))
	expect(t, "the drain", "[a][][][] <nil> true", out.lists(), out.err, strings.Contains(fmt.Sprint(out.warnings), "could not be updated"))
}
