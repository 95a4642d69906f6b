package inventory

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// parallelLists is how many queries are run at a time.
const parallelLists = 10

type api interface {
	target.API
	Nodes(ctx context.Context) ([]corev1.Node, error)
}

type lister struct {
	api  api
	warn func(string)
}

// list fails as a whole if any part cannot be read, as a play would otherwise leave hosts out without a word.
func (l lister) list(ctx context.Context, o Options) (*inventory, error) {
	var queries []target.Query
	for _, pods := range o.Pods {
		more, _ := pods.queries() // Validate has checked it
		queries = append(queries, more...)
	}
	containers := make([][]target.Container, len(queries))
	var nodes []corev1.Node

	lists, ctx := errgroup.WithContext(ctx)
	lists.SetLimit(parallelLists)
	for i, query := range queries {
		lists.Go(func() (err error) {
			defer utilruntime.HandleCrash()
			containers[i], err = l.findContainers(ctx, query)
			return err
		})
	}
	if o.Nodes != nil {
		lists.Go(func() (err error) {
			defer utilruntime.HandleCrash()
			nodes, err = l.findNodes(ctx, *o.Nodes)
			return err
		})
	}
	if err := lists.Wait(); err != nil {
		return nil, message.WithRemedy(message.Explain(err), message.WithoutLogRemedy)
	}

	result := newInventory(l.warn)
	for i, query := range queries {
		result.addPods(query, containers[i])
	}
	if o.Nodes != nil {
		result.addNodes(nodes)
	}
	return result, nil
}

// findContainers only warns of a workload that is missing, as the playbook may be about to create it.
func (l lister) findContainers(ctx context.Context, query target.Query) ([]target.Container, error) {
	finder := target.Finder{Query: query, API: l.api, Log: hclog.NewNullLogger(), Warn: func(error) {}}
	containers, err := finder.Find(ctx)
	noPods, isEmpty := errors.AsType[*target.NoPodsError](err)
	switch {
	case isEmpty && query.Reference == (target.Reference{}):
		l.warn(fmt.Sprintf("no pod runs in %v", noPods.Scope))
	case isEmpty || errors.As(err, new(*target.NotFoundError)):
		l.warn(message.Explain(err).Error())
	case err != nil:
		return nil, fmt.Errorf("Failed to list the pods of namespace %s: %w", query.Namespace, err)
	}
	return containers, nil
}

func (l lister) findNodes(ctx context.Context, o nodesOption) ([]corev1.Node, error) {
	all, err := retry.Get(ctx, kube.IsUnavailable, func() ([]corev1.Node, error) { return l.api.Nodes(ctx) })
	if err != nil {
		return nil, fmt.Errorf("Failed to list the nodes: %w", err)
	}
	selector, _ := o.selector() // Validate has checked it
	var selected []corev1.Node
	for _, node := range all {
		if selector.Matches(labels.Set(node.Labels)) {
			selected = append(selected, node)
		}
	}
	if len(selected) == 0 {
		l.warn(fmt.Sprintf("no node matches the label selector %q in %s", selector, l.api.Cluster()))
	}
	return selected, nil
}
