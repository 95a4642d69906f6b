// Package drain is the engine of k8s_drain: it cordons a node, removes its pods and waits until they are gone.
package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/progress"
)

// API is what a drain needs of the cluster. *kube.Client is one.
type API interface {
	Node(ctx context.Context, name string) (*corev1.Node, error)
	SetUnschedulable(ctx context.Context, node string, unschedulable bool) error
	SetAwaited(ctx context.Context, node *corev1.Node, record string) error
	Lease(ctx context.Context, node string) (kube.Lease, error)
	PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error)
	WatchPodsOn(ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error
	PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error)
	Evict(ctx context.Context, pod *corev1.Pod, grace *int64) error
	Delete(ctx context.Context, pod *corev1.Pod, grace *int64) error
	Budgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error)
	WatchBudgets(ctx context.Context, namespace string, handle func(watch.EventType, *policyv1.PodDisruptionBudget)) error
	Workload(ctx context.Context, group, resource, namespace, name string) (*kube.Workload, error)
	Restart(ctx context.Context, deployment *kube.Workload, key, value string) error
	Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error)
	AttachmentsOn(ctx context.Context, node, name string) ([]kube.Attachment, error)
	Has(ctx context.Context, right kube.Right) (bool, error)
}

// Order is one drain.
type Order struct {
	Options
	Selector          string
	UncordonOnFailure bool
	OwnPod            types.UID // the pod that the task runs in, if any
}

// run is a drain whose pods are known.
type run struct {
	Node
	*ledger
	meter     *progress.Meter
	followUps []followUp
	holdups   map[*account]holdup // of the pods that remain
	pending   map[*account]holdup // of the follow-ups
	blind     error               // why the last look at the cluster failed
}

// Drain cordons the node and removes the pods that the order selects. If it cannot begin, it undoes its cordon.
func (n Node) Drain(ctx context.Context, order Order) (Report, error) {
	timed, cancel := clock.Within(ctx, order.WaitTimeout, errDeadline)
	defer cancel()
	meter := progress.Start(n.Log, "cordoning node "+n.Name)
	defer meter.Stop()
	cordoned, err := n.SetUnschedulable(timed, true)
	if err != nil && !order.UncordonOnFailure {
		return Report{Cordoned: cordoned}, err
	} else if err != nil {
		return n.undoCordon(ctx, Report{}, cordoned, err)
	}
	meter.Say("looking at the pods of node " + n.Name)
	r, resourceVersion, err := n.survey(timed, order)
	if err != nil {
		return n.undoCordon(ctx, Report{}, cordoned, err)
	}
	r.meter = meter
	r.logPlan()
	if err := r.prepare(timed); err != nil {
		return n.undoCordon(ctx, r.untouched(), cordoned, err)
	}

	var report Report
	if n.CheckMode {
		report = r.predict(timed)
	} else {
		r.saveAwaited(timed, false)
		report, err = r.conclude(ctx, r.carryOut(timed, resourceVersion))
	}
	report.Cordoned = cordoned && !r.lifted
	switch {
	case err == nil || r.lifted:
	case order.UncordonOnFailure && cordoned:
		if report, err = n.undoCordon(ctx, report, cordoned, err); !report.Cordoned {
			err = amend(err, "The cordon of node "+n.Name+" was undone")
		}
	case order.Wait || r.failure == nil: // else it is kubernetes.core's behaviour, and its message alone
		err = amend(err, "Node "+n.Name+" stays cordoned")
	}
	return report, err
}

// undoCordon outlasts a stop request. It leaves a cordon that is not ours.
func (n Node) undoCordon(ctx context.Context, report Report, ours bool, cause error) (Report, error) {
	if report.Cordoned = false; ours {
		if _, err := n.patch(context.WithoutCancel(ctx), false); err != nil {
			report.Cordoned, cause = true, amend(cause, "The node stays cordoned: "+err.Error())
		}
	}
	return report, cause
}

// survey lists the pods. It returns the version from which to watch them.
func (n Node) survey(ctx context.Context, order Order) (r *run, resourceVersion string, err error) {
	list, err := fetch(ctx, func() (*corev1.PodList, error) { return n.API.PodsOn(ctx, n.Name, order.Selector) })
	if err != nil {
		return nil, "", n.unlisted(err)
	}
	selector, err := labels.Parse(order.Selector) // for the pods that come later
	if err != nil {
		return nil, "", n.unlisted(err)
	}
	r = &run{Node: n, ledger: newLedger(list.Items, selector, order, time.Now()), holdups: map[*account]holdup{}}
	if order.WaitForReplacements {
		r.followUps = append(r.followUps, &replacement{Node: n})
	}
	if order.WaitForVolumeDetach {
		r.followUps = append(r.followUps, &detachment{Node: n, volumes: map[types.NamespacedName]string{}})
	}
	return r, list.ResourceVersion, nil
}

func (n Node) unlisted(err error) error {
	return fmt.Errorf("Failed to list pod from node %s due to: %w", n.Name, err)
}

// prepare does all that can go wrong before a pod is touched.
func (r *run) prepare(ctx context.Context) error {
	if blocking := r.blocking(time.Now()); len(blocking) > 0 {
		return errors.New(deletionErrors(blocking))
	}
	pods := r.staying(remove)
	missing := r.missingRights(ctx, pods)
	if r.Surge && onlyToWrite(missing) { // the plan tells which Deployments need a patch
		if err := r.planSurges(ctx, pods); err != nil {
			return r.beforeAnyPod(err)
		}
	}
	if err := r.demand(missing); err != nil {
		return err
	}
	for _, f := range r.followUps {
		if err := insist(ctx, func() error { return f.prepare(ctx, pods) }); err != nil {
			return r.beforeAnyPod(err)
		}
	}
	if len(r.followUps) == 0 {
		return nil
	}
	if err := r.restoreAwaited(ctx); err != nil {
		return r.beforeAnyPod(err)
	}
	return nil
}

func (n Node) beforeAnyPod(err error) error {
	return amend(err, "No pod of node "+n.Name+" was touched")
}

// untouched reports on a drain that could not begin.
func (r *run) untouched() Report {
	now, remaining := time.Now(), r.remaining()
	for _, a := range remaining {
		if a.verdict == remove && a.leftAt.IsZero() {
			r.holdups[a], a.surge = holdup{reason: "the drain could not begin"}, surge{}
		} else {
			r.holdups[a] = r.explain(a, evidence{}, now)
		}
	}
	return r.report(nil, remaining, now)
}

// carryOut returns why the waiting was cut short, if it was.
func (r *run) carryOut(ctx context.Context, resourceVersion string) error {
	for {
		err := r.removePods(ctx, resourceVersion)
		if err != nil || r.lifted || r.failure != nil {
			return err
		}
		if len(r.followUps) > 0 && len(r.blocking(time.Now())) == 0 {
			resourceVersion, err = r.awaitFollowUps(ctx)
		}
		if err != nil || r.lifted {
			return err
		}
		if len(r.awaited(time.Now())) == 0 { // an empty node is drained only while it is cordoned
			return r.poll(ctx, func() (bool, error) { return true, r.confirmCordon(ctx) })
		}
	}
}

// awaitFollowUps ends with a list, for the pods that have come in the meantime. It returns that list's version.
func (r *run) awaitFollowUps(ctx context.Context) (resourceVersion string, err error) {
	checkedAt := time.Now()
	err = r.poll(ctx, func() (bool, error) {
		done, err := r.followUp(ctx)
		if err == nil && !done && time.Since(checkedAt) >= cordonInterval {
			checkedAt, err = time.Now(), r.confirmCordon(ctx)
		}
		if !done && !r.lifted {
			r.showProgress(time.Now())
			return false, err
		}
		resourceVersion = r.relist(ctx)
		return true, r.blind
	})
	return resourceVersion, err
}
