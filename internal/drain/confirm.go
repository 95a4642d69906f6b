package drain

import (
	"context"
	"sync/atomic"
)

// confirmAll reads the drained nodes once more, as nobody has watched one since its turn. It continues the drain of
// each that has got a pod or lost its cordon. That takes time, so it repeats this until it finds none.
func (c Cluster) confirmAll(ctx context.Context, nodes []*NodeReport, drain nodeDrain) error {
	timed, cancel := withTimeout(ctx, drain.Timeout, ErrTimeout)
	defer cancel()
	for {
		var hasContinued atomic.Bool
		err := c.forEach(nodes, func(n Node, report *NodeReport) error {
			if n.confirm(ctx, timed, report, drain) {
				hasContinued.Store(true)
			}
			return report.Err
		})
		if err != nil || !hasContinued.Load() {
			return err
		}
	}
}

func (n Node) confirm(ctx, timed context.Context, report *NodeReport, drain nodeDrain) (hasContinued bool) {
	tracker := report.tracker
	podsBefore := tracker.Len()
	var resourceVersion string
	err := pollPolicy(tracker).Poll(timed, func() (done bool, err error) {
		resourceVersion, err = n.refreshPods(timed, tracker)
		if err != nil {
			return false, err
		}
		return true, n.refreshCordon(timed, tracker)
	})
	if err != nil {
		n.conclude(ctx, report, err)
		return false
	}
	if tracker.Len() == podsBefore && !tracker.IsCordonLifted() {
		return false
	}
	drain.successors.expect(tracker.ToRemove())
	n.finish(ctx, timed, report, resourceVersion)
	return true
}
