package drain

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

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
	drain.ReplacesPodOfOtherNode = drain.successors.has
	stopped := c.emptyInTurn(ctx, nodes, drain)
	if drain.isOneOfSeveral {
		c.confirmAll(ctx, nodes, options.Timeout)
	}
	return cmp.Or(errorsOf(nodes), stopped)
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

// confirmAll reads the drained nodes once more, as nobody has watched one since its turn. It continues the drain of
// each that has got a pod or lost its cordon. That takes time, so it repeats this until it finds none.
func (c Cluster) confirmAll(ctx context.Context, nodes []*NodeReport, timeout time.Duration) {
	timed, cancel := withTimeout(ctx, timeout, ErrTimeout)
	defer cancel()
	for mustRead := true; mustRead && timed.Err() == nil; {
		drained := slices.DeleteFunc(slices.Clone(nodes), func(report *NodeReport) bool { return !report.Drained })
		reads, _ := getAll(drained, func(report *NodeReport) (laterRead, error) {
			return c.node(report.Name).readAgain(timed, report), nil
		})
		mustRead = false
		for _, report := range drained {
			n := c.node(report.Name)
			if read := reads[report]; read.err != nil {
				n.conclude(ctx, report, read.err)
			} else if read.hasChanged {
				n.finish(ctx, timed, report, read.resourceVersion)
				mustRead = true
			}
		}
	}
}

// laterRead is what a read of a node that was drained has found.
type laterRead struct {
	// hasChanged means that a pod has come, or that the cordon was lifted. The node's tracker knows which.
	hasChanged      bool
	resourceVersion string
	err             error
}

func (n Node) readAgain(ctx context.Context, report *NodeReport) laterRead {
	tracker := report.tracker
	podsBefore := tracker.Len()
	var read laterRead
	read.err = pollPolicy(tracker).Poll(ctx, func() (done bool, err error) {
		read.resourceVersion, err = n.refreshPods(ctx, tracker)
		if err != nil {
			return false, err
		}
		return true, n.refreshCordon(ctx, tracker)
	})
	read.hasChanged = tracker.Len() > podsBefore || tracker.IsCordonLifted()
	return read
}
