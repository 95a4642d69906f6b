package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/drain/fake"
)

func withBothWaits(task *testTask) {
	withReplacements(task)
	withVolumeDetach(task)
	withTimeout(60)(task)
}

func TestARepeatedTaskWaitsForWhatIsRecorded(t *testing.T) {
	const (
		noReplacement = "Deployment ns/web has 0 of the 1 ready pods"
		stillAttached = "volume pv-data of its claim data is still attached"
		unreadable    = "annotation ferry.kube/awaited of node n cannot be read"
	)
	selecting := func(selector string) func(*testTask) {
		return func(task *testTask) {
			withBothWaits(task)
			task.PodSelectors = []string{selector}
		}
	}
	unchanged := func(*fake.Cluster) {}
	detached := func(cluster *fake.Cluster) { cluster.AttachedVolumes = nil }
	detachedAndReplaced := func(cluster *fake.Cluster) {
		detached(cluster)
		replacement := fake.Pod("web-b", ofWeb, fake.Ready, fake.OnOtherNode)
		cluster.OnStart = func() { cluster.AddAfter(time.Second, replacement) }
	}
	cordonedAgain := func(cluster *fake.Cluster) { cluster.CordonedAt = fake.Epoch.Add(time.Hour) }
	uncordoned := func(cluster *fake.Cluster) { cluster.Cordoned = false }
	version2 := func(cluster *fake.Cluster) { cluster.Record = `{"version":2}` }
	for _, c := range []struct {
		name        string
		edit        func(*testTask)
		prepare     func(*fake.Cluster)
		want        string
		wantEntries int
	}{
		{"both", withBothWaits, unchanged, stillAttached, 4},
		{"the same selector", selecting("pod-template-hash = v1"), unchanged, stillAttached, 2},
		{"the volume has gone", withBothWaits, detached, noReplacement, 4},
		{"both have come", withBothWaits, detachedAndReplaced, "<nil>", 0},
		{"one option", withVolumeDetach, detached, "<nil>", 1},
		{"no option", withDefaults, unchanged, "<nil>", 2},
		{"other pods", selecting("app=db"), unchanged, "<nil>", 2},
		{"a new cordon of kubectl's", withBothWaits, cordonedAgain, "<nil>", 0},
		{"a new cordon of ours", withBothWaits, uncordoned, "<nil>", 0},
		{"a later format", withBothWaits, version2, unreadable, 0},
	} {
		cluster := fake.NewCluster()
		cluster.Cordoned = true
		cluster.Record = fake.RecordVersion1
		cluster.AttachedVolumes = []string{"pv-data"}
		c.prepare(cluster)
		task := runDrain(t, cluster, c.edit)
		entries := strings.Count(cluster.Record, `"uid"`)
		if !strings.Contains(fmt.Sprint(task.err), c.want) || entries != c.wantEntries {
			t.Errorf("%s: got %v, and the record %s", c.name, task.err, cluster.Record)
		}
		expect(t, c.name, "[][][][] false", task.lists(), task.touched)
	}
}

func TestARecordThatIsRefusedGetsAWarning(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a", fake.WithClaim))
	cluster.FailWith(fake.SaveRecord, fake.ErrForbidden, fake.ErrForbidden)
	task := runDrain(t, cluster, withBothWaits)
	expect(t, "the drain", "[a][][][] <nil>", task.lists(), task.err)
	expect(t, "the warnings", "[The annotation ferry.kube/awaited of node n could not be updated, so a repeat of this "+
		"task may not wait for the right replacements and volumes: denied]", task.warnings)
}
