package drain

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
)

// preview is what a drain has learnt of its nodes before it has changed anything.
type preview struct {
	// trackers has the pods of each node. They serve reports only, as a node is listed again when its turn comes.
	trackers  map[string]*state.Tracker
	mostReady *mostReady

	// These are set by the forecast.
	blockers []forecast.Blocker
	budgets  state.BudgetIndex
}

func newPreview() preview { return preview{mostReady: newMostReady()} }

// check does all that can fail before the first cordon: it lists the pods, makes the forecast if one is wanted, and
// prepares the drain of each node.
func (c Cluster) check(ctx context.Context, nodes []*NodeReport, options Options) (preview, error) {
	c.OnProgress(Progress{Phase: Checking, Nodes: namesOf(nodes)})
	checked := newPreview()
	wantsForecast := c.DryRun || options.Preflight
	selector, err := labels.Parse(options.Selector)
	if err != nil {
		// A list with that selector fails as the drain's own would, with the API server's words and status.
		_, _, err = c.node(nodes[0].Name).list(ctx, options)
		return checked, err
	}

	// Without Preflight the forecast is only advice, so it must leave time for the rest.
	forecastCtx := ctx
	if !options.Preflight {
		var cancel context.CancelFunc
		forecastCtx, cancel = withTimeout(ctx, options.Timeout/2, ErrForecastTimeout)
		defer cancel()
	}
	var all allPods
	if wantsForecast {
		all = c.listAllPods(forecastCtx)
	}
	pods, err := c.podsByNode(ctx, nodes, all)
	if err != nil {
		return checked, err
	}
	checked.trackers = c.track(nodes, pods, selector, options)

	if wantsForecast {
		checked.blockers, checked.budgets, err = c.forecast(forecastCtx, nodes, checked.trackers, all, options)
		if err != nil {
			return checked, err
		}
	}
	return checked, c.forEach(nodes, func(n Node, _ *NodeReport) error {
		_, err := n.prepare(ctx, checked.trackers[n.Name], checked.mostReady)
		return err
	})
}

// podsByNode returns all pods of each node. It lists the nodes one by one if the cluster's pods were not listed.
func (c Cluster) podsByNode(ctx context.Context, nodes []*NodeReport, all allPods) (map[string][]corev1.Pod, error) {
	byNode := map[string][]corev1.Pod{}
	if all.isListed {
		for _, report := range nodes {
			byNode[report.Name] = nil
		}
		for _, pod := range all.pods {
			if earlier, isSelected := byNode[pod.Spec.NodeName]; isSelected {
				byNode[pod.Spec.NodeName] = append(earlier, pod)
			}
		}
		return byNode, nil
	}
	var mu sync.Mutex
	return byNode, c.forEach(nodes, func(n Node, _ *NodeReport) error {
		list, err := retryGet(ctx, func() (*corev1.PodList, error) { return n.listAll(ctx) })
		if err != nil {
			return err
		}
		for i := range list.Items {
			forecast.Trim(&list.Items[i])
		}
		mu.Lock()
		defer mu.Unlock()
		byNode[n.Name] = list.Items
		return nil
	})
}

// track returns a tracker for the selected pods of each node.
func (c Cluster) track(
	nodes []*NodeReport, pods map[string][]corev1.Pod, selector labels.Selector, options Options,
) map[string]*state.Tracker {
	trackers := map[string]*state.Tracker{}
	matched, removable := 0, 0
	for _, report := range nodes {
		trackers[report.Name] = state.NewTracker(pods[report.Name], selector, options.Options, time.Now())
		matched += trackers[report.Name].Len()
		removable += countRemovable(pods[report.Name])
	}
	if matched == 0 && removable > 0 {
		c.Warn(&NoMatchWarning{Nodes: namesOf(nodes), Selector: options.Selector, Pods: removable})
	}
	return trackers
}
