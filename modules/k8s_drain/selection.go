package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
)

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
		selection.Labels, err = parseNodeSelectors(o.NodeSelectors)
	default:
		err = errors.New("missing required arguments: name, or else node_selectors")
	}
	return selection, err
}

// parseNames keeps the first of two equal names.
func parseNames(items []string) ([]string, error) {
	var names []string
	for _, item := range items {
		if name := ansible.Trim(item); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return nil, errors.New("name must not be empty, nor have an empty item")
	}
	return names, nil
}

// parseNodeSelectors joins the items, as a node must match all of them.
func parseNodeSelectors(items []string) (labels.Selector, error) {
	terms := trimAll(items)
	if slices.Contains(terms, "") {
		return nil, errors.New("node_selectors has an empty item, which would match every node")
	}
	text := strings.Join(terms, ",")
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("node_selectors: %q is not a selector like pool=old: %w", text, err)
	}
	return selector, nil
}

func trimAll(items []string) []string {
	var trimmed []string
	for _, item := range items {
		trimmed = append(trimmed, ansible.Trim(item))
	}
	return trimmed
}
