package drain

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/progress"
	"ferry.kube/internal/retry"
)

// Node is one node to work on. In check mode nothing is written.
type Node struct {
	API       API
	Name      string
	CheckMode bool
	Log       hclog.Logger
	Warn      func(string)
}

// SetUnschedulable cordons or uncordons the node, and reports whether that was a change.
func (n Node) SetUnschedulable(ctx context.Context, unschedulable bool) (bool, error) {
	// The first call is not repeated after any other error, as a name or a certificate is wrong more often than not.
	var o outage
	reached := false
	transient := func(err error) bool {
		reached = reached || kube.IsUnavailable(err)
		return o.mayPass(err, time.Now()) && reached
	}
	node, err := retry.Get(ctx, transient, func() (*corev1.Node, error) { return n.API.Node(ctx, n.Name) })
	if err != nil {
		return false, n.unreadable(err)
	}
	if node.Spec.Unschedulable == unschedulable {
		return false, nil
	}
	return n.patch(ctx, unschedulable)
}

func (n Node) unreadable(err error) error {
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("Node %s not found.", n.Name)
	}
	return fmt.Errorf("Failed to retrieve node '%s' due to: %w", n.Name, err)
}

// patch reports whether the node has, or may have, changed. A call outlasts a stop request, so that the result
// can say what became of the node.
func (n Node) patch(ctx context.Context, unschedulable bool) (bool, error) {
	if n.CheckMode {
		return true, nil
	}
	unclear := false
	err := insist(ctx, func() error {
		err := n.API.SetUnschedulable(context.WithoutCancel(ctx), n.Name, unschedulable)
		unclear = unclear || isUnclear(err)
		return err
	})
	switch {
	case err == nil:
		n.Log.Info("node patched", "node", n.Name, "unschedulable", unschedulable)
		return true, nil
	case unclear:
		return true, fmt.Errorf("Failed to patch node due to: %w. No answer came, so node %s may have been changed", err, n.Name)
	default:
		return false, fmt.Errorf("Failed to patch node due to: %w", err)
	}
}

// AwaitReady returns when the node is Ready. limit is in seconds, and 0 is none. Check mode only warns.
func (n Node) AwaitReady(ctx context.Context, limit int) error {
	errLate := fmt.Errorf("timed out after %d s", limit)
	ctx, cancel := clock.Within(ctx, limit, errLate)
	defer cancel()
	var pulse pulse
	var outage outage
	state, reached := "the API server has not answered", false
	waiting := "waiting for node " + n.Name + " to be Ready: "
	meter := progress.Start(n.Log, waiting+state)
	defer meter.Stop()
	for began := time.Now(); ; {
		node, err := n.API.Node(ctx, n.Name)
		_, answered := kube.StatusOf(err)
		reached = reached || answered || err == nil
		switch {
		case ctx.Err() != nil:
		case err == nil:
			if state = n.whyNotReady(ctx, node, &pulse); state == "" {
				return nil
			}
		// The API server may run on the very node that is starting.
		case n.CheckMode || !outage.mayPass(err, time.Now()) || (!reached && !isUnreached(err) && !kube.IsUnavailable(err)):
			return n.unreadable(err)
		default:
			state = err.Error()
		}
		if n.CheckMode {
			n.Warn(fmt.Sprintf("Node %s is not Ready now, so the task would wait: %s.", n.Name, state))
			return nil
		}
		meter.Say(waiting + state)
		if !clock.Sleep(ctx, retry.Pause(pace(time.Since(began), 2*time.Second), err)) {
			return fmt.Errorf("Node %s did not become Ready, and was not uncordoned: %w: %s. Check its kubelet, or raise wait_ready_timeout.",
				n.Name, context.Cause(ctx), state)
		}
	}
}

func (n Node) whyNotReady(ctx context.Context, node *corev1.Node, pulse *pulse) string {
	if why := unreadiness(node); why != "" {
		return why
	}
	// A node that has gone down stays Ready for most of a minute, which is longer than many a reboot.
	lease, err := retry.Get(ctx, kube.IsUnavailable, func() (kube.Lease, error) { return n.API.Lease(ctx, n.Name) })
	switch {
	case err != nil && kube.MayPass(err):
		return "its lease could not be read: " + err.Error()
	case err != nil || pulse.beats(lease, time.Now()):
		return ""
	default:
		return "it is listed as Ready, but its kubelet was last heard at " + lease.RenewTime.UTC().Format(time.RFC3339)
	}
}

// unreadiness returns "" for a node that is Ready.
func unreadiness(node *corev1.Node) string {
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Type != corev1.NodeReady:
		case condition.Status == corev1.ConditionTrue:
			return ""
		default:
			return fmt.Sprintf("its Ready condition is %s (%s)", condition.Status, strings.TrimSuffix(condition.Message, "."))
		}
	}
	return "it has no Ready condition"
}

// pulse holds the first renewal of a lease that was seen.
type pulse struct{ first time.Time }

// beats reports whether a kubelet renews its lease, as it does four times in the lease's duration. A renewal
// that was seen to happen counts whatever the two clocks say.
func (p *pulse) beats(lease kube.Lease, now time.Time) bool {
	if p.first.IsZero() {
		p.first = lease.RenewTime
	}
	const slack = time.Second
	age := now.Sub(lease.RenewTime)
	return !lease.RenewTime.Equal(p.first) || (age > -slack && age < clock.Seconds(lease.LeaseDurationSeconds)/4+slack)
}
