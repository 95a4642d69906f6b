package drain

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
)

// Cluster is where nodes are cordoned, drained and uncordoned. It holds no state of its own.
type Cluster struct {
	API API
	// DryRun changes nothing. It sends no write, except for the dry-run evictions of Options.Preflight.
	DryRun bool

	Log hclog.Logger
	// Warn takes what does not fail the work: one of the types in warnings.go, or a plain error. With several nodes it
	// is called concurrently.
	Warn func(error)
	// OnProgress is called up to several times a second for each node, and so concurrently too. It may keep the value,
	// and read it on another goroutine.
	OnProgress func(Progress)
}

func (c Cluster) node(name string) Node { return Node{Cluster: c, Name: name} }

// forEach does some work on all nodes in parallel, whatever becomes of the others. It puts each error into the node's
// report, and returns them all.
func (c Cluster) forEach(reports []*NodeReport, work func(Node, *NodeReport) error) error {
	_ = doAll(reports, func(report *NodeReport) error {
		if err := work(c.node(report.Name), report); err != nil {
			report.Err = err
		}
		return nil
	})
	return errorsOf(reports)
}

// withTimeout ends a context with cause after timeout. 0 is no limit.
func withTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, cause)
}
