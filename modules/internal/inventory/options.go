package inventory

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/selector"
)

// Options are those of an inventory file, without the ones that Ansible itself reads.
type Options struct {
	connect.Connection
	Pods  []podsOption `option:"pods" suggestFor:"pod"`
	Nodes *nodesOption `option:"nodes"`
}

type podsOption struct {
	Namespace      string   `option:"namespace,required" suggestFor:"namespaces"`
	Pod            []string `option:"pod" suggestFor:"name"`
	LabelSelectors []string `option:"label_selectors" suggestFor:"selector,selectors,labels"`
	Container      string   `option:"container"`
}

type nodesOption struct {
	LabelSelectors []string `option:"label_selectors"`
}

// Validate implements ansible.Validator.
func (o Options) Validate() error {
	if o.Pods == nil && o.Nodes == nil {
		return errors.New("one of the following is required: pods, nodes")
	}
	for i, pods := range o.Pods {
		if _, err := pods.queries(); err != nil {
			return fmt.Errorf("item %d of pods: %w", i+1, err)
		}
	}
	if o.Nodes == nil {
		return nil
	}
	_, err := o.Nodes.selector()
	return err
}

func (o podsOption) queries() ([]target.Query, error) {
	references, err := o.references()
	if err != nil {
		return nil, err
	}
	namespace := ansible.Trim(o.Namespace)
	if namespace == "" { // A list without one would span the cluster.
		return nil, errors.New("namespace must not be empty")
	}
	queries := make([]target.Query, len(references))
	for i, reference := range references {
		if reference.Kind == target.KindClaim {
			return nil, errors.New("pod: a claim cannot be a host")
		}
		queries[i] = target.Query{
			Namespace: namespace, Reference: reference, Container: ansible.Trim(o.Container), AllPods: true,
		}
	}
	return queries, nil
}

func (o podsOption) references() ([]target.Reference, error) {
	switch {
	case o.Pod != nil && len(o.LabelSelectors) > 0:
		return nil, errors.New("parameters are mutually exclusive: pod|label_selectors")
	case isEmpty(o.LabelSelectors):
		return nil, errEmptySelectors
	case o.Pod == nil: // Without selectors, that is all pods of the namespace.
		reference, err := selector.PodsMatching(o.LabelSelectors)
		return []target.Reference{reference}, err
	}
	references := make([]target.Reference, len(o.Pod))
	for i, item := range o.Pod {
		reference, err := selector.Pod(item)
		if err != nil {
			return nil, err
		}
		references[i] = reference
	}
	return references, nil
}

func (o nodesOption) selector() (labels.Selector, error) {
	if isEmpty(o.LabelSelectors) {
		return nil, errEmptySelectors
	}
	option := selector.Option{Name: "nodes.label_selectors", Selects: "node", Example: "pool=workers"}
	parsed, _, err := option.Parse(o.LabelSelectors)
	return parsed, err
}

var errEmptySelectors = errors.New("label_selectors is empty; to select all, leave it out")

// isEmpty does not hold for an option that is omitted.
func isEmpty(option []string) bool { return option != nil && len(option) == 0 }
