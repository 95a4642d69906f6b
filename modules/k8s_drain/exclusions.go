package main

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"ferry.kube/internal/ansible"
)

// exclusions holds the options that say which pods a drain leaves.
type exclusions struct {
	ExcludeNamespaces []string `option:"exclude_namespaces"`
	ExcludeSelectors  []string `option:"exclude_selectors"`
}

func (o exclusions) validateExclusions() error {
	for _, namespace := range ansible.TrimAll(o.ExcludeNamespaces) {
		// A pattern would match nothing, and so the pods that it is meant to keep would be evicted.
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("exclude_namespaces: %q is not the name of a namespace; wildcards are not expanded",
				namespace)
		}
	}
	_, err := o.excludeSelectors()
	return err
}

// excludeSelectors parses each item by itself, as a pod is left if it matches any.
func (o exclusions) excludeSelectors() ([]labels.Selector, error) {
	var selectors []labels.Selector
	for _, text := range ansible.TrimAll(o.ExcludeSelectors) {
		if text == "" {
			return nil, errors.New("exclude_selectors has an empty item, which would leave every pod")
		}
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("exclude_selectors: %q is not a selector like app=web: %w; "+
				"a selector with a comma must be quoted, and be an item of a list", text, err)
		}
		selectors = append(selectors, selector)
	}
	return selectors, nil
}
