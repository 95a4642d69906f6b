package drain

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// The permissions that the forecast needs, each only if the pods call for it.
var (
	ListPods     = kube.Permission{Verb: "list", Resource: "pods"}
	ListNodes    = kube.Permission{Verb: "list", Resource: "nodes"}
	ListVolumes  = kube.Permission{Verb: "list", Resource: "persistentvolumes"}
	ListBudgets  = kube.Permission{Verb: "list", Group: policyv1.GroupName, Resource: "poddisruptionbudgets"}
	TryEvictions = kube.Permission{Verb: "create", Resource: "pods/eviction"}
)

// Gap is a request of the forecast that has failed, so that blockers may be missing.
type Gap struct {
	// Permission is the one that the request needs. Err tells whether that is why it failed.
	Permission kube.Permission
	Err        error
}

// allPods is the list of the cluster's pods, or the error of that list. The zero value was not asked for.
type allPods struct {
	pods     []corev1.Pod
	isListed bool
	err      error
}

func (c Cluster) listAllPods(ctx context.Context) allPods {
	pods, err := retryGet(ctx, func() ([]corev1.Pod, error) { return c.API.AllPods(ctx, forecast.Trim) })
	return allPods{pods: pods, isListed: err == nil, err: err}
}

// forecast returns the blockers, and the budgets that it has read. Its only error is a *PreflightError. Without
// Preflight it warns instead.
func (c Cluster) forecast(
	ctx context.Context, nodes []*NodeReport, trackers map[string]*state.Tracker, all allPods, options Options,
) ([]forecast.Blocker, state.BudgetIndex, error) {
	drain := c.drainToForecast(ctx, nodes, trackers, options)
	cluster, gaps := c.readForForecast(ctx, drain, all, options.Preflight)
	if options.MaxUnavailable != nil {
		drain.AwaitsNodes = len(options.MaxUnavailable.Check(cluster.Nodes, drain.Nodes)) > 0
	}
	blockers := forecast.Blockers(cluster, drain)
	c.Log.Info("forecast", "pods", len(drain.Pods), "blockers", len(blockers), "gaps", len(gaps))

	if c.DryRun && len(blockers) > 0 {
		c.Warn(&BlockersWarning{Blockers: blockers})
	}
	if options.Preflight && len(blockers)+len(gaps) > 0 {
		return blockers, cluster.Budgets, &PreflightError{Blockers: blockers, Gaps: gaps}
	}
	for _, gap := range gaps {
		c.Warn(&GapWarning{gap})
	}
	return blockers, cluster.Budgets, nil
}

func (c Cluster) drainToForecast(
	ctx context.Context, nodes []*NodeReport, trackers map[string]*state.Tracker, options Options,
) forecast.Drain {
	drain := forecast.Drain{Nodes: namesOf(nodes), Surges: map[types.UID]state.Surge{}, Options: options.Options}
	if options.Timeout > 0 && options.DeleteAfter >= options.Timeout {
		drain.Options.DeleteAfter = 0 // the drain would not live to see it
	}
	if options.Surge {
		// After a failure prepare asks again, and reports it.
		_ = c.planSurges(ctx, slices.Collect(maps.Values(trackers))...)
	}
	for _, report := range nodes {
		tracker := trackers[report.Name]
		for _, pod := range tracker.ToLeave(time.Now()) {
			drain.Pods = append(drain.Pods, pod)
			drain.Surges[pod.UID] = tracker.SurgeOf(pod.UID)
		}
	}
	return drain
}

// readForForecast reads only what the drain's pods call for, so that other permissions are not missed.
func (c Cluster) readForForecast(
	ctx context.Context, drain forecast.Drain, all allPods, triesEvictions bool,
) (forecast.Cluster, []Gap) {
	cluster := forecast.Cluster{Pods: all.pods}
	needsNodes := len(drain.NeedNode()) > 0
	reads := []struct {
		permission kube.Permission
		isNeeded   bool
		read       func() error
	}{
		{ListPods, needsNodes || drain.NeedsBudgets(), func() error { return all.err }},
		{ListNodes, needsNodes, func() (err error) {
			cluster.Nodes, err = retryGet(ctx, func() ([]corev1.Node, error) { return c.API.Nodes(ctx) })
			return err
		}},
		{ListVolumes, drain.NeedsVolumes(), func() (err error) {
			cluster.Volumes, err = retryGet(ctx, func() ([]corev1.PersistentVolume, error) {
				return c.API.Volumes(ctx)
			})
			return err
		}},
		{ListBudgets, drain.NeedsBudgets(), func() (err error) {
			cluster.Budgets, err = c.listBudgets(ctx, drain.Pods)
			cluster.Budgets.SetPods(all.pods)
			return err
		}},
		{TryEvictions, triesEvictions, func() (err error) {
			cluster.Refusals, err = c.tryEvictions(ctx, drain.NeedEviction())
			return err
		}},
	}

	gaps := make([]Gap, len(reads))
	var calls []func() error
	for i, r := range reads {
		if r.isNeeded {
			calls = append(calls, func() error {
				gaps[i] = Gap{Permission: r.permission, Err: r.read()}
				return nil
			})
		}
	}
	_ = inParallel(calls...) // the gaps have the errors
	return cluster, slices.DeleteFunc(gaps, func(gap Gap) bool { return gap.Err == nil })
}

// listBudgets lists those of all namespaces at once. A user who may not do that may still list those of the pods.
func (c Cluster) listBudgets(ctx context.Context, pods []*corev1.Pod) (state.BudgetIndex, error) {
	budgets, err := retryGet(ctx, func() ([]policyv1.PodDisruptionBudget, error) {
		return c.API.Budgets(ctx, corev1.NamespaceAll)
	})
	if apierrors.IsForbidden(err) {
		return retryGet(ctx, func() (state.BudgetIndex, error) { return c.listBudgetsByNamespace(ctx, pods) })
	}
	return state.IndexBudgets(budgets), err
}

// listBudgetsByNamespace returns, with an error, as many as it could read.
func (c Cluster) listBudgetsByNamespace(ctx context.Context, pods []*corev1.Pod) (state.BudgetIndex, error) {
	var namespaces []string
	for _, pod := range pods {
		namespaces = append(namespaces, pod.Namespace)
	}
	byNamespace, err := getAll(namespaces, func(namespace string) ([]policyv1.PodDisruptionBudget, error) {
		return c.API.Budgets(ctx, namespace)
	})
	return state.IndexBudgets(slices.Concat(slices.Collect(maps.Values(byNamespace))...)), err
}

// tryEvictions sends dry-run evictions, and returns the refusals of admission rules. It leaves those of budgets to the
// forecast, which can tell whether they will last.
func (c Cluster) tryEvictions(ctx context.Context, pods []*corev1.Pod) (map[types.UID]error, error) {
	answers, err := getAll(pods, func(pod *corev1.Pod) (refusal error, err error) {
		err = retryDo(ctx, func() error {
			err := c.API.DryRunEviction(ctx, pod)
			if state.IsAdmissionRefusal(err) {
				refusal = err
			}
			if state.IsAccepted(err) || state.IsPolicyRefusal(err) {
				return nil
			}
			return err
		})
		return refusal, err
	})
	refusals := map[types.UID]error{}
	for pod, refusal := range answers {
		if refusal != nil {
			refusals[pod.UID] = refusal
		}
	}
	return refusals, err
}
