package drain

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

func TestHeartbeat(t *testing.T) {
	for _, c := range []struct {
		ages []int // of the lease at each read, in seconds
		want string
	}{
		{[]int{0}, "[true]"},
		{[]int{10}, "[true]"},
		{[]int{15, 15}, "[false false]"},
		{[]int{300, 290}, "[false true]"},   // This clock is fast.
		{[]int{-290, -300}, "[false true]"}, // This clock is slow.
	} {
		var h heartbeat
		var alive []bool
		for _, age := range c.ages {
			lease := kube.Lease{RenewTime: fake.Epoch.Add(-time.Duration(age) * time.Second), LeaseDurationSeconds: 40}
			alive = append(alive, h.isAlive(lease, fake.Epoch))
		}
		expect(t, fmt.Sprint(c.ages), c.want, alive)
	}
}

// silentKubelet is a node that is listed as Ready. The wait ends during the second read of its lease.
type silentKubelet struct {
	API
	leaseReads int
	endWait    context.CancelFunc
}

func (*silentKubelet) Node(context.Context, string) (*corev1.Node, error) {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
	return &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{ready}}}, nil
}

func (s *silentKubelet) Lease(ctx context.Context, _ string) (kube.Lease, error) {
	s.leaseReads++
	if s.leaseReads == 2 {
		s.endWait()
	}
	return kube.Lease{RenewTime: time.Unix(0, 0), LeaseDurationSeconds: 40}, ctx.Err()
}

func TestAReadOfTheLeaseThatIsCutShortKeepsTheEarlierProblem(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	probe := &readyProbe{needsNoWait: func(*corev1.Node) bool { return false }}
	probe.node.API = &silentKubelet{endWait: cancel}
	for range 2 {
		if err := probe.read(ctx); err != nil {
			t.Fatal(err)
		}
	}
	want := "it is listed as Ready, but its kubelet was last heard at 1970-01-01T00:00:00Z"
	expect(t, "the problem", want, probe.problem)
}
