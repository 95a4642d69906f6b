package drain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

const maxReadyPollDelay = 2 * time.Second

// awaitReady returns when the node is Ready or needsNoWait holds for it, or a *NotReadyError after timeout. 0 is no
// limit. It returns the node as it was last read, if it was. A dry run reads the node once, and only warns.
func (n Node) awaitReady(
	ctx context.Context, timeout time.Duration, needsNoWait func(*corev1.Node) bool,
) (*corev1.Node, error) {
	ctx, cancel := withTimeout(ctx, timeout, fmt.Errorf("timed out after %.0f s", timeout.Seconds()))
	defer cancel()
	probe := &readyProbe{node: n, needsNoWait: needsNoWait, problem: errors.New("the API server has not answered")}
	err := n.pollReady(ctx, probe)
	return probe.last, err
}

func (n Node) pollReady(ctx context.Context, probe *readyProbe) error {
	reportProblem := func() { n.OnProgress(Progress{Node: n.Name, Phase: AwaitingReady, NodeProblem: probe.problem}) }
	reportProblem()
	if n.DryRun {
		return n.warnIfNotReady(ctx, probe)
	}

	policy := retry.Policy{
		IsTransient: probe.isTransient,
		Backoff: func(_ int, elapsed time.Duration) time.Duration {
			return state.PollDelay(elapsed, maxReadyPollDelay)
		},
	}
	err := policy.Poll(ctx, func() (bool, error) {
		err := probe.read(ctx)
		if probe.problem == nil {
			return true, nil
		}
		reportProblem()
		return false, err
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return &NotReadyError{Node: n.Name, Interruption: context.Cause(ctx), Problem: probe.problem}
	default:
		return n.readError(err)
	}
}

func (n Node) warnIfNotReady(ctx context.Context, probe *readyProbe) error {
	if err := probe.read(ctx); err != nil {
		return n.readError(err)
	}
	if probe.last == nil {
		return n.readError(context.Cause(ctx))
	}
	if probe.problem != nil {
		n.Warn(&NotReadyWarning{Node: n.Name, Problem: probe.problem})
	}
	return nil
}

// readyProbe has what one wait for a node has learnt so far.
type readyProbe struct {
	node        Node
	needsNoWait func(*corev1.Node) bool

	last *corev1.Node
	// problem says why the node was not Ready at the last read, or is nil if it was.
	problem      error
	heartbeat    heartbeat
	outage       state.Outage
	hasResponded bool // the API server has, at least once
}

// read updates problem, and returns the error of the node's read. A read that the end of ctx has cut short tells
// nothing, and is ignored.
func (p *readyProbe) read(ctx context.Context) error {
	node, err := p.node.API.Node(ctx, p.node.Name)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // The caller's loop sees the end of ctx for itself.
	}
	if _, hasStatus := kube.StatusOf(err); hasStatus || err == nil {
		p.hasResponded = true
	}
	if err != nil {
		p.problem = err
		return err
	}
	isFirstRead := p.last == nil
	p.last = node
	if p.needsNoWait(node) {
		p.problem = nil
		return nil
	}
	problem := checkReadyCondition(node)
	if problem == nil {
		problem = p.checkLease(ctx)
	}
	if problem == nil || ctx.Err() == nil || isFirstRead {
		p.problem = problem
	}
	return nil
}

// isTransient also accepts an API server that was never reached, as it may run on the very node that is starting. It
// does not accept what looks like a wrong certificate or credential.
func (p *readyProbe) isTransient(err error) bool {
	mayBeStarting := kube.IsDialError(err) || kube.IsUnavailable(err)
	return p.outage.IsTransient(err, time.Now()) && (p.hasResponded || mayBeStarting)
}

// checkLease says why the kubelet does not seem to be alive. A node that has gone down stays Ready for most of a
// minute, which is longer than many a reboot.
func (p *readyProbe) checkLease(ctx context.Context) error {
	lease, err := retry.Get(ctx, kube.IsUnavailable, func() (kube.Lease, error) {
		return p.node.API.Lease(ctx, p.node.Name)
	})
	if err != nil && kube.IsTransient(err) {
		return fmt.Errorf("its lease could not be read: %w", err)
	}
	if err != nil || p.heartbeat.isAlive(lease, time.Now()) {
		return nil //nolint:nilerr // For a user who may not read the lease, the Ready condition has to do.
	}
	renewedAt := lease.RenewTime.UTC().Format(time.RFC3339)
	return fmt.Errorf("it is listed as Ready, but its kubelet was last heard at %s", renewedAt)
}

// checkReadyCondition says why a node is not Ready, or returns nil if it is.
func checkReadyCondition(node *corev1.Node) error {
	condition := kube.NodeReadiness(node)
	switch condition.Status {
	case corev1.ConditionTrue:
		return nil
	case "":
		return errors.New("it has no Ready condition")
	default:
		message := strings.TrimSuffix(condition.Message, ".")
		return fmt.Errorf("its Ready condition is %s (%s)", condition.Status, message)
	}
}

// heartbeat tells from a node's lease whether its kubelet is alive.
type heartbeat struct{ firstRenewTime time.Time }

// isAlive reports whether the kubelet renews its lease, as it does four times in the lease's duration. A renewal that
// was seen to happen counts whatever the two clocks say.
func (h *heartbeat) isAlive(lease kube.Lease, now time.Time) bool {
	if h.firstRenewTime.IsZero() {
		h.firstRenewTime = lease.RenewTime
	}
	if !lease.RenewTime.Equal(h.firstRenewTime) {
		return true
	}
	const slack = time.Second
	renewInterval := time.Duration(lease.LeaseDurationSeconds) * time.Second / 4
	age := now.Sub(lease.RenewTime)
	return age > -slack && age < renewInterval+slack
}
