package main

import (
	"errors"
	"slices"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/modules/internal/selector"
)

var nodeSelectors = selector.Option{Name: "node_selectors", Selects: "node", Example: "pool=old"}

// nodeSelection holds the options that say which nodes a task means.
type nodeSelection struct {
	Name          *ansible.List `option:"name" suggestFor:"node,node_name,names,nodes"`
	NodeSelectors []string      `option:"node_selectors"`
	AllowAllNodes bool          `option:"allow_all_nodes" default:"false"`
}

// isForSeveral reports whether the task is written for several nodes. Its result then has nodes, even if there is only
// one today.
func (o nodeSelection) isForSeveral() bool { return o.Name == nil || !o.Name.IsSingle }

func (o nodeSelection) selection() (drain.Selection, error) {
	selection := drain.Selection{AllowAll: o.AllowAllNodes}
	var err error
	switch {
	case o.Name != nil && len(o.NodeSelectors) > 0:
		err = errors.New("parameters are mutually exclusive: name|node_selectors")
	case o.Name != nil:
		selection.Names, err = parseNames(o.Name.Items)
	case len(o.NodeSelectors) > 0:
		selection.Labels, _, err = nodeSelectors.Parse(o.NodeSelectors)
	default:
		err = errors.New("missing required arguments: name, or else node_selectors")
	}
	return selection, err
}

// parseNames keeps the first of two equal names.
func parseNames(items []string) ([]string, error) {
	var names []string
	for _, name := range ansible.TrimAll(items) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return nil, errors.New("name must not be empty, nor have an empty item")
	}
	return names, nil
}
