package drain

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"ferry.kube/internal/kube"
)

func TestAwaitReadyOutlastsTheAPIServersReboot(t *testing.T) {
	refused := &net.OpError{Op: "dial", Err: errors.New("refused")}
	for _, c := range []struct {
		errs []error
		want string
	}{
		{[]error{refused, status(403, "no roles yet"), status(503, "starting"), errors.New("cut")}, "<nil>"},
		{[]error{errors.New("unknown CA")}, "Failed to retrieve node 'n' due to: unknown CA"},
		{[]error{refused, status(404, "")}, "Node n not found."},
		{slices.Repeat([]error{refused}, 1000), "Node n did not become Ready, and was not uncordoned: timed out after 60 s: dial: refused. " +
			"Check its kubelet, or raise wait_ready_timeout."},
	} {
		cluster := newCluster()
		cluster.fault = failing("node", c.errs...)
		out := cluster.run(t, func(ctx context.Context, n Node) (Report, error) { return Report{}, n.AwaitReady(ctx, 60) })
		expect(t, "the error", c.want, out.err)
	}
}

func TestPulse(t *testing.T) {
	for _, c := range []struct {
		ages []int // of the lease at each look, in seconds
		want string
	}{
		{[]int{0}, "[true]"},
		{[]int{10}, "[true]"},
		{[]int{15, 15}, "[false false]"},
		{[]int{300, 290}, "[false true]"},   // this clock is fast
		{[]int{-290, -300}, "[false true]"}, // or slow
	} {
		var p pulse
		var beats []bool
		for _, age := range c.ages {
			beats = append(beats, p.beats(kube.Lease{RenewTime: epoch.Add(-time.Duration(age) * time.Second), LeaseDurationSeconds: 40}, epoch))
		}
		expect(t, fmt.Sprint(c.ages), c.want, beats)
	}
}
