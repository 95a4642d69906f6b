package drain

import (
	"fmt"
	"testing"
	"time"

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
