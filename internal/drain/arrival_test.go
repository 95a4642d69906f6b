package drain

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
)

var ofWeb = fake.OfDeployment("web", "v1")

func waitForReplacements(o *Options) { o.WaitForReplacements = true }

func TestPodsThatLandAfterTheCordon(t *testing.T) {
	db := fake.ControlledBy("StatefulSet", "db")
	for _, c := range []struct {
		name    string
		arrival *corev1.Pod
		want    string
	}{
		{"an unrelated pod is evicted", fake.Pod("late", fake.ControlledBy("Job", "other")), "[db-0 late][][][] 9.01s"},
		{"a successor has returned", fake.Pod("db-1", db, fake.ToleratesCordon), "[db-0][][][db-1] 7.01s"},
		{"but not if a cordon keeps it away", fake.Pod("db-1", db), "[db-0 db-1][][][] 9.01s"},
		{"an unselected pod is not tracked", fake.Pod("late", fake.OfDeployment("web", "skip")), "[db-0][][][] 7.01s"},
		{"a DaemonSet's pod is ignored", fake.Pod("agent", fake.OwnedBy("DaemonSet")), "[db-0][agent][][] 7.01s"},
	} {
		cluster := fake.NewCluster(fake.Pod("db-0", db))
		cluster.OnStart = func() { cluster.AddAfter(2*time.Second, c.arrival) }
		got := runDrain(t, cluster, func(o *Options) {
			o.IgnoreDaemonSets = true
			o.Selector = "pod-template-hash!=skip"
		})
		expect(t, c.name, c.want+" <nil>", got.lists(), got.took, got.err)
	}
}

func TestASuccessorThatMayLandHereIsAwaitedBriefly(t *testing.T) {
	got := runDrain(t, fake.NewCluster(fake.Pod("db-0", fake.ControlledBy("StatefulSet", "db"), fake.ToleratesCordon)))
	expect(t, "the drain", "[db-0][][][db-0] <nil> 8.01s 1", got.lists(), got.err, got.took, len(got.warnings))
}

func TestSuccessorsThatLandWithoutAToleration(t *testing.T) {
	for createdAfter, want := range map[time.Duration]string{
		2 * time.Second: "[web-a web-b][][][web-c] <nil>",  // Its scheduler ignores the cordon, so it is left.
		-time.Minute:    "[web-a web-b web-c][][][] <nil>", // It was bound late.
	} {
		third := fake.Pod("web-c", ofWeb)
		third.CreationTimestamp.Time = fake.Epoch.Add(createdAfter)
		cluster := fake.NewCluster(fake.Pod("web-a", ofWeb))
		cluster.OnStart = func() {
			cluster.AddAfter(time.Second, fake.Pod("web-b", ofWeb))
			cluster.AddAfter(2*time.Second, third)
		}
		got := runDrain(t, cluster)
		expect(t, fmt.Sprint("created after ", createdAfter), want, got.lists(), got.err)
	}
}

func TestAPodThatLandsDuringTheWaitForReplacementsIsEvicted(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
	cluster.OnStart = func() {
		cluster.AddAfter(10*time.Second, fake.Pod("late"))
		cluster.AddAfter(20*time.Second, fake.Pod("web-b", ofWeb, fake.Ready, fake.ToleratesCordon))
	}
	got := runDrain(t, cluster, waitForReplacements)
	expect(t, "the drain", "[late web-a][][][web-b] <nil>", got.lists(), got.err)
}

func TestAnAbandonedRequestDoesNotHoldALaterEvictionLoopUp(t *testing.T) {
	first := fake.Pod("web-a", ofWeb, fake.Ready)
	cluster := fake.NewCluster(first)
	cluster.RefuseEviction = func(*corev1.Pod) error { return fake.ErrForbidden }
	cluster.OnStart = func() {
		cluster.DeleteAfter(time.Millisecond, first)
		cluster.AddAfter(time.Second, fake.Pod("late"))
		cluster.AddAfter(2*time.Second, fake.Pod("web-b", ofWeb, fake.Ready, fake.ToleratesCordon))
	}
	got := runDrain(t, cluster, waitForReplacements)
	expect(t, "the drain", "[web-a][][late][web-b] true", got.lists(), got.took < 3*time.Second)
}
