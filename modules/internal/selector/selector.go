// Package selector reads the options that select objects: a pod or its workload by name, and lists of label selectors,
// all of which an object must match.
package selector

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/ansible"
)

// Option has the words with which the errors describe an option.
type Option struct {
	Name string
	// Selects is the kind of object, such as "pod".
	Selects string
	Example string
}

// Parse joins the items into one selector. text has it as the user wrote it.
func (o Option) Parse(items []string) (parsed labels.Selector, text string, err error) {
	terms := ansible.TrimAll(items)
	if slices.Contains(terms, "") {
		return nil, "", fmt.Errorf("%s has an empty item, which would match every %s", o.Name, o.Selects)
	}
	text = strings.Join(terms, ",")
	parsed, err = labels.Parse(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %q is not a selector like %s: %w", o.Name, text, o.Example, err)
	}
	return parsed, text, nil
}
