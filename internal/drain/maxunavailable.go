package drain

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// limitWait is one task's wait to cordon its nodes within Options.MaxUnavailable.
type limitWait struct {
	Cluster
	waiter  *limit.Waiter
	nodes   []*NodeReport
	options Options

	// decision is the waiter's for the last list.
	decision limit.Step
	// isCheckOutdated means that the task has waited since its last check of the nodes.
	isCheckOutdated bool
	// hasReserved means that a reservation was sent, and so may have to be removed.
	hasReserved bool
}

// cordonWithinLimit cordons all the nodes, or none. It polls, as the documented role cannot watch nodes.
func (c Cluster) cordonWithinLimit(
	ctx context.Context, nodes []*NodeReport, options Options, checkAgain func() error,
) error {
	w := &limitWait{
		Cluster: c,
		waiter:  limit.NewWaiter(*options.MaxUnavailable, namesOf(nodes), rand.Text()),
		nodes:   nodes,
		options: options,
	}
	c.warnIfUnlabelled(nodes, *options.MaxUnavailable)

	var last limit.Action
	policy := retry.Policy{Backoff: func(_ int, elapsed time.Duration) time.Duration {
		switch last {
		case limit.Reserve:
			return 0
		case limit.Yield:
			return state.PollDelay(elapsed, max(options.MaxDelay, state.MinDelay))
		default:
			return state.MinDelay
		}
	}}
	err := policy.Poll(ctx, func() (done bool, err error) {
		err = retryDo(ctx, func() (err error) {
			last, err = w.step(ctx)
			return err
		})
		if err == nil {
			err = w.failure()
		}
		// The wait also ends without a reservation, if somebody else has cordoned the nodes.
		hasRoom := last == limit.Reserve || last == limit.Done
		if err == nil && hasRoom && w.isCheckOutdated {
			w.isCheckOutdated = false
			err = checkAgain()
		}
		return last == limit.Done, err
	})
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && errorsOf(nodes) == nil && w.decision.Waits() {
		excesses := w.decision.Excesses
		err = &LimitError{Limit: *options.MaxUnavailable, Excesses: excesses, Interruption: context.Cause(ctx)}
	}
	w.giveUp(ctx)
	return err
}

// step lists the nodes, and does what the waiter decides. It returns limit.Done once all nodes are cordoned.
func (w *limitWait) step(ctx context.Context) (limit.Action, error) {
	all, err := w.listForLimit(ctx)
	if err != nil {
		return limit.Yield, err
	}
	allExist := w.update(all)
	if !allExist {
		return limit.Yield, nil
	}
	step := w.waiter.Next(all, time.Now())
	w.decision = step
	w.isCheckOutdated = w.isCheckOutdated || step.Action == limit.Yield
	switch step.Action {
	case limit.Reserve:
		if w.isCheckOutdated {
			// The check comes first, as a reservation could expire during it.
			break
		}
		w.hasReserved = true
		err = w.annotate(ctx, step.Nodes, w.waiter.Reservation(time.Now()))
	case limit.Cordon:
		err = w.cordon(ctx, step.Nodes)
		if err == nil {
			return limit.Done, nil
		}
	case limit.Expire:
		err = w.annotate(ctx, step.Nodes, "")
	case limit.Yield:
		w.OnProgress(Progress{Phase: AwaitingLimit, Limit: *w.options.MaxUnavailable, Excesses: step.Excesses})
		err = errors.Join(w.annotate(ctx, step.Nodes, ""), w.undoCordons(ctx))
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		// The next list shows what has changed.
		return step.Action, nil
	}
	return step.Action, err
}

// update takes a list. It also settles a cordon that got no response. The report of a node that has gone gets an error.
func (w *limitWait) update(all []corev1.Node) (allExist bool) {
	for _, report := range w.nodes {
		isCordoned := func(node corev1.Node) bool { return node.Name == report.Name && node.Spec.Unschedulable }
		report.Changed = report.Changed && slices.ContainsFunc(all, isCordoned)
	}
	return findNodes(w.nodes, all) == nil
}

// failure returns what no wait can mend: a node has gone, or the task's own nodes exceed the limit.
func (w *limitWait) failure() error {
	if err := errorsOf(w.nodes); err != nil {
		return err
	}
	return checkPossible(*w.options.MaxUnavailable, w.decision.Excesses)
}

func (w *limitWait) annotate(ctx context.Context, nodes []*corev1.Node, reservation string) error {
	err := doAll(nodes, func(node *corev1.Node) error {
		w.Log.Debug("reserving a node", "node", node.Name, "reservation", reservation)
		return w.API.AnnotateNode(context.WithoutCancel(ctx), node, kube.ReservationAnnotation, reservation)
	})
	if err != nil {
		return patchError(err)
	}
	return nil
}

// cordon sends each patch once. A retry needs a new list, as the reservation may have expired.
func (w *limitWait) cordon(ctx context.Context, nodes []*corev1.Node) error {
	changed, err := getAll(nodes, func(node *corev1.Node) (bool, error) {
		err := w.node(node.Name).patchUnschedulable(ctx, node, true, w.options.Owner)
		return err == nil || state.IsAmbiguous(err), err
	})
	for _, report := range w.nodes {
		report.Changed = report.Changed || changed[report.Found]
	}
	if err != nil {
		return patchError(err)
	}
	return nil
}

// undoCordons keeps two tasks from each holding some of their nodes, and waiting for the other's.
func (w *limitWait) undoCordons(ctx context.Context) error {
	return doAll(w.nodes, func(report *NodeReport) error {
		return w.node(report.Name).undoCordon(ctx, report, w.options.Owner)
	})
}

// giveUp removes what the task still holds. A reservation that it cannot remove expires by itself.
func (w *limitWait) giveUp(ctx context.Context) {
	if !w.hasReserved {
		return
	}
	ctx, cancel := withConcludeTimeout(context.WithoutCancel(ctx))
	defer cancel()
	all, err := w.API.Nodes(ctx)
	if err == nil {
		err = errors.Join(w.annotate(ctx, w.waiter.Reserved(all), ""), w.undoCordons(ctx))
	}
	if err != nil {
		w.Log.Warn("the reservations could not be removed", "error", err)
	}
}

// predictLimit takes the place of the wait in a dry run.
func (c Cluster) predictLimit(ctx context.Context, nodes []*NodeReport, maxUnavailable limit.Limit) error {
	c.warnIfUnlabelled(nodes, maxUnavailable)
	all, err := retryGet(ctx, func() ([]corev1.Node, error) { return c.listForLimit(ctx) })
	if err != nil {
		return err
	}
	excesses := maxUnavailable.Check(all, namesOf(nodes))
	if err := checkPossible(maxUnavailable, excesses); err != nil {
		return err
	}
	if len(excesses) > 0 {
		c.Warn(&LimitWarning{Limit: maxUnavailable, Excesses: excesses})
	}
	return nil
}

func (c Cluster) listForLimit(ctx context.Context) ([]corev1.Node, error) {
	nodes, err := c.API.Nodes(ctx)
	if err != nil {
		return nil, featureErrorf(FeatureMaxUnavailable, "could not list the nodes: %w", err)
	}
	return nodes, nil
}

func checkPossible(maxUnavailable limit.Limit, excesses []limit.Excess) error {
	if i := slices.IndexFunc(excesses, limit.Excess.IsPermanent); i >= 0 {
		return &LimitError{Limit: maxUnavailable, Excesses: excesses[i : i+1]}
	}
	return nil
}

// warnIfUnlabelled is for a typo in the label, which would put all nodes into one group.
func (c Cluster) warnIfUnlabelled(nodes []*NodeReport, maxUnavailable limit.Limit) {
	var unlabelled []string
	for _, report := range nodes {
		if maxUnavailable.Label != "" && report.Found.Labels[maxUnavailable.Label] == "" {
			unlabelled = append(unlabelled, report.Name)
		}
	}
	if len(unlabelled) > 0 {
		c.Warn(&UnlabelledWarning{Label: maxUnavailable.Label, Nodes: unlabelled})
	}
}
