// Package transfer is the engine of k8s_cp. Both directions take the same way, on one stream: observe both
// sides, plan, stage, prove, commit. Until the commit the destination's files are untouched, and the commit
// renames wherever it can.
package transfer

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/stream"
)

// Files up to smallFile travel together in tar archives, which saves the container a process for each.
const smallFile = 1 << 20

// Options are those of k8s_cp that shape a copy.
type Options struct {
	NoPreserve   bool `option:"no_preserve" default:"false"`
	ContentsOnly bool `option:"contents_only" default:"false"`
}

// Copier copies to and from one container. Its methods report whether anything changed, also with an error.
// In check mode they write nothing.
type Copier struct {
	Options
	Runner    stream.Runner
	CheckMode bool
	Log       hclog.Logger
	Warn      func(string)
	// ExitedCleanly waits, until its context ends, to learn whether the container has exited with status 0.
	ExitedCleanly func(context.Context) bool
}

// execute runs a delivery, unless the plan or check mode make that needless.
func (c Copier) execute(d *delivery, carry func([]*step) error) error {
	c.Log.Info("planned", "base", d.plan.base, "entries", len(d.plan.steps))
	if len(d.plan.steps) == 0 && d.plan.baseExists {
		return nil
	}
	if c.CheckMode {
		d.changed = true
		return nil
	}
	err := d.run(carry)
	d.changed = d.changed || err == nil
	return err
}

func (c Copier) warnOfLeftovers(remote *remoteFS, cause error) {
	left := "a shell process"
	if len(remote.stages) > 0 {
		left += fmt.Sprintf(", and names that begin with %s in or under %s,", stagePrefix, remote.dir)
	}
	c.Warn(fmt.Sprintf("%s may be left in the container, which could not be cleaned up: %v", left, cause))
}
