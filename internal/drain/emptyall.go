package drain

import (
	"cmp"
	"context"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// emptyAll drains the cordoned nodes. timed has the timeout that has been running since the task began.
func (c Cluster) emptyAll(ctx, timed context.Context, nodes []*NodeReport, options Options, checked preview) error {
	drain := nodeDrain{
		Options:        options,
		mostReady:      checked.mostReady,
		successors:     newSuccessors(checked.trackers),
		isOneOfSeveral: len(nodes) > 1,
	}
	if !drain.isOneOfSeveral && options.MaxUnavailable == nil {
		c.node(nodes[0].Name).empty(ctx, timed, nodes[0], drain)
		return errorsOf(nodes)
	}
	drain.ReplacesPodOfOtherNode = drain.successors.match
	stopped := c.emptyInTurn(ctx, nodes, drain)
	if err := cmp.Or(errorsOf(nodes), stopped); err != nil || !drain.isOneOfSeveral {
		return err
	}
	return c.confirmAll(ctx, nodes, drain)
}

// emptyInTurn gives each node a timeout of its own, and begins no further one after a failure. The reports have the
// nodes' errors. Its own is the end of ctx, if that has kept a node from beginning.
func (c Cluster) emptyInTurn(ctx context.Context, nodes []*NodeReport, drain nodeDrain) error {
	mayBegin, stopBeginning := context.WithCancel(ctx)
	defer stopBeginning()
	slots := make(chan struct{}, max(drain.Parallel, 1))
	var running sync.WaitGroup
	defer running.Wait()
	for _, report := range nodes {
		slots <- struct{}{}
		if mayBegin.Err() != nil {
			return context.Cause(ctx)
		}
		running.Go(func() {
			defer utilruntime.HandleCrash()
			defer func() { <-slots }()
			timed, cancel := withTimeout(ctx, drain.Timeout, ErrTimeout)
			defer cancel()
			c.node(report.Name).empty(ctx, timed, report, drain)
			if report.Err != nil {
				stopBeginning()
			}
		})
	}
	return nil
}
